package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// These tests are of what other directives, and origins, do around the module.

const trustLoopback = "servers {\ntrusted_proxies static 127.0.0.1/32\n}"

func TestTwinsRequestIsTheClientsWhateverRequestHeaderDoesElsewhere(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, routes{"/guide": serveHTML(guide)})
	s := startCaddy(t, setup{origin: behind, global: trustLoopback, caddyfile: siteBlock(`
		request_header X-Request-Id {uuid}
		request_header +X-Via caddy
		request_header /api/* X-Forwarded-For {client_ip}
		request_header /api/* X-Real-IP {remote_host}
		request_header /api/* Authorization "Bearer service"
		@unsaid header !X-Lang
		request_header @unsaid X-Lang en
		` + proxied(""))})

	for _, sent := range [][]string{
		{"X-Forwarded-For: 10.0.0.5, 198.51.100.7", "X-Real-IP: 198.51.100.7", "X-Via: cdn", "X-Lang: de", asMember},
		{},
	} {
		s.get("/guide", sent...).html()
		direct := behind.last(t, "/guide").Header
		s.get("/guide.md", sent...).has("Oil the chain")
		twin := behind.last(t, "/guide").Header
		for _, name := range []string{"X-Forwarded-For", "X-Real-IP", "X-Via", "X-Lang", "Authorization"} {
			if got, want := strings.Join(twin.Values(name), ", "), strings.Join(direct.Values(name), ", "); got != want {
				t.Errorf("for the twin the origin got %s: %q, want %q", name, got, want)
			}
		}
	}
}

func TestNoRevalidationWherePlaceholdersChooseTheOrigin(t *testing.T) {
	t.Parallel()
	staff := startOrigin(t, routes{"/guide": serveHTML(secret, `ETag: "1"`)})
	for name, directives := range map[string]string{
		"map":      "map {header.X-Team} {up} {\nstaff " + staff.address + "\ndefault $ORIGIN\n}\nagent_ready\nreverse_proxy {up}",
		"upstream": "agent_ready\nreverse_proxy {header.X-Up}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			public := startOrigin(t, routes{"/guide": serveHTML(guide, `ETag: "1"`)})
			s := startSite(t, public, directives)
			s.get("/guide", asMarkdown, "X-Team: staff", "X-Up: "+staff.address).has("4471")
			s.get("/guide", asMarkdown, "X-Up: "+public.address).has("Oil the chain")
		})
	}
}

func TestTwinsThatAnEarlierDirectiveTakesAreNotAdvertised(t *testing.T) {
	t.Parallel()
	const tryFiles = "try_files {path} {path}.html {path}/index.html =404\n"
	files := map[string]string{"site/index.html": page("Home", "Welcome."), "site/guide.html": guide}

	s := startCaddy(t, setup{files: files, caddyfile: siteBlock("root site\n" + tryFiles + "agent_ready\nfile_server")})
	eventually(t, "the warning", func() bool { return strings.Contains(s.log.String(), "put try_files or redir in a 'handle' block") })
	s.get("/guide", asMarkdown).markdown()
	s.get("/guide", asBrowser).html().fieldLacks("Link", "alternate")

	s.reload(t, siteBlock("root site\nagent_ready\nhandle {\n"+tryFiles+"file_server\n}"))
	s.get("/guide.md").has("Oil the chain")
	s.get("/guide", asBrowser).fieldHas("Link", "</guide.md>")
}

func TestExcludedTwinsAreListedNowhere(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{
		"/": serveHTML(page("Home", `<a href="/docs/guide">Guide</a>`)), "/docs/guide": serveHTML(guide),
	}), proxied("exclude /docs/*.md"))
	s.awaitCrawl(t)
	for _, path := range []string{"/llms.txt", "/_agent/pages", "/_agent/search?q=chain"} {
		s.get(path).has("/docs/guide").lacks("/docs/guide.md")
	}
}

func TestMCPServerThatPOSTsCannotReachIsNotAdvertised(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, nil), "@reads method GET HEAD\nagent_ready @reads\nreverse_proxy $ORIGIN")
	s.awaitCrawl(t)
	s.get("/llms.txt").has("/_agent/search").lacks("/_agent/mcp")
	s.get("/.well-known/mcp/server-card.json").want(http.StatusNotFound, "")
}

func TestFallbackPageWithAnOverriddenStatusRevalidates(t *testing.T) {
	t.Parallel()
	s := startCaddy(t, setup{files: map[string]string{"site/index.html": guide}, caddyfile: siteBlock(
		"root site\nagent_ready\nfile_server\nhandle_errors 404 {\nrewrite /index.html\nfile_server {\nstatus 200\n}\n}")})
	for range 3 {
		s.get("/route", asMarkdown).markdown().has("Oil the chain")
		s.get("/route.md").has("Oil the chain")
	}
}

func TestSlowHomePageIsWaitedForOnce(t *testing.T) {
	t.Parallel()
	var stalled atomic.Int64
	s := startSite(t, startOrigin(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") != "" {
			stalled.Add(1)
			<-r.Context().Done()
			return
		}
		serveHTML(guide)(w, r)
	}}), proxied(""))
	s.awaitCrawl(t)
	for range 3 {
		s.get("/llms.txt", "Cookie: session=1").want(http.StatusOK, "text/plain")
	}
	if got := stalled.Load(); got != 1 {
		t.Errorf("the home page was asked for %d times on the client's behalf, want 1", got)
	}
}

func TestPageThatTheHomePageLeadsToIsTheHomePage(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{
		"/": serveRedirect(http.StatusFound, "/en/"), "/en/": serveHTML(page("Workshop", "Welcome.")), "/guide": serveHTML(guide),
	}), proxied(""))
	s.awaitCrawl(t)
	s.get("/llms.txt").has("[Workshop](")
	s.get("/en/", asMarkdown).fieldHas("Link", `rel="api-catalog"`)
	s.get("/guide", asMarkdown).fieldLacks("Link", `rel="api-catalog"`)
}

func TestSitemapThatNamesNoPageLeavesTheCrawlToLinks(t *testing.T) {
	t.Parallel()
	for name, entries := range map[string]string{"empty": "", "no addresses": "<url><loc>None</loc></url>"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sitemap := `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">` + entries + `</urlset>`
			s := startSite(t, startOrigin(t, routes{
				"/": serveHTML(page("Home", `<a href="/guide">Guide</a>`)), "/guide": serveHTML(guide),
				"/sitemap.xml": serveFile("application/xml", sitemap),
			}), proxied(""))
			s.awaitCrawl(t)
			s.callTool("read_page", `{"url":"/guide"}`).has("Oil the chain")
			s.get("/llms.txt").has("/guide.md")
			s.get("/sitemap.xml").is(sitemap)
			s.callTool("read_page", `{"url":"/llms.txt"}`).has("Fetch it directly")
		})
	}
}

func TestEveryWayABrowserShowsAMarkdownAddressGetsTheOriginsPage(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{"*": serveHTML(guide)}), proxied(""))
	for _, destination := range []string{"document", "iframe", "frame", "empty"} {
		s.get("/repo/README.md", asBrowser, "Sec-Fetch-Dest: "+destination).html().is(guide)
	}
	s.get("/repo/README.md", "Accept: */*", "Sec-Fetch-Dest: empty").want(http.StatusOK, "text/plain")
}

func TestSiteThatAdmitsOnlyItsCDNAndTheVisitorIsCrawled(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, nil), "@direct {\nnot header X-Origin-Key 4471\nnot remote_ip 192.88.99.1\n}\nroute {\nabort @direct\n"+proxied("")+"\n}")
	s.awaitCrawl(t)
	s.get("/llms.txt", "X-Origin-Key: 4471").want(http.StatusOK, "text/plain")

	s = startCaddy(t, setup{origin: startOrigin(t, nil), caddyfile: "https://localhost:$PORT {\ntls {\nclient_auth {\nmode verify_if_given\n}\n}\n" +
		"@direct {\nnot vars_regexp {tls_client_subject} .+\nnot remote_ip 192.88.99.1\n}\nroute {\nrespond @direct 403\n" + proxied("") + "\n}\n}"})
	if status := s.awaitCrawl(t); status.Crawl.Pages != 1 {
		t.Errorf("behind client certificates the crawl has %d pages, want 1", status.Crawl.Pages)
	}
	secure := s.at("https://localhost:" + s.port)
	eventually(t, "a certificate", func() bool { _, err := secure.try(http.MethodGet, "/", ""); return err == nil })
	secure.get("/llms.txt").want(http.StatusForbidden, "")
}
