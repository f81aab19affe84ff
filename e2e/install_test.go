//go:build interop

package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// runExample starts a Caddy in a folder that has the examples, and returns a visitor of its site.
func runExample(t *testing.T, caddy, dir string) visitor {
	t.Helper()
	const config = "examples/Caddyfile"
	port, home := freePort(t), t.TempDir()
	onFreePorts := strings.NewReplacer(":8080", ":"+port, ":8081", ":"+freePort(t))
	writeFiles(t, dir, map[string]string{config: onFreePorts.Replace(readText(t, filepath.Join(dir, config)))})
	variables := []string{"HOME=" + home, "XDG_DATA_HOME=" + home, "XDG_CONFIG_HOME=" + home, "CADDY_ADMIN=127.0.0.1:" + freePort(t)}
	startProcess(t, commandIn(dir, variables, caddy, "run", "--config", config), func(log string) bool {
		return strings.Contains(log, "crawl finished")
	})

	site := visitor{t: t, base: "http://localhost:" + port}
	site.get("/", asMarkdown).markdown()
	site.get("/llms.txt").want(http.StatusOK, "text/plain").has("/prices")
	runToEnd(t, commandIn(dir, variables, caddy, "agent-ready", "score", "--min-score", "75"))
	return site
}

// cloneCheckout clones the last commit by its URL.
func cloneCheckout(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	runToEnd(t, exec.Command("git", "clone", "--quiet", "--depth=1", "file://"+inCheckout(t, "."), dir))
	return dir
}

func TestInstallFromAnArchive(t *testing.T) {
	t.Parallel()
	const version = "1.2.3-rc.1"
	dist, name := t.TempDir(), "agentready_"+version+"_"+runtime.GOOS+"_"+runtime.GOARCH
	runToEnd(t, commandIn(dist, []string{"DIST=.", "GOPROXY=off"}, inCheckout(t, "scripts/release"), "v"+version, runtime.GOOS+"/"+runtime.GOARCH))

	archive := name + ".tar.gz"
	want := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(readText(t, filepath.Join(dist, archive)))), archive)
	if got := readText(t, filepath.Join(dist, "agentready_"+version+"_checksums.txt")); got != want {
		t.Errorf("the checksums are %q, want %q", got, want)
	}

	runToEnd(t, commandIn(dist, nil, "tar", "-xzf", archive))
	dir := filepath.Join(dist, name)
	for file := range strings.FieldsSeq(runToEnd(t, commandIn("..", nil, "git", "ls-files", "README.md", "CHANGELOG.md", "docs", "examples"))) {
		if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
			t.Errorf("the archive lacks %s", file)
		}
	}
	if licenses := readText(t, filepath.Join(dir, "THIRD-PARTY-LICENSES.txt")); !strings.Contains(licenses, "== github.com/caddyserver/caddy/v2@") {
		t.Error("the archive lacks Caddy's license")
	}
	runExample(t, "./caddy", dir).get("/_agent/openapi.json").has(`"` + version + `"`)
}

func TestInstallRefusesABadRelease(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"":                            "usage:",
		"linux/amd64":                 "'linux/amd64' is not a version",
		"1.2":                         "'1.2' is not a version",
		"1.2.3 linux/amd64 mac/arm64": "'mac/arm64' is not one of",
	} {
		dist := filepath.Join(t.TempDir(), "dist")
		printed, err := commandIn("..", []string{"DIST=" + dist}, "scripts/release", strings.Fields(args)...).CombinedOutput()
		if _, missing := os.Stat(dist); err == nil || missing == nil || !strings.Contains(string(printed), want) {
			t.Errorf("release %s: want %q and nothing built, got %v:\n%s", args, want, err, printed)
		}
	}
}

func TestInstallWithGo(t *testing.T) {
	t.Parallel()
	clone, bin := cloneCheckout(t), t.TempDir()
	runToEnd(t, commandIn(clone, []string{"GOBIN=" + bin, "GOPROXY=off"}, "go", "install", "./cmd/caddy"))
	runExample(t, filepath.Join(bin, "caddy"), clone)
}

// The module cache stands in for the proxy. xcaddy needs a few modules that
// "go build" does not, so it must have run once on this machine with the network.
func TestInstallWithXcaddy(t *testing.T) {
	t.Parallel()
	clone := cloneCheckout(t)
	goSays := func(args ...string) string {
		return strings.TrimSpace(runToEnd(t, commandIn(clone, nil, "go", args...)))
	}
	caddyVersion := goSays("list", "-m", "-f", "{{.Version}}", "github.com/caddyserver/caddy/v2")
	build := "build " + caddyVersion + " --with example.org/agentready@v0.0.0=."
	wantInFile(t, "docs/install.md", "xcaddy "+build+"\n")
	wantInFile(t, "Dockerfile", "CADDY_RELEASE="+strings.TrimPrefix(caddyVersion, "v")+"\n")

	offline := []string{"GOPROXY=file://" + goSays("env", "GOMODCACHE") + "/cache/download", "GOSUMDB=off"}
	runToEnd(t, commandIn(clone, offline, "xcaddy", strings.Fields(build)...))
	runExample(t, "./caddy", clone)
}
