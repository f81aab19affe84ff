// Package browsertest gives interop tests single-page apps and a remote browser.
package browsertest

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Apps are the folders of the top-level testdata that Build takes. Its README lists their routes.
var Apps = []string{"react-app", "vue-app"}

// Build builds an app with Vite, and returns a folder that holds it and its API.
func Build(t testing.TB, app string) string {
	t.Helper()
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	dist := t.TempDir()
	// Vite refuses to run twice in one folder, and tests of several packages build the same app.
	build := exec.Command("flock", "package.json", "node", "node_modules/vite/bin/vite.js", "build", "--outDir", dist)
	build.Dir = filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), "testdata", app)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s, which needs npm install: %v\n%s", build.Dir, err, out)
	}
	return dist
}

// Serve serves a built app as its host would, with the shell for every path that is no file.
func Serve(dist string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := filepath.Join(dist, path.Clean("/"+r.URL.Path))
		if info, err := os.Stat(name); err != nil || info.IsDir() {
			name = filepath.Join(dist, "index.html")
		}
		http.ServeFile(w, r, name)
	})
}

// Remote starts a Chromium that can reach all of loopback, as somebody else's
// would, and returns its DevTools URL. It ends with the test.
func Remote(t testing.TB, flags ...string) string {
	t.Helper()
	profile, err := os.MkdirTemp("", "remote-chromium")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("chromium", append(flags, "--headless", "--disable-gpu", "--no-first-run", "--user-data-dir="+profile,
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
		"--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter", "--allow-loopback-in-peer-connection",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost",
		"--remote-debugging-port=0", "--remote-debugging-pipe", "about:blank")...)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	// Chromium exits when its pipe closes, even if the test is killed.
	commands, hold := pipe(t)
	_, replies := pipe(t)
	cmd.ExtraFiles = []*os.File{commands, replies}
	output, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		hold.Close()
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		os.RemoveAll(profile)
	})
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "DevTools listening on "); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			u, err := url.Parse(address)
			if err != nil {
				t.Fatal(err)
			}
			return "http://" + u.Host
		}
	}
	t.Fatal("Chromium ended without a DevTools URL")
	return ""
}

func pipe(t testing.TB) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}
