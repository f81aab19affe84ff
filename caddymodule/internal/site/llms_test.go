package site_test

import (
	"net/http"
	"strings"
	"testing"
)

func manual() routes {
	plain := func(title, head, body string) http.HandlerFunc {
		return serveHTML(`<!doctype html><html lang="en"><title>` + title + "</title>" + head + "<main><h1>" + title + "</h1>" + body + "</main>")
	}
	return routes{
		"/":             plain("Home", "", `<p>See the <a href="/docs/">manual</a>, the <a href="/own/a">others</a> and the <a href="/caf%C3%A9/menu">menu</a>.</p>`),
		"/docs/":        plain("Manual", "", `<ul><li><a href="/docs/wheels">Wheels</a><li><a href="/docs/saddles">Saddles</a><li><a href="/docs/bells">Bells</a></ul>`),
		"/docs/wheels":  plain("Wheels", "", "<p>A wheel is trued by turning its spokes a little at a time.</p>"),
		"/docs/saddles": plain("Saddles", `<meta name="robots" content="nosnippet">`, "<p>A saddle is level when a marble stays on top of it.</p>"),
		"/docs/bells":   plain("Bells", `<meta name="robots" content="noai">`, "<p>A bell is rung by turning its lever with the thumb.</p>"),
		"/own/a":        plain("Others", "", "<p>These are listed by the origin.</p>"),
		"/own/llms.txt": serveFile("text/plain", "# Ours\n"),
		"/café/menu":    plain("Menu", "", "<p>There is tea.</p>"),
	}
}

func TestFoldersHaveTheirOwnLLMsText(t *testing.T) {
	t.Parallel()
	pages := manual()
	pages["/"] = unlessAgent("Badbot", serveStatus(http.StatusForbidden, "No"), pages["/"])
	s := startSite(t, newOrigin(pages), options{})
	s.awaitCrawl()
	for _, path := range []string{"/llms.txt", "/docs/llms.txt"} {
		got := s.get(path).want(http.StatusOK, "text/plain").has("/docs/wheels.md): A wheel is trued", "/docs/saddles.md)\n").lacks("marble")
		if at := func(name string) int { return strings.Index(got.body, name) }; at("/wheels") > at("/saddles") || at("/saddles") > at("/bells") {
			got.errorf("want the order of the manual's contents")
		}
	}
	s.get("/docs/llms.txt").lacks("/own/")
	s.get("/caf%c3%a9/llms.txt").has("/caf%C3%A9/menu.md")
	s.get("/own/llms.txt").is("# Ours\n")
	s.get("/own/llms.txt", "User-Agent: Badbot").is("# Ours\n")
	s.get("/docs/llms.txt", "User-Agent: Badbot").want(http.StatusNotFound, "")
	s.get("/docs/llms.txt", "Origin: https://other.example").want(http.StatusForbidden, "")
	for _, path := range []string{"/docs/wheels/llms.txt", "/doc/llms.txt", "/_agent/llms/doc/1.txt", "/_agent/llms/docs/1.txt"} {
		s.get(path).want(http.StatusNotFound, "")
	}

	s.origin.set("/docs/", serveHTML(strings.NewReplacer("wheels", "bells", "bells", "wheels").Replace(s.get("/docs/").body)))
	s.site().Refresh()
	eventually(t, "the list to follow the links", func() bool {
		list := s.get("/docs/llms.txt").body
		return strings.Index(list, "/bells") < strings.Index(list, "/wheels")
	})
}

func TestDeclaredLanguageNarrowsASearch(t *testing.T) {
	t.Parallel()
	pages := manual()
	pages["/café/menu"] = serveHTML(`<!doctype html><html lang="fi"><title>Menu</title><main><h1>Menu</h1><p>Teetä, kahvia, spokes.</p></main>`)
	s := startSite(t, newOrigin(pages), options{})
	s.awaitCrawl()
	s.get("/_agent/search?q=spokes&language=fi").has("/menu").lacks("/wheels")
	s.get("/_agent/search?q=spokes&language=en").has("/wheels").lacks("/menu")
}

func TestMadeUpFolderCausesNoRequestOfOurs(t *testing.T) {
	t.Parallel()
	pages, asked := manual(), make(chan string, 10)
	pages["/none/llms.txt"] = func(w http.ResponseWriter, r *http.Request) {
		asked <- r.UserAgent()
		http.NotFound(w, r)
	}
	s := startSite(t, newOrigin(pages), options{})
	s.awaitCrawl()
	s.get("/none/llms.txt", "User-Agent: Goodbot").want(http.StatusNotFound, "")
	if len(asked) != 1 || <-asked != "Goodbot" {
		t.Error("want the client's own request alone")
	}
}

func TestToolsSendTheSignalOfThePagesTheyQuote(t *testing.T) {
	t.Parallel()
	s := startSite(t, newOrigin(manual()), options{signals: []string{"search=yes", "ai-input=yes", "ai-train=no"}})
	s.awaitCrawl()
	const whole, narrowed = "search=yes, ai-input=yes, ai-train=no", "search=yes, ai-train=no"
	s.callTool("read_page", `{"url":"/docs/wheels"}`).fieldIs("Content-Signal", whole)
	s.callTool("fetch", `{"id":"/docs/bells"}`).fieldIs("Content-Signal", narrowed)
	s.callTool("search", `{"query":"spokes"}`).fieldIs("Content-Signal", whole)
	s.get("/_agent/search?q=turning").has("spokes", "thumb").fieldIs("Content-Signal", narrowed)
	s.get("/_agent/search?q=zebra").fieldIs("Content-Signal", "")
}
