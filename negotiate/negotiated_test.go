package negotiate_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"example.org/agentready/negotiate"
)

func TestEveryClientGetsWhatItCanUse(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{"/guide": serveHTML(guide)}), negotiate.Options{})
	for _, c := range []struct {
		client, accept string
		markdown       bool
	}{
		{"Claude Code", "text/markdown, text/html, */*", true},
		{"Claude Code, sorted by a CDN", "*/*,text/html,text/markdown", true},
		{"Copilot Chat", "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, application/xml;q=0.8, */*;q=0.7", true},
		{"Cursor", "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.8,application/xml;q=0.7,image/webp;q=0.6,*/*;q=0.5", true},
		{"Cursor, later", "text/markdown, text/plain;q=0.9, */*;q=0.8", true},
		{"OpenCode", "text/markdown;q=1.0, text/x-markdown;q=0.9, text/plain;q=0.8, text/html;q=0.7, */*;q=0.1", true},
		{"OpenCode, text mode", "text/plain;q=1.0, text/markdown;q=0.9, text/html;q=0.8, */*;q=0.1", true},
		{"OpenCode, HTML mode", "text/html;q=1.0, application/xhtml+xml;q=0.9, text/plain;q=0.8, text/markdown;q=0.7, */*;q=0.1", false},
		{"Gemini CLI", "text/markdown, text/plain;q=0.9, application/json;q=0.9, text/html;q=0.8, application/pdf;q=0.7, video/*;q=0.7, */*;q=0.5", true},
		{"a browser", strings.TrimPrefix(asBrowser, "Accept: "), false},
		{"an MCP client", "application/json, text/event-stream", false},
		{"anything", "*/*", false},
		{"any text", "text/*", false},
		{"no preference", "", false},
		{"HTML preferred", "text/html;q=0.8, text/markdown;q=0.2", false},
		{"Markdown refused", "text/markdown;q=0, */*", false},
		{"letter case", "Text/Markdown;Q=0.9, text/html;q=0.3", true},
		{"the exact range outranks the wildcard", "text/html;q=0.2, text/markdown;q=0.6, */*", true},
	} {
		t.Run(c.client, func(t *testing.T) {
			got := s.in(t).get("/guide", "Accept: "+c.accept).variesOnAccept(1)
			if c.markdown {
				got.markdown().has("# Guide")
			} else {
				got.html().is(guide)
			}
		})
	}
}

func TestMarkdownResponse(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{"/docs/guide": serveHTML(guide,
		"Content-Language: en", "Set-Cookie: seen=1", "X-Robots-Tag: noarchive", "Link: </a.css>; rel=preload; as=style",
		"Content-Digest: sha-256=:AAAA:", `ETag: "v7"`, "Last-Modified: Mon, 07 Dec 2026 10:00:00 GMT",
	)}), negotiate.Options{})

	got := s.get("/docs/guide", asMarkdown).markdown()
	got.has(`title: "Guide"`, `description: "About Guide"`, s.base+"/docs/guide", "("+s.base+"/tyres?size=28)").lacks("Start")
	if !strings.HasPrefix(got.body, "---\n") {
		got.errorf("want front matter")
	}
	got.fieldIs("Content-Type", "text/markdown; charset=utf-8").fieldIs("Content-Length", strconv.Itoa(len(got.body)))
	got.fieldIs("X-Markdown-Tokens", strconv.Itoa((len(got.body)+3)/4)).fieldIs("X-Original-Tokens", strconv.Itoa((len(guide)+3)/4))
	got.fieldIs("Content-Language", "en").fieldIs("Set-Cookie", "seen=1").fieldIs("X-Robots-Tag", "noarchive").fieldHas("Link", "</a.css>")
	got.fieldIs("Content-Digest", "").fieldIs("Last-Modified", "").fieldLacks("Etag", "v7")
}

func TestNegotiatedMarkdownStaysOutOfSharedCaches(t *testing.T) {
	t.Parallel()
	behind := newOrigin(routes{"/guide": serveHTML(guide, "Cache-Control: public, max-age=600, s-maxage=86400",
		"CDN-Cache-Control: max-age=86400", "Surrogate-Control: max-age=86400", "X-Accel-Expires: 86400")})
	s := wrap(t, behind, negotiate.Options{})
	s.get("/guide", asMarkdown).markdown().fieldIs("Cache-Control", "private, max-age=600").
		fieldIs("Cdn-Cache-Control", "").fieldIs("Surrogate-Control", "").fieldIs("X-Accel-Expires", "")
	s.get("/nope", asMarkdown).fieldIs("Cache-Control", "private")
	s.get("/guide", asBrowser).fieldIs("Cache-Control", "public, max-age=600, s-maxage=86400").fieldIs("X-Accel-Expires", "86400")

	s = wrap(t, behind, negotiate.Options{SharedCache: true})
	s.get("/guide", asMarkdown).markdown().fieldIs("Cache-Control", "public, max-age=600, s-maxage=86400")
	s.get("/guide", asMarkdown, "Cookie: session=1").markdown().fieldIs("Cache-Control", "private, max-age=600")
}

func TestVaryIsOnEveryVariantOfAPageAndNothingElse(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{
		"/guide":    serveHTML(guide, "Vary: Accept-Encoding", "Vary: RSC", `ETag: "v7"`),
		"/already":  serveHTML(guide, "Vary: accept"),
		"/site.css": serveFile("text/css", "p{}", `ETag: "c1"`),
		"/avatar":   serveFile("image/png", "png", `ETag: "i1"`),
	}), negotiate.Options{})

	const all = "Accept-Encoding, RSC, Accept"
	s.get("/guide", asBrowser).html().is(guide).fieldIs("Vary", all)
	s.get("/guide", asBrowser, `If-None-Match: "v7"`).want(http.StatusNotModified, "").fieldIs("Vary", all).fieldIs("Link", "")
	s.get("/guide", asBrowser, "Range: bytes=0-8").want(http.StatusPartialContent, "text/html").is(guide[:9]).fieldIs("Vary", all)
	tag := s.get("/guide", asMarkdown).markdown().fieldIs("Vary", all).field("Etag")
	s.get("/guide", asMarkdown, "If-None-Match: "+tag).want(http.StatusNotModified, "").fieldIs("Vary", all)
	s.get("/already", asBrowser).variesOnAccept(1)
	s.get("/nope", asBrowser).want(http.StatusNotFound, "text/html").variesOnAccept(1)

	s.get("/site.css").variesOnAccept(0).fieldIs("Link", "")
	s.get("/site.css", asMarkdown).want(http.StatusOK, "text/css").is("p{}").variesOnAccept(0)
	s.get("/site.css", `If-None-Match: "c1"`).want(http.StatusNotModified, "").variesOnAccept(0)
	s.get("/avatar", "Accept: image/avif,*/*;q=0.8", `If-None-Match: "i1"`).want(http.StatusNotModified, "").variesOnAccept(0)
}

func TestNotModifiedKeepsTheVaryThatTheOriginLeavesOut(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{
		"/account": serveHTML(guide, "Vary: Cookie"),
		"/guide": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("If-None-Match") != "" {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			serveHTML(guide, "Vary: Accept-Encoding, Accept-Language", `ETag: "v7"`)(w, r)
		},
	}), negotiate.Options{})

	const all = "Accept-Encoding, Accept-Language, Accept"
	s.get("/account", asBrowser).fieldIs("Vary", "Cookie, Accept")
	s.get("/guide", asBrowser).fieldIs("Vary", all)
	s.get("/guide", asBrowser, `If-None-Match: "v7"`).want(http.StatusNotModified, "").fieldIs("Vary", all)
}

func TestOriginThatNegotiatesIsAskedForHTML(t *testing.T) {
	t.Parallel()
	behind := newOrigin(routes{"/guide": func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Accept"), "text/html") {
			w.WriteHeader(http.StatusNotAcceptable)
			return
		}
		serveHTML(guide)(w, r)
	}})
	s := wrap(t, behind, negotiate.Options{})
	s.get("/guide", asMarkdown, "Accept-Encoding: gzip", "If-Modified-Since: Mon, 07 Dec 2026 10:00:00 GMT").markdown()
	asked := behind.last(t, "/guide")
	if asked.Get("Accept") != "text/html, */*;q=0.8" || asked.Get("Accept-Encoding") != "identity" || asked["If-Modified-Since"] != nil {
		t.Errorf("the origin was asked with %v", asked)
	}
}

func TestOriginsThatCompressOrChunk(t *testing.T) {
	t.Parallel()
	bomb := compress(t, "gzip", page("Bomb", strings.Repeat("a", 2<<20)))
	with := routes{
		"/chunked": serveInChunks(guide),
		"/broken":  serveStatus(http.StatusOK, "not gzip", "Content-Encoding: gzip"),
		"/cut":     serveStatus(http.StatusOK, compress(t, "gzip", guide)[:90], "Content-Encoding: gzip"),
		"/unknown": serveStatus(http.StatusOK, "???", "Content-Encoding: compress"),
		"/bomb":    serveStatus(http.StatusOK, bomb, "Content-Encoding: gzip"),
	}
	codings := []string{"gzip", "deflate", "br", "zstd"}
	for _, coding := range codings {
		with["/"+coding] = serveStatus(http.StatusOK, compress(t, coding, guide), "Content-Encoding: "+coding)
	}
	s := observe(t, newOrigin(with), negotiate.Options{MaxSize: 1 << 20})

	const accepts = "Accept-Encoding: gzip, br, zstd"
	for _, name := range append(codings, "chunked") {
		got := s.get("/"+name, asMarkdown, accepts).markdown().has("Oil the chain").fieldIs("Content-Encoding", "")
		got.fieldIs("Content-Length", strconv.Itoa(len(got.body)))
	}
	s.get("/broken", asMarkdown, accepts).decided(negotiate.OutcomeFallback, "undecodable").html().is("not gzip").fieldIs("Content-Encoding", "gzip")
	s.get("/cut", asMarkdown, accepts).decided(negotiate.OutcomeFallback, "undecodable").html().fieldIs("Content-Encoding", "gzip")
	s.get("/unknown", asMarkdown, accepts).decided(negotiate.OutcomeFallback, "undecodable").html().is("???").fieldIs("Content-Encoding", "compress")
	s.get("/bomb", asMarkdown, accepts).decided(negotiate.OutcomeFallback, "too_large").html().is(bomb)
}

func TestOtherCharsets(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{
		"/header": serveFile("text/html; charset=ISO-8859-1", "<title>Caf\xe9</title><h1>Caf\xe9</h1><p>cr\xe8me"),
		"/meta":   serveFile("text/html", `<meta charset="shift_jis"><h1>`+"\x93\xfa\x96\x7b"+`</h1><p>text`),
		"/bom":    serveFile("text/html", "\ufeff<h1>Café</h1>\r\n<p>text"),
	}), negotiate.Options{})
	s.get("/header", asMarkdown).markdown().has("# Café", "crème").fieldHas("Content-Type", "charset=utf-8")
	s.get("/meta", asMarkdown).markdown().has("# 日本")
	s.get("/bom", asMarkdown).markdown().has("# Café").lacks("\ufeff")
}

func TestValidatorsDoNotCross(t *testing.T) {
	t.Parallel()
	const date = "Mon, 07 Dec 2026 10:00:00 GMT"
	s := wrap(t, newOrigin(routes{"/guide": func(w http.ResponseWriter, r *http.Request) {
		// This origin takes either validator, against RFC 9110.
		if r.Header.Get("If-None-Match") == `"v7"` || r.Header.Get("If-Modified-Since") == date {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		serveHTML(guide, `ETag: "v7"`, "Last-Modified: "+date)(w, r)
	}}), negotiate.Options{})

	for range 2 { // cold, then warm
		tag := s.get("/guide", asMarkdown, `If-None-Match: "v7"`).markdown().fieldIs("Last-Modified", "").field("Etag")
		s.get("/guide", asMarkdown, "If-None-Match: "+tag).want(http.StatusNotModified, "").fieldIs("Etag", tag)
		s.get("/guide", asMarkdown, "If-Modified-Since: "+date).markdown()
		s.get("/guide", asBrowser, "If-None-Match: "+tag, "If-Modified-Since: "+date).html().is(guide)
	}
}

func TestHeadAndRanges(t *testing.T) {
	t.Parallel()
	manual := strings.Repeat("%PDF", 1<<20)
	s := wrap(t, newOrigin(routes{
		"/guide": serveHTML(guide), "/manual.pdf": serveFile("application/pdf", manual, `ETag: "p1"`),
	}), negotiate.Options{})

	for _, path := range []string{"/guide", "/guide.md"} {
		head := s.head(path, asMarkdown).markdown().is("")
		whole := s.get(path, asMarkdown).markdown().has("Oil the chain")
		whole.fieldIs("Etag", head.field("Etag")).fieldIs("Content-Length", head.field("Content-Length"))
		s.get(path, asMarkdown, "Range: bytes=4-19").want(http.StatusPartialContent, "text/markdown").is(whole.body[4:20])
		s.get(path, asMarkdown, "Range: bytes=4-19", `If-Range: "v7"`).markdown().is(whole.body)
	}
	s.head("/guide", asBrowser).html().variesOnAccept(1).fieldHas("Link", "</guide.md>")

	const agent = "Accept: text/markdown, text/html, */*"
	s.head("/manual.pdf", agent).want(http.StatusOK, "application/pdf").fieldIs("Content-Length", strconv.Itoa(len(manual)))
	s.get("/manual.pdf", agent).is(manual)
	s.get("/manual.pdf", agent, "Range: bytes=1-3").want(http.StatusPartialContent, "application/pdf").is("PDF")
	s.get("/manual.pdf", agent, `If-None-Match: "p1"`).want(http.StatusNotModified, "")
}

func TestMissingPages(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{
		"/gone":  serveStatus(http.StatusGone, page("Gone", "Removed.")),
		"/api/7": serveStatus(http.StatusNotFound, `{"error":"no such order"}`, "Content-Type: application/json"),
	}), negotiate.Options{})
	for path, status := range map[string]int{"/nope": http.StatusNotFound, "/nope.md": http.StatusNotFound, "/gone": http.StatusGone} {
		got := s.get(path, asMarkdown).want(status, "text/markdown").has("# 4").lacks("<")
		if len(got.body) > 300 {
			got.errorf("want a short body")
		}
	}
	s.get("/gone.md", asMarkdown).want(http.StatusGone, "text/markdown")
	s.get("/nope.md").want(http.StatusNotFound, "text/plain")
	s.get("/nope", asBrowser).want(http.StatusNotFound, "text/html").has("Nothing is here.")
	s.get("/api/7", asMarkdown).want(http.StatusNotFound, "application/json").has("no such order")
}

func TestRedirectsAndErrorsAreRelayed(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{
		"/old":  serveRedirect(http.StatusMovedPermanently, "/guide"),
		"/down": serveStatus(http.StatusServiceUnavailable, "<h1>Back soon</h1>", "Retry-After: 9"),
		"/paid": serveStatus(http.StatusPaymentRequired, "<h1>Pay</h1>", "Payment-Required: e30="),
	}), negotiate.Options{})
	s.get("/old", asMarkdown).want(http.StatusMovedPermanently, "").fieldIs("Location", "/guide")
	for _, suffix := range []string{"", ".md"} {
		s.get("/down"+suffix, asMarkdown).want(http.StatusServiceUnavailable, "text/html").is("<h1>Back soon</h1>").fieldIs("Retry-After", "9")
		s.get("/paid"+suffix, asMarkdown).want(http.StatusPaymentRequired, "text/html").fieldIs("Payment-Required", "e30=")
	}
}

func TestCrawlerGetsPlainHTML(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{"/": serveHTML(guide)}), negotiate.Options{})
	s.get("/", asBrowser, "User-Agent: Mozilla/5.0 (compatible; Googlebot/2.1)").html().is(guide).fieldIs("X-Robots-Tag", "")
	s.get("/", asMarkdown).markdown().fieldIs("X-Robots-Tag", "")
}

func TestWaysToAskCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	behind := newOrigin(routes{"/guide": serveHTML(guide, "Cache-Control: max-age=60")})
	s := wrap(t, behind, negotiate.Options{Negotiate: new(false)})
	s.get("/guide", asMarkdown).html().is(guide).variesOnAccept(0).fieldHas("Link", "</guide.md>")
	s.get("/guide.md").want(http.StatusOK, "text/plain").variesOnAccept(0).fieldIs("Cache-Control", "max-age=60")
	s.get("/guide.md", asMarkdown).markdown().variesOnAccept(0).fieldHas("Cache-Control", "private")

	s = wrap(t, behind, negotiate.Options{URLs: new(false)})
	s.get("/guide", asMarkdown).markdown()
	s.get("/guide", asBrowser).fieldLacks("Link", "alternate")
	s.get("/guide.md").want(http.StatusNotFound, "text/html")

	s = wrap(t, behind, negotiate.Options{Off: true})
	s.get("/guide", asMarkdown).html().variesOnAccept(0).fieldLacks("Link", "alternate")
	s.get("/guide.md").want(http.StatusNotFound, "text/html")
}

func TestSelectAndDrop(t *testing.T) {
	t.Parallel()
	html := `<title>T</title><main><p>Guessed text</p></main><div id="body"><h1>Chosen</h1><p class="ad">Advert</p><p>Kept text</p></div>`
	behind, cache := newOrigin(routes{"/p": serveHTML(html, `ETag: "1"`)}), negotiate.NewCache(0)
	options := negotiate.Options{Cache: cache}
	wrap(t, behind, options).get("/p", asMarkdown, "Host: shop.example").markdown().has("Guessed text")
	options.Select, options.Drop = "#body", []string{".ad"}
	wrap(t, behind, options).get("/p", asMarkdown, "Host: shop.example").markdown().has("# Chosen", "Kept text").lacks("Guessed", "Advert")
}

func TestClientThatPrefersDataStillGetsIt(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{"/guide": serveHTML(guide), "/orders": func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Accept"), "application/json") {
			w.WriteHeader(http.StatusNotAcceptable)
			return
		}
		serveFile("application/json", "[]")(w, r)
	}}), negotiate.Options{})
	const accept = "Accept: application/json, text/markdown;q=0.1"
	s.get("/orders", accept).want(http.StatusOK, "application/json")
	s.get("/guide", accept).markdown()
}

func TestWhatIsNotOursIsPassedOn(t *testing.T) {
	t.Parallel()
	s := observe(t, newOrigin(routes{
		"*": serveHTML(guide), "/data": serveFile("application/json", "{}"), "/old": serveRedirect(http.StatusFound, "/guide"),
		"/staff": serveStatus(http.StatusForbidden, guide), "/down": serveStatus(http.StatusInternalServerError, guide),
	}), negotiate.Options{Exclude: func(path string) bool { return path == "/café" }})
	for _, c := range []struct{ method, path, header, reason, body string }{
		{method: http.MethodPost, path: "/guide", reason: "method", body: guide},
		{path: "/guide", header: "Upgrade: websocket", reason: "upgrade", body: guide},
		{path: "/caf%C3%A9", reason: "excluded", body: guide},
		{path: "/data", reason: "not_a_page", body: "{}"},
		{path: "/old", reason: "redirect"},
		{path: "/staff", reason: "refused", body: guide},
		{path: "/down", reason: "origin_status", body: guide},
	} {
		s.send(c.method, c.path, asMarkdown, cmp.Or(c.header, "X-Other: 1")).decided(negotiate.OutcomePassed, c.reason).is(c.body)
	}
}

func TestPageShorterThanItsLengthIsABadGateway(t *testing.T) {
	t.Parallel()
	s := wrap(t, newOrigin(routes{"/cut": serveStatus(http.StatusOK, guide[:len(guide)/2], fmt.Sprint("Content-Length: ", len(guide)))}), negotiate.Options{})
	for _, path := range []string{"/cut", "/cut.md"} {
		s.get(path, asMarkdown).want(http.StatusBadGateway, "").lacks("Guide")
	}
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]negotiate.Options{
		"max_size":     {MaxSize: -1},
		"cache_size":   {CacheSize: -1},
		"markdown off": {Negotiate: new(false), URLs: new(false)},
		"select":       {Conversion: negotiate.Conversion{Select: "[["}},
	} {
		if _, err := negotiate.New(options); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v, want an error that names %s", err, name)
		}
	}
}
