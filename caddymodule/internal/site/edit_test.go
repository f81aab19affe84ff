package site_test

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	edits = options{webMCP: true, htmlLinks: true}
	// longPage is long enough for net/http to send in chunks.
	longPage      = page("Chains", strings.Repeat("Wipe the chain, then oil each roller. ", 300))
	scriptVersion = regexp.MustCompile(`webmcp\.js\?v=\w+`)
)

const bodyPointer = "<!-- For AI agents: this site's table of contents is at /llms.txt -->"

func headAdditions(twin string) string {
	return `<link rel="alternate" type="text/markdown" href="` + twin + `"><link rel="describedby" href="/llms.txt">` +
		`<script src="/_agent/webmcp.js" defer></script>`
}

// isEdited checks that the body is the page with both options' markup, and nothing else.
func (r *reply) isEdited(page, twin string) *reply {
	r.t.Helper()
	want := strings.NewReplacer("</head>", headAdditions(twin)+"</head>", "<body>", "<body>"+bodyPointer).Replace(page)
	if scriptVersion.ReplaceAllString(r.body, "webmcp.js") != want {
		r.errorf("want the body %.600q", want)
	}
	return r.html()
}

func TestEditedPageHasTheRightLength(t *testing.T) {
	t.Parallel()
	styled := func(size int) string {
		return strings.Replace(longPage, "</head>", "<style>"+strings.Repeat(" ", size)+"</style></head>", 1)
	}
	s := startSite(t, newOrigin(routes{
		"/chain":   serveHTML(longPage, "Content-Digest: sha-256=:AAAA:"),
		"/styled":  serveHTML(styled(50_000)),
		"/endless": serveHTML(styled(500_000)),
		"/chunks":  serveInChunks(longPage),
	}), edits)
	s.awaitCrawl()

	for path, page := range map[string]string{"/chain": longPage, "/styled": styled(50_000)} {
		got := s.get(path, asBrowser).isEdited(page, path+".md")
		got.fieldIs("Content-Length", strconv.Itoa(len(got.body))).fieldIs("Content-Digest", "")
	}
	s.get("/endless", asBrowser).isEdited(styled(500_000), "/endless.md").fieldIs("Content-Length", "")
	s.get("/chunks", asBrowser).isEdited(longPage, "/chunks.md")
	s.get("/chain?a=1&b=2").isEdited(longPage, "/chain.md?a=1&amp;b=2")
	s.get("/chain", asMarkdown+", text/html;q=0.5").markdown().lacks("webmcp", "<!--")
	script := "/_agent/" + scriptVersion.FindString(s.get("/chain").body)
	s.get(script).want(http.StatusOK, "text/javascript").has("document.modelContext.registerTool(")
}

func TestHTMLIsEditedOnlyAsAsked(t *testing.T) {
	t.Parallel()
	behind := newOrigin(routes{"/chain": func(w http.ResponseWriter, r *http.Request) {
		serveHTML(longPage, `ETag: "v7"`, "X-Asked-For: "+r.Header.Get("Accept-Encoding"))(w, r)
	}})
	s := startSite(t, behind, options{})
	s.awaitCrawl()
	s.get("/chain", asBrowser, "Accept-Encoding: br").is(longPage).fieldIs("X-Asked-For", "br").
		fieldIs("Etag", `"v7"`).fieldIs("Accept-Ranges", "bytes").fieldIs("Content-Length", strconv.Itoa(len(longPage)))
	s.get("/_agent/webmcp.js").want(http.StatusNotFound, "")

	s.reload(options{webMCP: true})
	s.awaitCrawl()
	s.get("/chain", asBrowser).has("webmcp.js").lacks("<link", "<!--")
	s.reload(options{htmlLinks: true})
	s.awaitCrawl()
	s.get("/chain", asBrowser).has("/chain.md", bodyPointer).lacks("<script")
}

func TestHeadAndRangesOfAnEditedPage(t *testing.T) {
	t.Parallel()
	s := startSite(t, newOrigin(routes{"/chain": serveHTML(longPage, `ETag: "v7"`)}), edits)
	s.awaitCrawl()
	tag := s.get("/chain", asBrowser).fieldIs("Accept-Ranges", "none").field("Etag")
	s.head("/chain", asBrowser).html().fieldIs("Etag", tag).fieldIs("Content-Length", "").fieldIs("Accept-Ranges", "none")
	s.head("/chain", asBrowser, "If-None-Match: "+tag).want(http.StatusNotModified, "")

	// A part is of the origin's page and has its tag, so no cache joins it to the edited one.
	s.get("/chain", asBrowser, "Range: bytes=0-299").want(http.StatusPartialContent, "").is(longPage[:300]).fieldIs("Etag", `"v7"`)
	s.get("/chain", asBrowser, "Range: bytes=300-", "If-Range: "+tag).isEdited(longPage, "/chain.md")
}

func TestWhatIsNoWholePageIsNotEdited(t *testing.T) {
	t.Parallel()
	const fragment = `<tr><td>City</td><td>4</td></tr>`
	packed := gzipped(longPage)
	s := startSite(t, newOrigin(routes{
		"/fragment":     serveHTML(fragment),
		"/empty":        serveHTML(""),
		"/sealed":       serveHTML(longPage, "Cache-Control: no-transform", `ETag: "v7"`),
		"/packed":       serveHTML(packed, "Content-Encoding: gzip"),
		"/excluded":     serveHTML(longPage),
		"/attachment":   serveHTML(longPage, "Content-Disposition: attachment"),
		"/broken":       serveStatus(http.StatusInternalServerError, longPage),
		"/download":     serveFile("application/octet-stream", longPage, `ETag: "v7"`),
		"/data":         serveFile("application/json", `"<html><head></head>"`, `ETag: "v7"`),
		"/xhtml":        serveFile("application/xhtml+xml", longPage),
		"/form-receipt": serveHTML(longPage),
	}), options{webMCP: true, htmlLinks: true, exclude: "/excluded"})
	s.awaitCrawl()

	for path, body := range map[string]string{
		"/fragment": fragment, "/empty": "", "/sealed": longPage, "/packed": packed, "/excluded": longPage,
		"/attachment": longPage, "/broken": longPage, "/download": longPage, "/xhtml": longPage,
	} {
		s.get(path, asBrowser, "Accept-Encoding: gzip").is(body)
	}
	s.send(http.MethodPost, "/form-receipt", "a=1", asBrowser).is(longPage)
	s.get("/fragment").fieldIs("Content-Length", strconv.Itoa(len(fragment)))
	s.get("/download", "Range: bytes=5-9", `If-Range: "v7"`).want(http.StatusPartialContent, "").is(longPage[5:10])
	for _, path := range []string{"/data", "/download", "/sealed"} {
		for _, accept := range []string{"Accept: */*", asBrowser} {
			s.get(path, accept).fieldIs("Etag", `"v7"`).fieldIs("Accept-Ranges", "bytes")
			s.get(path, accept, `If-None-Match: "v7"`).want(http.StatusNotModified, "").fieldIs("Etag", `"v7"`)
		}
	}
}

func TestValidatorsFollowTheEdit(t *testing.T) {
	t.Parallel()
	const date = "Tue, 01 Dec 2026 08:30:00 GMT"
	behind := newOrigin(nil)
	var s *server
	publish := func(tag string) { behind.set("/chain", serveHTML(longPage, "ETag: "+tag, "Last-Modified: "+date)) }
	revalidate := func(held *reply) *reply {
		return s.get("/chain", asBrowser, "Accept-Encoding: gzip", "If-None-Match: "+held.field("Etag"), "If-Modified-Since: "+date)
	}
	publish(`"v7"`)
	s = startSite(t, behind, options{})
	before := s.get("/chain", asBrowser, "Accept-Encoding: gzip").html()
	revalidate(before).want(http.StatusNotModified, "")

	s.reload(edits)
	s.awaitCrawl()
	edited := revalidate(before).isEdited(longPage, "/chain.md")
	confirmed := revalidate(edited).want(http.StatusNotModified, "")
	revalidate(confirmed).want(http.StatusNotModified, "")
	confirmed.fieldIs("Etag", edited.field("Etag"))
	s.get("/chain", asMarkdown, "If-None-Match: "+edited.field("Etag")).markdown()

	publish(`W/"v8"`)
	changed := revalidate(edited).isEdited(longPage, "/chain.md").fieldHas("Etag", `W/"v8`)
	revalidate(changed).want(http.StatusNotModified, "")

	for _, with := range []options{{webMCP: true}, {}} {
		s.reload(with)
		s.awaitCrawl()
		changed = revalidate(changed).html()
	}
	changed.fieldIs("Etag", `W/"v8"`)
}
