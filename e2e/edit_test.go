package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

const editOptions = "webmcp\nhtml_links"

var (
	// longPage is long enough for encode to compress, and for net/http to send in chunks.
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
	body := r.body
	if r.field("Content-Encoding") == "gzip" {
		body = gunzip(r.t, body)
	}
	want := strings.NewReplacer("</head>", headAdditions(twin)+"</head>", "<body>", "<body>"+bodyPointer).Replace(page)
	if scriptVersion.ReplaceAllString(body, "webmcp.js") != want {
		r.errorf("want the body %.600q", want)
	}
	return r.html()
}

func TestValidatorsFollowTheEditThroughEncode(t *testing.T) {
	t.Parallel()
	const date = "Tue, 01 Dec 2026 08:30:00 GMT"
	const encode = "encode gzip\n"
	behind := startOrigin(t, nil)
	var s *server
	publish := func(tag string) { behind.set("/chain", serveHTML(longPage, "ETag: "+tag, "Last-Modified: "+date)) }
	revalidate := func(held *reply) *reply {
		return s.get("/chain", asBrowser, "Accept-Encoding: gzip", "If-None-Match: "+held.field("Etag"), "If-Modified-Since: "+date)
	}
	publish(`"v7"`)
	s = startSite(t, behind, encode+proxied(""))
	before := s.get("/chain", asBrowser, "Accept-Encoding: gzip").html()
	revalidate(before).want(http.StatusNotModified, "")

	s.reload(t, siteBlock(encode+proxied(editOptions)))
	s.awaitCrawl(t)
	edited := revalidate(before).isEdited(longPage, "/chain.md")
	confirmed := revalidate(edited).want(http.StatusNotModified, "")
	revalidate(confirmed).want(http.StatusNotModified, "")
	s.get("/chain", asMarkdown, "If-None-Match: "+edited.field("Etag")).markdown()

	publish(`W/"v8"`)
	changed := revalidate(edited).isEdited(longPage, "/chain.md").fieldHas("Etag", `W/"v8`)
	revalidate(changed).want(http.StatusNotModified, "")

	for _, options := range []string{"webmcp", ""} {
		s.reload(t, siteBlock(encode+proxied(options)))
		s.awaitCrawl(t)
		changed = revalidate(changed).html()
	}
	changed.fieldIs("Etag", `W/"v8"`)
}

func TestEditedPageStillStreams(t *testing.T) {
	t.Parallel()
	const head = `<!doctype html><html><head><link rel="stylesheet" href="/a.css">`
	seen := make(chan struct{})
	s := startSite(t, startOrigin(t, routes{
		"/head":   serveInTwoParts("text/html; charset=utf-8", head, "</head><body>Late", seen),
		"/body":   serveInTwoParts("text/html; charset=utf-8", head+"</head><body>Early", "Late", seen),
		"/events": serveInTwoParts("text/event-stream", "data: 1\n\n", "data: 2\n\n", seen),
	}), proxied("html_links\nmarkdown off"))
	s.awaitCrawl(t)
	const rest = `<link rel="describedby" href="/llms.txt"></head><body>` + bodyPointer
	wantStreamed(t, s.visitor, http.MethodGet, "/head", asBrowser, head, rest+"Late", seen)
	wantStreamed(t, s.visitor, http.MethodGet, "/body", asBrowser, head+rest+"Early", "Late", seen)
	wantStreamed(t, s.visitor, http.MethodGet, "/events", "Accept: */*", "data: 1\n\n", "data: 2\n\n", seen)
}

func TestPrecompressedFilesAreEdited(t *testing.T) {
	t.Parallel()
	const style = "main { margin: auto }"
	s := startCaddy(t, setup{
		files: map[string]string{
			"www/index.html": longPage, "www/index.html.gz": compress(t, "gzip", longPage), "www/index.html.br": compress(t, "br", longPage),
			"www/site.css": style, "www/site.css.gz": compress(t, "gzip", style),
		},
		caddyfile: siteBlock("encode gzip\nagent_ready {\n" + editOptions + "\n}\nroot www\nfile_server {\nprecompressed br gzip\n}"),
	})
	s.awaitCrawl(t)
	got := s.get("/", asBrowser, "Accept-Encoding: gzip").fieldIs("Content-Encoding", "gzip").isEdited(longPage, "/index.md")
	s.get("/", asBrowser, "Accept-Encoding: gzip", "If-None-Match: "+got.field("Etag")).want(http.StatusNotModified, "")
	s.get("/", asBrowser).fieldIs("Content-Encoding", "").isEdited(longPage, "/index.md")
	s.get("/", asBrowser, "Accept-Encoding: br").fieldIs("Content-Encoding", "").isEdited(longPage, "/index.md")
	s.get("/site.css", "Accept: */*", "Accept-Encoding: gzip").is(compress(t, "gzip", style))
}

func TestRevalidatedDownloadIsNotPulledFromTheOrigin(t *testing.T) {
	t.Parallel()
	var cutOff atomic.Bool
	s := startSite(t, startOrigin(t, routes{"/download": func(w http.ResponseWriter, _ *http.Request) {
		defer cutOff.Store(true)
		w.Header().Set("Content-Type", "application/zip")
		w.Header().Set("Etag", `"v7"`)
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, longPage)
		}
	}}), proxied(editOptions))
	s.awaitCrawl(t)

	s.get("/download", asBrowser, `If-None-Match: "v7"`).want(http.StatusNotModified, "").fieldIs("Etag", `"v7"`)
	eventually(t, "the endless body to be cut off", cutOff.Load)
}

func TestScriptThatAPolicyWouldBlockIsLeftOutAndExplained(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{"/chain": serveHTML(longPage)}),
		"header Content-Security-Policy \"script-src 'none'\"\n"+proxied(editOptions))
	s.awaitCrawl(t)
	s.get("/chain", asBrowser).has("/chain.md").lacks("<script").fieldIs("Content-Security-Policy", "script-src 'none'")
	eventually(t, "the log to give the script's hash", func() bool { return strings.Contains(s.log.String(), "a nonce or 'sha256-") })
}
