//go:build interop

package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// chromium returns the browser's path, and flags that turn WebMCP on and keep it on loopback.
func chromium(t *testing.T) (path string, flags []string) {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	flags = []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync", "--disable-breakpad",
		"--disable-background-networking", "--disable-component-update", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
		"--enable-features=WebMCPTesting,DevToolsWebMCPSupport",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	return path, flags
}

func TestChromiumRunsTheWebMCPTools(t *testing.T) {
	t.Parallel()
	const policy = "default-src 'none'; script-src 'nonce-r4nd0m' 'strict-dynamic'; connect-src 'self'; img-src 'self'; require-trusted-types-for 'script'"
	withHead := func(markup string) string { return strings.Replace(longPage, "</head>", markup+"</head>", 1) }
	// The page's own script has no nonce, so one violation shows that the policy is in force.
	strict := withHead("<script>document.title = 'ran'</script>")
	packed := compress(t, "gzip", strict)
	site := workshop()
	site["/strict"] = func(w http.ResponseWriter, r *http.Request) {
		serve := serveHTML(strict)
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			serve = serveHTML(packed, "Content-Encoding: gzip")
		}
		setFields(w, []string{"Content-Security-Policy: " + policy, "Vary: Accept-Encoding"})
		serve(w, r)
	}
	site["/meta"] = serveHTML(withHead(`<meta http-equiv="Content-Security-Policy" content="` + policy + `"><script>0</script>`))
	site["/base"] = serveHTML(withHead(`<base href="https://cdn.example/">`))
	s := startSite(t, startOrigin(t, site), "encode\n"+proxied(editOptions))
	s.awaitCrawl(t)

	browser, flags := chromium(t)
	flagList, _ := json.Marshal(flags)
	pages := []struct{ path, violations string }{{path: "/"}, {path: "/base"}, {path: "/strict", violations: "inline"}, {path: "/meta", violations: "inline"}}
	args := []string{browser, string(flagList), "oil", "/chain"}
	for _, page := range pages {
		args = append(args, s.base+page.path)
	}
	visits := decodeJSON[[]struct {
		toolUse
		Violations []string
	}](t, runNode(t, t.TempDir(), "webmcp.js", args...))
	for i, page := range pages {
		visits[i].check(t, "Chromium at "+page.path)
		if got := strings.Join(visits[i].Violations, " "); got != page.violations {
			t.Errorf("at %s the policy blocked %q", page.path, got)
		}
	}
}

// startExample runs examples/Caddyfile on free ports, and returns its address once it is crawled.
func startExample(t *testing.T) string {
	t.Helper()
	example, err := os.ReadFile("../examples/Caddyfile")
	if err != nil {
		t.Fatal(err)
	}
	s := prepareCaddy(t, setup{})
	if err := os.CopyFS(filepath.Join(s.dir, "examples", "site"), os.DirFS("../examples/site")); err != nil {
		t.Fatal(err)
	}
	writeFiles(t, s.dir, map[string]string{s.configFile(): strings.NewReplacer(":8080", ":"+s.port, ":8081", ":"+freePort(t)).Replace(string(example))})
	s.start(t)
	s.awaitCrawl(t)
	return "http://localhost:" + s.port
}

func TestAfdocsScoresTheExample(t *testing.T) {
	t.Parallel()
	address := startExample(t)
	ctx, cancel := context.WithTimeout(t.Context(), clientPatience)
	defer cancel()
	// It exits with 1 if any check fails, whatever the score.
	printed, _ := nodeCommand(ctx, t, t.TempDir(), "node_modules/.bin/afdocs", "check", address,
		"--format", "json", "--score", "--sampling", "deterministic", "--request-delay", "0", "--quiet").Output()
	report := decodeJSON[struct {
		Scoring struct{ Overall int }
		Results []struct{ ID, Status, Message string }
	}](t, string(printed))
	t.Logf("afdocs gives %d", report.Scoring.Overall)
	for _, result := range report.Results {
		if result.Status != "pass" {
			t.Logf("%+v", result)
		}
	}
	if report.Scoring.Overall < 95 {
		t.Error("want 95 or more")
	}
}

func TestLighthousePassesTheExample(t *testing.T) {
	t.Parallel()
	address := startExample(t)
	browser, flags := chromium(t)
	for i, flag := range flags {
		if name, value, ok := strings.Cut(flag, "="); ok {
			flags[i] = name + "='" + value + "'"
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), clientPatience)
	defer cancel()
	cmd := nodeCommand(ctx, t, t.TempDir(), "node_modules/.bin/lighthouse", address+"/", "--only-categories=agentic-browsing,seo",
		"--no-enable-error-reporting", "--disable-full-page-screenshot", "--output=json", "--quiet", "--chrome-flags="+strings.Join(flags, " "))
	complaints := new(output)
	cmd.Env, cmd.Stderr = append(cmd.Env, "CHROME_PATH="+browser), complaints
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, complaints)
	}
	report := decodeJSON[struct {
		Categories map[string]struct{ Score float64 }
		Audits     map[string]struct {
			Score   float64
			Details json.RawMessage
		}
	}](t, string(printed))
	for _, id := range []string{"agent-accessibility-tree", "cumulative-layout-shift", "webmcp-schema-validity", "llms-txt", "ard-schema", "robots-txt"} {
		if audit := report.Audits[id]; audit.Score != 1 {
			t.Errorf("%s scores %v: %s", id, audit.Score, audit.Details)
		}
	}
	for _, tool := range []string{`"search"`, `"read_page"`, `"list_pages"`} {
		if seen := string(report.Audits["webmcp-registered-tools"].Details); !strings.Contains(seen, tool) {
			t.Errorf("%s is not among the tools: %s", tool, seen)
		}
	}
	if score := report.Categories["agentic-browsing"].Score; score != 1 {
		t.Errorf("the category scores %v", score)
	}
}
