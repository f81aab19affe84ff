package e2e

import (
	"net"
	"net/http"
	"net/http/fcgi"
	"strings"
	"testing"
)

var staticSite = map[string]string{
	"site/index.html":      page("Home", `Welcome. Read <a href="/docs/guide.html">the guide</a>.`),
	"site/docs/index.html": page("Docs", "All the documents."),
	"site/docs/guide.html": guide,
	"site/404.html":        page("Lost", "Our own error page."),
}

func TestFileServer(t *testing.T) {
	t.Parallel()
	for name, directives := range map[string]string{
		"at site level": "agent_ready\nfile_server",
		"in a handle":   "handle /api/* {\nrespond api\n}\nhandle {\nagent_ready\nfile_server\n}",
		"in a route":    "route {\nagent_ready\nfile_server\n}",
		"twice":         "agent_ready\nhandle {\nagent_ready\nfile_server\n}",
		"invoked":       "invoke shared",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startCaddy(t, setup{
				files:     staticSite,
				caddyfile: "&(shared) {\nagent_ready\nfile_server /*\n}\n" + siteBlock("root $DIR/site\n"+directives),
			})
			s.awaitCrawl(t)
			s.get("/docs/guide.md", asMarkdown).markdown().has("# Guide")
			s.get("/docs/guide.html", asMarkdown).markdown().has("# Guide")
			s.get("/docs/index.md", asMarkdown).markdown().has("# Docs")
			s.get("/docs.md").want(http.StatusPermanentRedirect, "").fieldIs("Location", "/docs/index.md")
			s.get("/nope", asMarkdown).want(http.StatusNotFound, "text/markdown")
			s.get("/robots.txt").want(http.StatusOK, "text/plain").has("Content-Signal: search=yes")

			got := s.get("/docs/guide.html", asBrowser).html().is(guide).variesOnAccept(1).
				fieldIs("Link", `</docs/guide.html.md>; rel="alternate"; type="text/markdown", </llms.txt>; rel="describedby"`)
			s.get("/docs/guide.html", asBrowser, "If-None-Match: "+got.field("Etag")).want(http.StatusNotModified, "").variesOnAccept(1)
			if sites := s.sites(t); len(sites) != 1 {
				t.Errorf("the sites are %+v", sites)
			}
		})
	}
}

func TestInstanceThatNeverSeesTheRootAdvertisesNoneOfIt(t *testing.T) {
	t.Parallel()
	s := startCaddy(t, setup{files: staticSite, caddyfile: siteBlock(`
		handle_path /manual/* {
			root $DIR/site/docs
			agent_ready
			try_files {path}.html {path}
			file_server
		}
		handle {
			root $DIR/site
			file_server
		}`)})
	s.get("/manual/guide.md", asMarkdown).markdown().has(s.base + "/manual/guide").lacks("llms.txt")
	s.get("/manual/guide", asMarkdown).markdown()
	s.get("/manual/guide", asBrowser).fieldIs("Link", `</manual/guide.md>; rel="alternate"; type="text/markdown"`)
	s.get("/", asMarkdown).html()
	if status := s.sites(t)[0]; status.Crawl != nil {
		t.Errorf("it crawls: %+v", status.Crawl)
	}
}

func TestErrorRoutesStillApply(t *testing.T) {
	t.Parallel()
	s := startCaddy(t, setup{files: staticSite, caddyfile: siteBlock(`
		root $DIR/site
		agent_ready
		file_server
		handle_errors 404 {
			redir /old /docs/ permanent
			rewrite /404.html
			file_server
		}`)})
	s.get("/nope", asBrowser).want(http.StatusNotFound, "text/html").has("Our own error page").fieldIs("Link", "")
	s.get("/nope", asMarkdown).want(http.StatusNotFound, "text/markdown")
	s.get("/old", asMarkdown).want(http.StatusMovedPermanently, "").fieldIs("Location", "/docs/")
}

func TestSinglePageAppHasNoDiscoveryFiles(t *testing.T) {
	t.Parallel()
	const shell = `<!doctype html><html><head><title>App</title><script src="/app.js"></script></head><body><div id="root"></div></body></html>`
	s := startCaddy(t, setup{
		files:     map[string]string{"site/index.html": shell},
		caddyfile: siteBlock("root $DIR/site\ntry_files {path} /index.html\nagent_ready {\ncrawl off\n}\nfile_server"),
	})
	s.get("/robots.txt").want(http.StatusOK, "text/plain").lacks("<", "Sitemap").has("User-agent: *")
	s.get("/", asMarkdown).markdown().lacks("llms.txt")
	s.get("/", asBrowser).fieldLacks("Link", "llms.txt", "api-catalog")
	for _, path := range []string{"/llms.txt", "/auth.md", "/AGENTS.md", "/.well-known/api-catalog", "/.well-known/x.md", "/llms.txt.md"} {
		s.get(path, asMarkdown).html().is(shell).fieldIs("Link", "")
	}
	s.awaitMetric(t, 1, "requests_total", `reason="needs_scripts"`)
}

func TestFastCGI(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	// A front controller, which routes on REQUEST_URI as WordPress does.
	front := startOrigin(t, routes{"/about": serveStatus(http.StatusOK, guide), "/robots.txt": serveFile("text/plain", "User-agent: *\nDisallow: /wp-admin/\n")})
	go func() { _ = fcgi.Serve(listener, front) }()
	s := startCaddy(t, setup{
		files:     map[string]string{"site/index.php": "<?php"},
		caddyfile: siteBlock("root $DIR/site\nagent_ready\nphp_fastcgi " + listener.Addr().String() + "\nfile_server"),
	})
	s.get("/about", asMarkdown).markdown().has(s.base + "/about").lacks("index.php")
	s.get("/about.md", asMarkdown).markdown().has("# Guide")
	s.head("/about", asMarkdown).markdown()
	s.get("/about", asBrowser).html().is(guide).fieldHas("Link", "</about.md>")
	s.get("/robots.txt").has("Disallow: /wp-admin/", "Content-Signal")
}

func TestOtherDirectivesKeepWorking(t *testing.T) {
	t.Parallel()
	long := page("Long", strings.Repeat("A sentence of some length. ", 100)+`{{upper "rendered"}}`)
	s := startSite(t, startOrigin(t, routes{"/long": serveHTML(long)}), `
		encode gzip
		templates
		header X-Frame-Options DENY
		@twins path *.md
		header @twins X-Robots-Tag noindex
		redir /robots.txt /elsewhere.txt
		`+proxied(""))
	for _, path := range []string{"/long", "/long.md"} {
		got := s.get(path, asMarkdown, "Accept-Encoding: gzip").markdown().fieldIs("Content-Encoding", "gzip").fieldIs("X-Frame-Options", "DENY")
		if !strings.Contains(gunzip(t, got.body), "RENDERED") {
			got.errorf("the template was not rendered first")
		}
		s.get(path, asMarkdown, "Accept-Encoding: gzip", "If-None-Match: "+got.field("Etag")).want(http.StatusNotModified, "")
	}
	s.get("/long.md").fieldIs("X-Robots-Tag", "noindex")
	s.get("/robots.txt").want(http.StatusFound, "")
	// One line, since some caches read only the last.
	if vary := s.get("/long", asBrowser, "Accept-Encoding: gzip").Header["Vary"]; len(vary) != 1 || vary[0] != "Accept, Accept-Encoding" {
		t.Errorf("Vary is %q", vary)
	}
}

func TestJSONConfig(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, routes{"/guide": serveHTML(guide)})
	s := startSite(t, behind, "respond ok")
	config := `{"admin": {"listen": "` + strings.TrimPrefix(s.admin.base, "http://") + `", "config": {"persist": false}},
		"apps": {"http": {"servers": {"main": {"listen": ["127.0.0.1:` + s.port + `"], "routes": [{"handle": [
			{"handler": "agent_ready", "url": "https://localhost:1", "front": "open", "content_signal": ["ai-train=no"],
			 "markdown": {"max_size": 1048576, "urls": false}, "link": [{"target": "/help", "rel": "help"}]},
			{"handler": "reverse_proxy", "upstreams": [{"dial": "` + behind.address + `"}]}]}]}}}}}`
	s.admin.send(http.MethodPost, "/load", config, "Content-Type: application/json").want(http.StatusOK, "")
	s.awaitCrawl(t)
	s.get("/guide", asMarkdown).markdown().has("https://localhost:1/guide").fieldIs("Content-Signal", "ai-train=no").fieldHas("Link", "</help>")
	s.get("/sitemap.xml").has("<loc>https://localhost:1/</loc>")

	s.admin.send(http.MethodPost, "/load", strings.Replace(config, "https://localhost:1", "localhost", 1), "Content-Type: application/json").
		want(http.StatusBadRequest, "").has("write it like https://example.com")
}

func TestValidateHasNoSideEffects(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, nil)
	s := prepareCaddy(t, setup{origin: behind, caddyfile: siteBlock(proxied("crawl {\ndir $DIR/index\n}"))})
	if _, stderr, status := s.run(t, "validate", "--config", s.configFile(), "--adapter", "caddyfile"); status != 0 {
		t.Fatalf("validate failed: %s", stderr)
	}
	if len(behind.asked("/", true)) > 0 || exists(s.dir, "index") {
		t.Error("validate asked the origin or made the index's folder")
	}
}

func TestWarningOfADeferredCacheControl(t *testing.T) {
	t.Parallel()
	const warning = "a deferred 'header' lets shared caches store Markdown"
	s := startSite(t, startOrigin(t, nil), "header -Server\nheader Cache-Control public\nheader ?Vary Origin\n"+proxied(""))
	s.get("/", asMarkdown).fieldIs("Cache-Control", "private")
	if strings.Contains(s.log.String(), warning) {
		t.Error("there is a warning without cause")
	}
	for i, deferred := range []string{"header {\n-Server\nCache-Control public\n}", "header >CDN-Cache-Control max-age=86400"} {
		s.reload(t, siteBlock(deferred+"\n"+proxied("")))
		eventually(t, "the warning", func() bool { return strings.Count(s.log.String(), warning) == i+1 })
	}
}
