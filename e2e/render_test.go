package e2e

import (
	"net/http"
	"strings"
	"testing"
)

const emptyShell = `<!doctype html><html><head><title>Tides</title><script src="/app.js"></script></head><body><div id="app"></div></body></html>`

func TestRenderDoesNotLoadWithAMistake(t *testing.T) {
	t.Parallel()
	for options, want := range map[string]string{
		"render":                   "apt install chromium",
		"render ./no-such-browser": "apt install chromium",
		"render ftp://127.0.0.1":   "a DevTools URL has a host",
		"render http://127.0.0.1:9222 {\nallow https://localhost/\n}": "allow takes hosts",
	} {
		s := prepareCaddy(t, setup{})
		writeFiles(t, s.dir, map[string]string{"Caddyfile": "http://127.0.0.1:" + s.port + " {\nagent_ready {\n" + options + "\n}\n}\n"})
		validate := s.command("validate")
		validate.Env = append(validate.Env, "PATH="+s.dir)
		if printed, err := validate.CombinedOutput(); err == nil || !strings.Contains(string(printed), want) {
			t.Errorf("%s: %v, want %q in:\n%s", options, err, want, printed)
		}
	}
}

func TestAnUnreachableBrowserLeavesTheNote(t *testing.T) {
	t.Parallel()
	noBrowser := startOrigin(t, routes{"*": serveStatus(http.StatusServiceUnavailable, "")})
	s := startSite(t, startOrigin(t, routes{"*": serveHTML(emptyShell)}), proxied("render http://"+noBrowser.address))
	s.awaitCrawl(t)
	s.get("/trips", asBrowser).html().is(emptyShell)
	s.get("/trips", asMarkdown).markdown().has("needs JavaScript").lacks("unavailable").fieldHas("Cache-Control", "no-store")
	s.awaitMetric(t, 1, "requests_total", `reason="render_unavailable"`)
	s.awaitLog(t, 1, "a page that needs JavaScript was not rendered")
	s.get("/llms.txt").want(http.StatusOK, "text/plain").has("# Tides")
}
