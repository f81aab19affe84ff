package e2e

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

// wiki serves pages by their title, and refuses one of them to one client.
func wiki(w http.ResponseWriter, r *http.Request) {
	switch title := r.URL.Query().Get("title"); {
	case title == "Main":
		linking("?title=Honey", "?title=Staff", "?title=Paid", "/notes.md", "/staff.md")(w, r)
	case title == "Paid" && r.UserAgent() == "Freeloader":
		serveRedirect(http.StatusFound, "/index.php?title=Main")(w, r)
	case title != "":
		serveHTML(page(title, "The word is "+strings.ToLower(title)+"word."))(w, r)
	default:
		http.NotFound(w, r)
	}
}

func wikiRoutes() routes {
	return routes{
		"/": serveRedirect(http.StatusFound, "/index.php?title=Main"), "/index.php": wiki,
		"/notes.md": serveFile("text/markdown", "# Notes\n\nThe word is notesword.\n"),
		"/staff.md": serveFile("text/markdown", "# Rota\n\nThe word is rotaword.\n"),
	}
}

func TestPagesWithAQueryAndMarkdownFilesKeepToTheAccessRules(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	public := "http://127.0.0.1:" + port
	s := startIndexed(t, startOrigin(t, wikiRoutes()), "url "+public, "")
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: "127.0.0.1:" + s.port})
		r.Out.Host = r.In.Host
		r.SetXForwarded()
	}}
	serveOn(t, port, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.php" && r.URL.Query().Get("title") == "Staff" || r.URL.Path == "/staff.md" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	})
	s.awaitCrawl(t)
	outside := s.at(public)
	eventually(t, "the open pages to be listed", func() bool {
		listed := outside.get("/llms.txt").body
		return strings.Contains(listed, "/index.php.md?title=Paid") && strings.Contains(listed, "/notes.md")
	})
	for _, list := range []string{"/llms.txt", "/sitemap.xml", "/_agent/pages"} {
		outside.get(list).has("title=Honey", "/notes.md").lacks("Staff", "staff")
	}
	outside.get("/index.php.md?title=Honey", asMarkdown).markdown().has("honeyword")
	outside.get("/index.php.md?title=Staff").want(http.StatusTemporaryRedirect, "")
	for word, address := range map[string]string{"honeyword": "/index.php?title=Honey", "notesword": "/notes.md"} {
		outside.useTool("read_page", "url", address).has(word)
		outside.get("/_agent/search?q=" + word).has("The word is " + word)
	}
	for word, address := range map[string]string{"staffword": "/index.php?title=Staff", "rotaword": "/staff.md", "unlinkedword": "/index.php?title=Unlinked"} {
		outside.useTool("read_page", "url", address).lacks(word)
		outside.get("/_agent/search?q=" + word).lacks("The word is")
	}
	outside.get("/_agent/search?q=paidword").has("The word is")
	outside.get("/_agent/search?q=paidword", "User-Agent: Freeloader").lacks("The word is")
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_page","arguments":{"url":"/index.php?title=Paid"}}}`
	outside.send(http.MethodPost, "/_agent/mcp", call, "Content-Type: application/json", "User-Agent: Freeloader").has(`"isError":true`).lacks("paidword")
}

func TestHomeOpensDocsBesideALogin(t *testing.T) {
	t.Parallel()
	docs := routes{"/docs/": linking("/docs/start", "/dashboard", "/"), "/docs/start": serveHTML(page("Start", "Plug it in.")), "/login": serveHTML(signInPage)}
	s := startCaddy(t, setup{origin: startOrigin(t, docs), caddyfile: siteBlock(`
		agent_ready {
			home /docs/
			selfcheck {
				resolver ` + startResolver(t) + `
			}
		}
		@app not path /docs/* /login
		handle @app {
			redir * /login
		}
		@shutOut header User-Agent Scraper
		respond @shutOut 403
		reverse_proxy $ORIGIN`)})
	s.awaitListed(t, "/docs/", "/docs/start")
	s.get("/llms.txt").want(http.StatusOK, "text/plain").has("/docs/start.md")
	s.get("/llms.txt", "User-Agent: Scraper").lacks("/docs/start")
	s.get("/docs/").fieldHas("Link", "api-catalog")
	s.useTool("read_page", "url", "/docs/start").has("Plug it in.")
	s.useTool("read_page", "url", "/dashboard").has("not public")
	if report := s.score(t, "via=local"); report.Score == nil || *report.Score < 50 {
		t.Errorf("the scan gives %+v", report)
	}
}

func TestMirrorIsListedButNotInTheSitemap(t *testing.T) {
	t.Parallel()
	copied := strings.Replace(page("Kettles", "Water boils."), "<title>", `<link rel="canonical" href="https://origin.example/3/kettles"><title>`, 1)
	s := startIndexed(t, startOrigin(t, routes{"/": linking("/kettles"), "/kettles": serveHTML(copied)}), "", "")
	s.awaitListed(t, "/", "/kettles")
	s.searchFor("water").has("/kettles")
	s.get("/llms.txt").has("/kettles.md")
	s.get("/sitemap.xml").has("<loc>").lacks("/kettles")
}

func TestRefreshOfOnePage(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, kitchen())
	s := startIndexed(t, behind, "", "")
	s.awaitListed(t, "/", "/kettles", "/plans")
	refresh := func(address string) *reply {
		return s.admin.send(http.MethodPost, "/agent-ready/refresh?url="+url.QueryEscape(address), "")
	}
	behind.set("/kettles", serveHTML(page("Kettles", `Now with a <a href="/whistles">whistle</a>.`)))
	behind.set("/whistles", serveHTML(page("Whistles", "Toot.")))
	refresh(s.base+"/kettles").want(http.StatusOK, "application/json").has(`"indexed": true`, `"via": "/"`)
	s.searchFor("toot").has("/whistles")
	refresh("/secret").want(http.StatusOK, "").has(`"reason": "not_linked"`)
	refresh("https://other.example/").want(http.StatusNotFound, "")
	refresh("").want(http.StatusBadRequest, "")
	if asked := behind.asked("/plans", true); len(asked) != 1 {
		t.Errorf("another page was asked for %d times", len(asked))
	}
}
