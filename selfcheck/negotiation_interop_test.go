//go:build interop && unix

package selfcheck_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.org/agentready/selfcheck"
)

// A realCache starts in front of an origin, with extra configuration.
type realCache func(t *testing.T, dir, listen, origin, extra string) *exec.Cmd

func nginx(t *testing.T, dir, listen, origin, extra string) *exec.Cmd {
	config := fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	proxy_cache_path cache keys_zone=pages:1m;
	proxy_cache pages;
	proxy_cache_valid 200 1h;
	%s
	server { listen %s; location / { proxy_pass http://%s; } }
}`, extra, listen, origin)
	return exec.Command("nginx", "-p", dir, "-e", "stderr", "-c", writeFile(t, dir, "nginx.conf", config))
}

func varnish(t *testing.T, dir, listen, origin, extra string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(origin)
	config := fmt.Sprintf("vcl 4.1;\nbackend default { .host = %q; .port = %q; }\n%s\n", host, port, extra)
	return exec.Command("varnishd", "-F", "-j", "none", "-n", filepath.Join(dir, "work"), "-T", "none", "-s", "malloc,8m",
		"-p", "thread_pool_min=20", "-a", listen, "-f", writeFile(t, dir, "default.vcl", config))
}

func writeFile(t *testing.T, dir, name, content string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// scanThrough scans a site through a cache that has just started.
func scanThrough(t *testing.T, cache realCache, extra string, behind site) *selfcheck.Report {
	t.Helper()
	origin := httptest.NewServer(behind)
	defer origin.Close()
	free := httptest.NewServer(nil)
	listen := free.Listener.Addr().String()
	free.Close()

	var output bytes.Buffer
	cmd := cache(t, t.TempDir(), listen, origin.Listener.Addr().String(), extra)
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	defer func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		<-exited
	}()
	for {
		if resp, err := (&http.Client{Timeout: time.Second}).Get("http://" + listen + "/up"); err == nil {
			resp.Body.Close()
			break
		}
		select {
		case err := <-exited:
			exited <- err
			t.Fatalf("%s ended: %v\n%s", cmd.Path, err, &output)
		case <-time.After(20 * time.Millisecond):
		}
	}
	report, err := new(selfcheck.Scanner).Scan(t.Context(), "http://"+listen)
	if err != nil {
		t.Fatal(err)
	}
	assertUnspoiled(t, http.DefaultTransport, "http://"+listen)
	return report
}

func TestProbeThroughRealCaches(t *testing.T) {
	for name, c := range map[string]struct {
		cache      realCache
		ignoreVary string
	}{
		"nginx":   {cache: nginx, ignoreVary: "proxy_ignore_headers Vary;"},
		"Varnish": {cache: varnish, ignoreVary: "sub vcl_backend_response { unset beresp.http.Vary; }\nsub vcl_deliver { set resp.http.Vary = \"Accept\"; }"},
	} {
		for setup, tc := range map[string]struct {
			config        string
			origin        site
			probe, scored fixture
		}{
			"set up rightly": {origin: sharedMarkdown, probe: fixture{want: passes}, scored: fixture{want: passes}},
			"no Markdown":    {origin: noMarkdown, probe: fixture{want: notApplicable}, scored: fixture{want: absent}},
			"Vary missing": {
				origin: everyPage(privately(withoutVary["/"])),
				probe:  fixture{want: malformed, says: "Vary: Accept is missing"}, scored: fixture{want: passes},
			},
			"HTML to agents": {
				config: c.ignoreVary, origin: privateMarkdown,
				probe: fixture{want: cached, says: "HTML is handed to agents", fix: "In " + name}, scored: fixture{want: cached, says: name},
			},
			"Markdown to browsers": {
				config: c.ignoreVary, origin: privateHTML,
				probe:  fixture{want: cached, says: "Markdown is handed to browsers", fix: "In " + name},
				scored: fixture{want: passes, warns: "Browsers can be handed"},
			},
			"crossed for want of Vary": {
				origin: withoutVary,
				probe:  fixture{want: cached, says: "Markdown is handed to browsers", warns: "HTML is handed to agents", fix: "Vary: Accept"},
				scored: fixture{want: cached},
			},
		} {
			t.Run(name+"/"+setup, func(t *testing.T) {
				report := scanThrough(t, c.cache, tc.config, tc.origin)
				tc.probe.verify(t, report.Check("markdown-cache"))
				tc.scored.verify(t, report.Check("markdown"))
			})
		}
		t.Run(name+"/the printed rule mends it", func(t *testing.T) {
			fix := scanThrough(t, c.cache, c.ignoreVary, sharedMarkdown).Check("markdown-cache").Fix
			_, rule, _ := strings.Cut(fix, "```text\n")
			rule, _, _ = strings.Cut(rule, "```")
			report := scanThrough(t, c.cache, c.ignoreVary+"\n"+rule, sharedMarkdown)
			fixture{want: passes}.verify(t, report.Check("markdown-cache"))
		})
	}
}
