package negotiate_test

import (
	"net/http"
	"strings"
	"testing"

	"example.org/agentready/negotiate"
)

func TestTwinURLs(t *testing.T) {
	t.Parallel()
	named := func(title string) http.HandlerFunc { return serveHTML(page(title, "Some text.")) }
	s := wrap(t, newOrigin(routes{
		"/a/page": named("Bare"), "/a/page.html": named("Suffixed"), "/a/only.html": named("Only"), "/a/": named("Folder"),
		"/café menu": named("Menu"), "/site.css": serveFile("text/css", "p{}"),
		"/find": func(w http.ResponseWriter, r *http.Request) { named("Found "+r.URL.Query().Get("n"))(w, r) },
	}), negotiate.Options{})

	for _, c := range []struct{ twin, title, page string }{
		{"/a/page.md", "Bare", "/a/page"},
		{"/a/page.html.md", "Suffixed", "/a/page.html"},
		{"/a/only.md", "Only", "/a/only.html"},
		{"/a/index.md", "Folder", "/a/"},
		{"/a/index.html.md", "Folder", "/a/"},
		{"/index.md", "Home", "/"},
		{"/caf%C3%A9%20menu.md", "Menu", "/caf%C3%A9%20menu"},
		{"/find.md?n=7", "Found 7", "/find?n=7"},
	} {
		got := s.get(c.twin, asMarkdown).markdown().has("# "+c.title).fieldHas("Link", "<"+s.base+c.page+`>; rel="canonical"`)
		s.get(c.page, asMarkdown).is(got.body)

		// What a page advertises is that page's Markdown.
		advertised, _, _ := strings.Cut(strings.TrimPrefix(s.get(c.page, asBrowser).field("Link"), "<"), `>; rel="alternate"; type="text/markdown"`)
		s.get(advertised).is(got.body)
	}
	s.get("/site.css.md", asMarkdown).want(http.StatusNotFound, "text/markdown")
}

func TestTwinIsPlainTextUnlessMarkdownIsNamed(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{"/guide": serveHTML(guide)}), negotiate.Options{})
	named := s.get("/guide.md", "Accept: text/html, text/markdown;q=0.1").markdown().variesOnAccept(1)
	for _, accept := range []string{asBrowser, "Accept: */*", "Accept: text/markdown;q=0"} {
		s.get("/guide.md", accept, "If-None-Match: "+named.field("Etag")).want(http.StatusOK, "text/plain").is(named.body).
			fieldIs("Content-Type", "text/plain; charset=utf-8").variesOnAccept(1).fieldIs("X-Content-Type-Options", "nosniff")
	}
}

func TestTwinCachesAsItsPageDoesButBriefly(t *testing.T) {
	t.Parallel()
	cases := []struct{ path, origin, want string }{
		{"/long", "Cache-Control: public, max-age=31536000, s-maxage=86400, immutable", "public, max-age=300, s-maxage=300"},
		{"/short", "Cache-Control: max-age=20, stale-while-revalidate=86400", "max-age=20"},
		{"/private", "Cache-Control: private, max-age=900", "private, max-age=300"},
		{"/never", "Cache-Control: no-store", "no-store"},
		{"/dated", "Expires: Thu, 01 Jan 2099 00:00:00 GMT", "max-age=300"},
		{"/silent", "X-Other: 1", "no-cache"},
	}
	with := routes{"/cdn": serveHTML(guide, "CDN-Cache-Control: max-age=86400", "X-Accel-Expires: 86400")}
	for _, c := range cases {
		with[c.path] = serveHTML(guide, c.origin)
	}
	s := wrap(t, newOrigin(with), negotiate.Options{})
	for _, c := range cases {
		s.get(c.path+".md").fieldIs("Cache-Control", c.want).fieldIs("Expires", "")
	}
	s.get("/cdn.md").fieldIs("Cdn-Cache-Control", "max-age=300").fieldIs("X-Accel-Expires", "")
	s.get("/long.md", "Cookie: session=1").fieldIs("Cache-Control", "private, max-age=300")
	s.get("/long.md", "X-Api-Key: 1").fieldIs("Cache-Control", "private, max-age=300")
}

func TestOriginsOwnAnswerForAMarkdownURL(t *testing.T) {
	t.Parallel()
	rendered := page("README", "A file, shown by a code forge.")
	s := wrap(t, newOrigin(routes{
		"/notes": serveHTML(guide), "/notes.md": serveFile("text/markdown", "Written by hand\n", `ETag: "n1"`),
		"/blob/README.md": serveHTML(rendered),
		"/moved.md":       serveRedirect(http.StatusMovedPermanently, "/notes.md"),
		"/locked.md":      serveStatus(http.StatusUnauthorized, "", `WWW-Authenticate: Basic realm="x"`),
		"/down":           serveHTML(guide), "/down.md": serveStatus(http.StatusServiceUnavailable, ""),
	}), negotiate.Options{})
	s.get("/notes.md", asBrowser).markdown().is("Written by hand\n").fieldIs("Etag", `"n1"`).variesOnAccept(0)
	s.get("/notes.md", `If-None-Match: "n1"`).want(http.StatusNotModified, "")
	s.get("/notes.md", "Range: bytes=0-6").want(http.StatusPartialContent, "").is("Written")
	s.get("/blob/README.md", asBrowser).html().is(rendered)
	s.get("/blob/README.md", asMarkdown).markdown().has("code forge")
	s.head("/blob/README.md", asMarkdown).markdown()
	s.get("/moved.md").want(http.StatusMovedPermanently, "").fieldIs("Location", "/notes.md")
	s.get("/locked.md").want(http.StatusUnauthorized, "").fieldIs("Www-Authenticate", `Basic realm="x"`)
	s.get("/down.md").want(http.StatusServiceUnavailable, "")
}

func TestTwinSurvivesWhatOriginsSayOfUnknownPaths(t *testing.T) {
	t.Parallel()
	behind := newOrigin(routes{"/guide": serveHTML(guide)})
	s := wrap(t, behind, negotiate.Options{})
	for name, answer := range map[string]http.HandlerFunc{
		"a catch-all page":      serveHTML(page("App", "Shell")),
		"a guessed redirect":    serveRedirect(http.StatusMovedPermanently, "/guide"),
		"a trailing slash":      serveRedirect(http.StatusPermanentRedirect, "/guide.md/"),
		"a login":               serveRedirect(http.StatusFound, "/login?next=/guide.md"),
		"a rule against .md":    serveStatus(http.StatusForbidden, "No"),
		"an unknown format":     serveStatus(http.StatusNotAcceptable, "No"),
		"an API's error object": serveStatus(http.StatusNotFound, "{}", "Content-Type: application/json"),
	} {
		t.Run(name, func(t *testing.T) {
			behind.set("*", answer)
			s.in(t).get("/guide.md", asMarkdown).markdown().has("Oil the chain").fieldIs("Location", "")
		})
	}
}

func TestTwinFollowsItsPagesMove(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{
		"/":               serveRedirect(http.StatusFound, "/index.php?title=Main"),
		"/docs":           serveRedirect(http.StatusPermanentRedirect, "/docs/"),
		"/members":        serveRedirect(http.StatusFound, "/login?next=/members"),
		"/repo/README":    serveRedirect(http.StatusFound, "/login?next=/repo/README"),
		"/repo/README.md": serveRedirect(http.StatusFound, "/login?next=/repo/README.md"),
		"/away":           serveRedirect(http.StatusMovedPermanently, "https://other.example/page"),
		"/paper":          serveRedirect(http.StatusMovedPermanently, "/paper.pdf"),
		"/a/":             serveRedirect(http.StatusMovedPermanently, "/a/index"), "/a/index": serveHTML(guide),
	}), negotiate.Options{})
	s.get("/docs.md").want(http.StatusPermanentRedirect, "").fieldIs("Location", "/docs/index.md")
	s.get("/members.md").want(http.StatusFound, "").fieldIs("Location", "/login?next=/members")
	s.get("/index.md").want(http.StatusFound, "").fieldIs("Location", "/index.php.md?title=Main")
	s.get("/repo/README.md").fieldIs("Location", "/login?next=/repo/README.md")
	s.get("/away.md").fieldIs("Location", "https://other.example/page")
	s.get("/paper.md").fieldIs("Location", "/paper.pdf")
	s.get("/a/index.md", asMarkdown).markdown().has("Oil the chain")
}

func TestPeopleKeepPagesWhoseNamesEndInMd(t *testing.T) {
	t.Parallel()
	rendered := page("README", "A file, shown by a code forge.")
	s := wrap(t, newOrigin(routes{
		"/wiki/README.md": serveHTML(rendered), "/wiki/README": serveHTML(guide),
		"/blob/README.md": serveHTML(rendered), "/blob/README": serveRedirect(http.StatusFound, "/tree"),
	}), negotiate.Options{})
	const navigating = "Sec-Fetch-Dest: document"
	s.get("/wiki/README.md", asBrowser, navigating).html().is(rendered).fieldHas("Vary", "Sec-Fetch-Dest")
	s.get("/wiki/README.md", asMarkdown).markdown().fieldHas("Vary", "Sec-Fetch-Dest")
	s.get("/blob/README.md", asMarkdown).markdown().has("code forge")
	s.get("/index.md", asBrowser, navigating).want(http.StatusOK, "text/plain").fieldLacks("Vary", "Sec-Fetch-Dest")
}

func TestTwinOfAPageThatSaysNoindex(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{
		"/hidden": serveHTML(`<meta content="noindex, follow" name=robots>` + guide),
		"/about":  serveHTML(`<meta name="robots" content="all">noindex is a word` + guide),
	}), negotiate.Options{})
	s.get("/hidden.md").fieldIs("X-Robots-Tag", "noindex")
	s.get("/hidden", asMarkdown).markdown().fieldIs("X-Robots-Tag", "noindex")
	s.get("/about.md").fieldIs("X-Robots-Tag", "")
}
