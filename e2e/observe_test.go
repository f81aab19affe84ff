package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachDecisionIsVisible(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{
		"/guide": serveHTML(guide), "/site.css": serveFile("text/css", "p{}"), "/own.md": serveFile("text/markdown", "Own"),
		"/old": serveRedirect(http.StatusFound, "/guide"),
	}), `
		log {
			output file $DIR/access.log
		}
		log_append why {http.agent_ready.reason}
		header >X-Outcome {http.agent_ready.outcome}
		`+proxied("exclude /cart"))
	s.awaitCrawl(t)

	cases := []struct{ path, accept, outcome, reason string }{
		{"/guide", asMarkdown, "markdown", "accept"},
		{"/guide.md", asBrowser, "markdown", "md_url"},
		{"/guide", asBrowser, "html", "not_asked"},
		{"/nope", asMarkdown, "not_found", "origin_missing"},
		{"/site.css", asMarkdown, "passed", "not_a_page"},
		{"/own.md", asMarkdown, "passed", "origin_file"},
		{"/old", asMarkdown, "passed", "redirect"},
		{"/cart", asMarkdown, "passed", "excluded"},
		{"/robots.txt", asBrowser, "robots", "generated"},
		{"/llms.txt", asBrowser, "manifest", "generated"},
		{"/_agent/pages", asBrowser, "tools", "api"},
	}
	for _, c := range cases {
		s.get(c.path, c.accept).fieldIs("X-Outcome", c.outcome)
		s.awaitMetric(t, 1, "requests_total", `outcome="`+c.outcome+`"`, `reason="`+c.reason+`"`, `site="127.0.0.1:`+s.port+`"`)
	}
	s.awaitMetric(t, 1, "conversion_duration_seconds_count")
	s.awaitMetric(t, 1, "cache_pages")

	// The module's own requests, for the twin and the crawl, are not logged.
	var lines []string
	eventually(t, "the access log", func() bool {
		text, _ := os.ReadFile(filepath.Join(s.dir, "access.log"))
		lines = strings.Split(strings.TrimSpace(string(text)), "\n")
		return len(lines) >= len(cases)
	})
	logged := map[string]int{}
	for _, line := range lines {
		var entry struct {
			Why        string
			AgentReady struct{ Outcome, Reason string } `json:"agent_ready"`
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Why != entry.AgentReady.Reason {
			t.Errorf("%v in %s", err, line)
		}
		logged[entry.AgentReady.Outcome+"/"+entry.AgentReady.Reason]++
	}
	for _, c := range cases {
		if logged[c.outcome+"/"+c.reason] != 1 || len(lines) != len(cases) {
			t.Errorf("%d lines were logged, with the decisions %v; want one %s/%s", len(lines), logged, c.outcome, c.reason)
		}
	}
}

func TestCrawlOfAHealthyOriginLogsNoWarning(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, workshop()), proxied(""))
	s.awaitCrawl(t)
	if n := strings.Count(s.log.String(), "aborting with incomplete response"); n > 0 {
		t.Errorf("reverse_proxy warned %d times", n)
	}
}
