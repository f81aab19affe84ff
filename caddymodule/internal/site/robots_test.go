package site_test

import (
	"net/http"
	"strings"
	"testing"

	"example.org/agentready/internal/robots"
)

const originRobots = "User-agent: *\nDisallow: /cart\n\nUser-agent: Bingbot\nDisallow: /drafts\nDisallow: /old.html\n"

func TestSignalsGoInEveryGroup(t *testing.T) {
	t.Parallel()
	s := startSite(t, newOrigin(routes{"/robots.txt": serveFile("text/plain", originRobots, `ETag: "r1"`)}),
		options{signals: []string{"ai-train=no", "/blog/ ai-train=yes"}, disallow: []string{"GPTBot"}})
	s.awaitCrawl()

	got := s.get("/robots.txt", `If-None-Match: "r1"`).want(http.StatusOK, "text/plain").has("Sitemap: " + s.base + "/sitemap.xml")
	merged := robots.Parse([]byte(got.body))
	for _, token := range []string{"Bingbot", "Otherbot"} {
		if signal := robots.SignalAt(merged.For(token).Signals, "/").String(); signal != "ai-train=no" {
			t.Errorf("%s reads the signal %q", token, signal)
		}
	}
	for _, c := range []struct {
		token, path string
		allowed     bool
	}{
		{"Otherbot", "/cart", false}, {"Otherbot", "/drafts", true}, {"Bingbot", "/cart", true}, {"Bingbot", "/drafts", false},
		{"Bingbot", "/old.md", true}, {"Bingbot", "/old.html.md", false}, {"GPTBot", "/", false},
	} {
		if merged.Allowed(c.token, c.path) != c.allowed {
			got.errorf("want %s allowed at %s: %v", c.token, c.path, c.allowed)
		}
	}
	s.get("/robots.txt", "If-None-Match: "+got.field("Etag")).want(http.StatusNotModified, "")
	s.head("/robots.txt").is("").fieldIs("Etag", got.field("Etag")).fieldIs("Content-Length", got.field("Content-Length"))
	s.get("/", asMarkdown).fieldIs("Content-Signal", "ai-train=no")
}

func TestWhatTheOriginSaysOfRobots(t *testing.T) {
	t.Parallel()
	behind := newOrigin(routes{"/static/robots.txt": serveFile("text/plain", originRobots), "/login": serveHTML(guide)})
	s := startSite(t, behind, options{noCrawl: true})
	const merged, generated, relayed = "merged", "generated", "relayed"
	for _, c := range []struct {
		name   string
		answer http.HandlerFunc
		result string
		status int
	}{
		{name: "404", answer: nil, result: generated},
		{name: "a rule against the path", answer: serveStatus(http.StatusForbidden, "No"), result: generated},
		{name: "a catch-all page", answer: serveHTML(guide), result: generated},
		{name: "a page called text", answer: serveFile("text/plain", guide), result: generated},
		{name: "a redirect to a page", answer: serveRedirect(http.StatusFound, "/login"), result: generated},
		{name: "an empty file", answer: serveFile("text/plain", ""), result: generated},
		{name: "rules called HTML", answer: serveHTML(originRobots), result: merged},
		{name: "BOM and CRLF", answer: serveFile("text/plain", "\ufeff"+strings.ReplaceAll(originRobots, "\n", "\r\n")), result: merged},
		{name: "gzip", answer: serveStatus(http.StatusOK, gzipped(originRobots), "Content-Type: text/plain", "Content-Encoding: gzip"), result: merged},
		{name: "a redirect to the file", answer: serveRedirect(http.StatusMovedPermanently, "/static/robots.txt"), result: merged},
		{name: "a redirect to another host", answer: serveRedirect(http.StatusFound, "https://www.example/robots.txt"), result: relayed, status: http.StatusFound},
		{name: "500", answer: serveStatus(http.StatusInternalServerError, "Broken"), result: relayed, status: http.StatusInternalServerError},
		{name: "503", answer: serveStatus(http.StatusServiceUnavailable, "Later"), result: relayed, status: http.StatusServiceUnavailable},
		{name: "429", answer: serveStatus(http.StatusTooManyRequests, "Slower"), result: relayed, status: http.StatusTooManyRequests},
	} {
		t.Run(c.name, func(t *testing.T) {
			behind.set("/robots.txt", c.answer)
			switch got := s.in(t).get("/robots.txt"); c.result {
			case relayed:
				got.want(c.status, "").lacks("User-agent")
			case merged:
				got.want(http.StatusOK, "text/plain").has("Disallow: /cart", "Content-Signal: search=yes").fieldIs("Content-Encoding", "")
			case generated:
				got.want(http.StatusOK, "text/plain").has("User-agent: *", "Content-Signal: search=yes").lacks("<", "/cart").fieldIs("Location", "")
			}
		})
	}
}

func TestFirewalledCrawlerIsNotHandedAnEmptyRobots(t *testing.T) {
	t.Parallel()
	s := startSite(t, newOrigin(routes{"/robots.txt": func(w http.ResponseWriter, r *http.Request) {
		if r.UserAgent() == "Badbot" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		serveFile("text/plain", originRobots)(w, r)
	}}), options{})
	s.get("/robots.txt", "User-Agent: Badbot").want(http.StatusForbidden, "")
}

func TestOwnersSignalStands(t *testing.T) {
	t.Parallel()
	s := startSite(t, newOrigin(routes{
		"/robots.txt": serveFile("text/plain", "User-agent: *\nContent-Signal: search=no\nDisallow:\n"),
		"/own":        serveHTML(guide, "Content-Signal: ai-input=yes"),
	}), options{})
	s.awaitCrawl()
	s.get("/robots.txt").has("search=no").lacks("search=yes", "ai-train")
	s.get("/", asMarkdown).fieldIs("Content-Signal", "search=no")
	s.get("/own", asMarkdown).fieldIs("Content-Signal", "ai-input=yes")

	s = startSite(t, newOrigin(nil), options{signals: []string{"off"}})
	s.get("/robots.txt").lacks("Content-Signal")
	s.get("/", asMarkdown).fieldIs("Content-Signal", "")
}

func TestCrawlObeysTheRobotsThatTheSiteServes(t *testing.T) {
	t.Parallel()
	behind := newOrigin(routes{"/": serveHTML(page("Home", `<a href="/cart">Cart</a> <a href="/guide">Guide</a>`)), "/cart": serveHTML(secret), "/guide": serveHTML(guide)})
	s := startSite(t, behind, options{manifests: map[string]string{"/robots.txt": originRobots}})
	s.awaitCrawl()
	s.get("/sitemap.xml").has("/guide").lacks("/cart")
	s.callTool("read_page", `{"url":"/cart"}`).lacks("4471")

	s = startSite(t, behind, options{disallow: []string{"agentready"}})
	s.get("/_agent/pages").want(http.StatusNotFound, "")
}

func TestMarkdownCarriesTheSignalsThatItsPageDoesNotTakeBack(t *testing.T) {
	t.Parallel()
	behind := newOrigin(routes{"/guide": serveHTML(guide), "/hidden": serveHTML(`<meta content="noindex, follow" name=robots>` + guide)})
	startSite(t, behind, options{signals: []string{"search=yes ai-train=no"}}).get("/guide", asMarkdown).fieldIs("Content-Signal", "search=yes, ai-train=no")
	startSite(t, behind, options{}).get("/hidden.md").fieldIs("X-Robots-Tag", "noindex").fieldIs("Content-Signal", "")
}
