package e2e

import (
	"net/http"
	"strings"
	"testing"
)

var forwarded = []string{"X-Forwarded-Proto: https", "X-Forwarded-Host: shop.example"}

// addressedPaths give answers that hold the site's absolute address.
var addressedPaths = []string{
	"/guide.md", "/nope.md", "/robots.txt", "/sitemap.xml", "/llms.txt", "/.well-known/api-catalog", "/.well-known/ai-catalog.json",
	"/.well-known/mcp/server-card.json", "/_agent/search?q=welcome", "/_agent/pages", "/_agent/openapi.json",
}

func TestAddressesBehindATrustedProxy(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, routes{"/guide": serveHTML(guide, `ETag: "1"`)})
	s := startCaddy(t, setup{
		origin: behind, caddyfile: siteBlock(proxied("front open\ncrawl {\nstart /guide\n}")), global: trustLoopback,
	})
	s.awaitCrawl(t)
	for range 2 { // the second time from caches
		for _, path := range addressedPaths {
			s.get(path, forwarded...).has("https://shop.example").lacks("://127.0.0.1").fieldLacks("Link", "127.0.0.1").fieldHas("Cache-Control", "private")
			s.get(path).has(s.base).lacks("shop.example", behind.address)
		}
	}
	s.callTool("read_page", `{"url":"https://shop.example/guide"}`, forwarded...).has("https://shop.example/tyres").lacks("127.0.0.1")
	s.get("/guide.md", "X-Forwarded-Host: a>b", "X-Forwarded-Proto: javascript").has(s.base).lacks("a>b", "javascript")
}

func TestUntrustedPeerChangesNoAddress(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{"/guide": serveHTML(guide)}), proxied("front open"))
	for _, path := range addressedPaths {
		s.get(path, forwarded...).has(s.base).lacks("shop.example", "https://127")
		s.get(path, "Host: 127.0.0.1:666").has(s.base).lacks(":666").fieldLacks("Link", ":666")
	}
}

func TestConfiguredURLOutranksTheRequest(t *testing.T) {
	t.Parallel()
	// The origin insists on HTTPS, as WordPress behind a CDN does.
	secure := func(handler http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.UserAgent(), "agentready/") && r.Header.Get("X-Forwarded-Proto") != "https" {
				t.Errorf("the module asked for %s over plain HTTP", r.URL)
			}
			handler(w, r)
		}
	}
	public := "https://shop.localhost:" + freePort(t)
	for _, address := range []string{":$PORT", "http://127.0.0.1:$PORT"} {
		s := startCaddy(t, setup{
			origin:    startOrigin(t, routes{"/": secure(serveHTML(page("Home", "Welcome."))), "/guide": secure(serveHTML(guide))}),
			caddyfile: address + " {\n" + proxied("front open\nurl "+public) + "}",
		})
		for _, path := range addressedPaths {
			s.get(path).has(public).lacks("://127.0.0.1")
		}
	}
}

func TestTenantsOfACatchAllShareNothing(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, routes{
		"/": func(w http.ResponseWriter, r *http.Request) {
			serveHTML(page("Home", "Shop of "+r.Host), `ETag: "same"`)(w, r)
		},
		"/robots.txt": func(w http.ResponseWriter, r *http.Request) {
			signal := map[string]string{"a.example": "yes", "b.example": "no"}[r.Host]
			serveFile("text/plain", "User-agent: *\nContent-Signal: ai-train="+signal+"\nDisallow:\n")(w, r)
		},
	})
	s := startCaddy(t, setup{origin: behind, caddyfile: ":$PORT {\n" + proxied("") + "}"})
	for range 2 {
		s.get("/", asMarkdown, "Host: a.example").has("Shop of a.example", "http://a.example/").lacks("b.example").fieldIs("Content-Signal", "ai-train=yes")
		s.get("/", asMarkdown, "Host: b.example").has("Shop of b.example").lacks("a.example", "llms.txt").fieldIs("Content-Signal", "ai-train=no")
	}
	s.get("/", asBrowser).fieldIs("Link", `</index.md>; rel="alternate"; type="text/markdown"`)
	s.get("/llms.txt").want(http.StatusNotFound, "")
	s.get("/_agent/mcp").want(http.StatusNotFound, "")
	s.awaitLog(t, 1, "set 'url' to turn on")
}

func TestEachLiteralHostIsASite(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		serveHTML(page("Shop "+r.Host[:1], "Welcome."))(w, r)
	}})
	s := startCaddy(t, setup{origin: behind, caddyfile: "http://a.localhost:$PORT, http://b.localhost:$PORT {\n" + proxied("front open") + "}"})
	s.awaitCrawls(t)
	s.at("http://a.localhost:" + s.port).get("/llms.txt").has("# Shop a").lacks("b.localhost")
	s.at("http://B.localhost:" + s.port).get("/llms.txt").has("# Shop b").lacks("a.localhost")
	s.get("/llms.txt", "Host: b.localhost:abc").has("# Shop b")
}

func TestRequestTextStaysTextInLink(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{"*": serveHTML(guide)}), proxied("crawl off"))
	s.get(`/a>b?q=>;rel="x"`, asBrowser).fieldIs("Link", `</a%3Eb.md?q=%3E;rel=%22x%22>; rel="alternate"; type="text/markdown"`)
	s.get(`/a.md?q=>,<x`).fieldIs("Link", "<"+s.base+`/a?q=%3E,%3Cx>; rel="canonical"`)
	s.get("//other.example/page", asBrowser).fieldIs("Link", "")
	s.get("/"+strings.Repeat("long/", 400), asBrowser).html().fieldIs("Link", "")
}

func TestForwardedHostNeverEntersAPage(t *testing.T) {
	t.Parallel()
	based := strings.Replace(guide, "<head>", `<head><base href="https://cdn.example/">`, 1)
	s := startCaddy(t, setup{
		origin: startOrigin(t, routes{"/guide": serveHTML(based)}), caddyfile: siteBlock(proxied("webmcp")),
		global: trustLoopback,
	})
	s.awaitCrawl(t)
	s.get("/guide", asBrowser).has(s.base + "/_agent/webmcp.js")
	s.get("/guide", append(forwarded, asBrowser)...).is(based)
}
