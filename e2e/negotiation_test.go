package e2e

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

var guide = page("Guide", `Oil the chain, then see <a href="../tyres?size=28">the tyres</a>.`)

func TestEveryClientGetsWhatItCanUse(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{"/guide": serveHTML(guide)}), proxied(""))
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
	s := startSite(t, startOrigin(t, routes{"/docs/guide": serveHTML(guide,
		"Content-Language: en", "Set-Cookie: seen=1", "X-Robots-Tag: noarchive", "Link: </a.css>; rel=preload; as=style",
		"Content-Digest: sha-256=:AAAA:", `ETag: "v7"`, "Last-Modified: Mon, 07 Dec 2026 10:00:00 GMT",
	)}), proxied("content_signal search=yes ai-train=no"))

	got := s.get("/docs/guide", asMarkdown).markdown()
	got.has(`title: "Guide"`, `description: "About Guide"`, s.base+"/docs/guide", "("+s.base+"/tyres?size=28)").lacks("Start")
	if !strings.HasPrefix(got.body, "---\n") {
		got.errorf("want front matter")
	}
	got.fieldIs("Content-Type", "text/markdown; charset=utf-8").fieldIs("Content-Length", strconv.Itoa(len(got.body)))
	got.fieldIs("X-Markdown-Tokens", strconv.Itoa((len(got.body)+3)/4)).fieldIs("X-Original-Tokens", strconv.Itoa((len(guide)+3)/4))
	got.fieldIs("Content-Signal", "search=yes, ai-train=no")
	got.fieldIs("Content-Language", "en").fieldIs("Set-Cookie", "seen=1").fieldIs("X-Robots-Tag", "noarchive").fieldHas("Link", "</a.css>")
	got.fieldIs("Content-Digest", "").fieldIs("Last-Modified", "").fieldLacks("Etag", "v7")
}

func TestNegotiatedMarkdownStaysOutOfSharedCaches(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, routes{"/guide": serveHTML(guide, "Cache-Control: public, max-age=600, s-maxage=86400",
		"CDN-Cache-Control: max-age=86400", "Surrogate-Control: max-age=86400", "X-Accel-Expires: 86400")})
	s := startSite(t, behind, proxied(""))
	s.get("/guide", asMarkdown).markdown().fieldIs("Cache-Control", "private, max-age=600").
		fieldIs("Cdn-Cache-Control", "").fieldIs("Surrogate-Control", "").fieldIs("X-Accel-Expires", "")
	s.get("/nope", asMarkdown).fieldIs("Cache-Control", "private")
	s.get("/guide", asBrowser).fieldIs("Cache-Control", "public, max-age=600, s-maxage=86400").fieldIs("X-Accel-Expires", "86400")

	s.reload(t, siteBlock(proxied("markdown {\nshared_cache\n}")))
	s.get("/guide", asMarkdown).markdown().fieldIs("Cache-Control", "public, max-age=600, s-maxage=86400")
	s.get("/guide", asMarkdown, "Cookie: session=1").markdown().fieldIs("Cache-Control", "private, max-age=600")
}

func TestVaryIsOnEveryVariantOfAPageAndNothingElse(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{
		"/guide":    serveHTML(guide, "Vary: Accept-Encoding", "Vary: RSC", `ETag: "v7"`),
		"/already":  serveHTML(guide, "Vary: accept"),
		"/site.css": serveFile("text/css", "p{}", `ETag: "c1"`),
		"/avatar":   serveFile("image/png", "png", `ETag: "i1"`),
	}), proxied(""))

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
	s := startSite(t, startOrigin(t, routes{
		"/account": serveHTML(guide, "Vary: Cookie"),
		"/guide": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("If-None-Match") != "" {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			serveHTML(guide, "Vary: Accept-Encoding, Accept-Language", `ETag: "v7"`)(w, r)
		},
	}), proxied(""))

	const all = "Accept-Encoding, Accept-Language, Accept"
	s.get("/account", asBrowser).fieldIs("Vary", "Cookie, Accept")
	s.get("/guide", asBrowser).fieldIs("Vary", all)
	s.get("/guide", asBrowser, `If-None-Match: "v7"`).want(http.StatusNotModified, "").fieldIs("Vary", all)
}

func TestOriginThatNegotiatesIsAskedForHTML(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, routes{"/guide": func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Accept"), "text/html") {
			w.WriteHeader(http.StatusNotAcceptable)
			return
		}
		serveHTML(guide)(w, r)
	}})
	s := startSite(t, behind, proxied(""))
	s.get("/guide", asMarkdown, "Accept-Encoding: gzip", "If-Modified-Since: Mon, 07 Dec 2026 10:00:00 GMT").markdown()
	asked := behind.last(t, "/guide").Header
	if asked.Get("Accept") != "text/html, */*;q=0.8" || asked.Get("Accept-Encoding") != "identity" || asked["If-Modified-Since"] != nil {
		t.Errorf("the origin was asked with %v", asked)
	}
}

func compress(t testing.TB, coding, text string) string {
	t.Helper()
	var packed bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&packed)
	case "deflate":
		w = zlib.NewWriter(&packed)
	case "br":
		w = brotli.NewWriter(&packed)
	case "zstd":
		w, _ = zstd.NewWriter(&packed)
	}
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		t.Fatal("compressing failed")
	}
	return packed.String()
}

func gunzip(t testing.TB, packed string) string {
	t.Helper()
	r, err := gzip.NewReader(strings.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func serveInChunks(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		for i := range 4 {
			_, _ = io.WriteString(w, body[i*len(body)/4:(i+1)*len(body)/4])
			_ = http.NewResponseController(w).Flush()
		}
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
	s := startSite(t, startOrigin(t, with), proxied("markdown {\nmax_size 1MiB\n}"))

	const accepts = "Accept-Encoding: gzip, br, zstd"
	for _, name := range append(codings, "chunked") {
		got := s.get("/"+name, asMarkdown, accepts).markdown().has("Oil the chain").fieldIs("Content-Encoding", "")
		got.fieldIs("Content-Length", strconv.Itoa(len(got.body)))
	}
	s.get("/broken", asMarkdown, accepts).html().is("not gzip").fieldIs("Content-Encoding", "gzip")
	s.get("/cut", asMarkdown, accepts).html().fieldIs("Content-Encoding", "gzip")
	s.get("/unknown", asMarkdown, accepts).html().is("???").fieldIs("Content-Encoding", "compress")
	s.get("/bomb", asMarkdown, accepts).html().is(bomb)
	s.awaitMetric(t, 3, "requests_total", `outcome="fallback"`, `reason="undecodable"`)
	s.awaitMetric(t, 1, "requests_total", `outcome="fallback"`, `reason="too_large"`)
}

func TestOtherCharsets(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{
		"/header": serveFile("text/html; charset=ISO-8859-1", "<title>Caf\xe9</title><h1>Caf\xe9</h1><p>cr\xe8me"),
		"/meta":   serveFile("text/html", `<meta charset="shift_jis"><h1>`+"\x93\xfa\x96\x7b"+`</h1><p>text`),
		"/bom":    serveFile("text/html", "\ufeff<h1>Café</h1>\r\n<p>text"),
	}), proxied(""))
	s.get("/header", asMarkdown).markdown().has("# Café", "crème").fieldHas("Content-Type", "charset=utf-8")
	s.get("/meta", asMarkdown).markdown().has("# 日本")
	s.get("/bom", asMarkdown).markdown().has("# Café").lacks("\ufeff")
}

func TestValidatorsDoNotCross(t *testing.T) {
	t.Parallel()
	const date = "Mon, 07 Dec 2026 10:00:00 GMT"
	s := startSite(t, startOrigin(t, routes{"/guide": func(w http.ResponseWriter, r *http.Request) {
		// This origin takes either validator, against RFC 9110.
		if r.Header.Get("If-None-Match") == `"v7"` || r.Header.Get("If-Modified-Since") == date {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		serveHTML(guide, `ETag: "v7"`, "Last-Modified: "+date)(w, r)
	}}), proxied(""))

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
	s := startSite(t, startOrigin(t, routes{
		"/guide": serveHTML(guide), "/manual.pdf": serveFile("application/pdf", manual, `ETag: "p1"`),
	}), proxied(""))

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
	s := startSite(t, startOrigin(t, routes{
		"/gone":  serveStatus(http.StatusGone, page("Gone", "Removed.")),
		"/api/7": serveStatus(http.StatusNotFound, `{"error":"no such order"}`, "Content-Type: application/json"),
	}), proxied(""))
	for path, status := range map[string]int{"/nope": http.StatusNotFound, "/nope.md": http.StatusNotFound, "/gone": http.StatusGone} {
		got := s.get(path, asMarkdown).want(status, "text/markdown").has("# 4", "("+s.base+"/llms.txt)").lacks("<")
		if len(got.body) > 300 {
			got.errorf("want a short body")
		}
	}
	s.get("/llms.txt").want(http.StatusOK, "text/plain")
	s.get("/gone.md", asMarkdown).want(http.StatusGone, "text/markdown")
	s.get("/nope.md").want(http.StatusNotFound, "text/plain")
	s.get("/nope", asBrowser).want(http.StatusNotFound, "text/html").has("Nothing is here.")
	s.get("/api/7", asMarkdown).want(http.StatusNotFound, "application/json").has("no such order")
}

func TestRedirectsAndErrorsAreRelayed(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{
		"/old":  serveRedirect(http.StatusMovedPermanently, "/guide"),
		"/down": serveStatus(http.StatusServiceUnavailable, "<h1>Back soon</h1>", "Retry-After: 9"),
		"/paid": serveStatus(http.StatusPaymentRequired, "<h1>Pay</h1>", "Payment-Required: e30="),
	}), proxied(""))
	s.get("/old", asMarkdown).want(http.StatusMovedPermanently, "").fieldIs("Location", "/guide")
	for _, suffix := range []string{"", ".md"} {
		s.get("/down"+suffix, asMarkdown).want(http.StatusServiceUnavailable, "text/html").is("<h1>Back soon</h1>").fieldIs("Retry-After", "9")
		s.get("/paid"+suffix, asMarkdown).want(http.StatusPaymentRequired, "text/html").fieldIs("Payment-Required", "e30=")
	}
}

func TestFailureIsBoring(t *testing.T) {
	t.Parallel()
	large, deep := page("Large", strings.Repeat("word ", 20_000)), strings.Repeat("<div><span>", 2000)+"deep"
	s := startSite(t, startOrigin(t, routes{
		"/sized":   serveHTML(large),
		"/unsized": serveInChunks(large),
		"/signed":  serveHTML(guide, "Cache-Control: no-transform"),
		"/deep":    serveHTML(deep),
		"/guide":   serveHTML(guide),
	}), proxied("markdown {\nmax_size 64KiB\n}")+"header {\nX-Why {http.agent_ready.outcome}/{http.agent_ready.reason}\ndefer\n}")

	for _, c := range []struct{ path, html, reason string }{
		{"/sized", large, "too_large"}, {"/unsized", large, "too_large"}, {"/signed", guide, "no_transform"}, {"/deep", deep, "too_complex"},
	} {
		s.get(c.path, asMarkdown).html().is(c.html).variesOnAccept(1).fieldIs("X-Why", "fallback/"+c.reason)
		s.head(c.path, asMarkdown).html()
		s.get(c.path+".md?a=1").want(http.StatusTemporaryRedirect, "").fieldIs("Location", c.path+"?a=1").fieldIs("X-Why", "fallback/"+c.reason)
	}
	s.get("/signed", asBrowser).fieldLacks("Link", "alternate")
	s.get("/guide", asMarkdown, "Cache-Control: no-transform").html().is(guide)
}

func TestPageThatBreaksOffIsNeverServedAsWhole(t *testing.T) {
	t.Parallel()
	breakOff := func(headers ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			serveStatus(http.StatusOK, guide[:len(guide)/2], headers...)(w, r)
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
	}
	s := startSite(t, startOrigin(t, routes{
		"/sized": breakOff(fmt.Sprint("Content-Length: ", len(guide))), "/unsized": breakOff(), "/robots.txt": breakOff(),
	}), proxied(""))
	for _, path := range []string{"/sized", "/unsized", "/sized.md", "/unsized.md", "/robots.txt"} {
		s.get(path, asMarkdown).want(http.StatusBadGateway, "").is("")
	}
	if _, err := s.try(http.MethodGet, "/unsized", "", asBrowser); err == nil {
		t.Error("a browser was not told that its page broke off")
	}
}

func TestCrawlerGetsPlainHTML(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{"/": serveHTML(guide)}), proxied(""))
	s.get("/", asBrowser, "User-Agent: Mozilla/5.0 (compatible; Googlebot/2.1)").html().is(guide).fieldIs("X-Robots-Tag", "")
	s.get("/", asMarkdown).markdown().fieldIs("X-Robots-Tag", "")
}

func TestWaysToAskCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{"/guide": serveHTML(guide, "Cache-Control: max-age=60")}), proxied("markdown {\nnegotiate off\n}"))
	s.get("/guide", asMarkdown).html().is(guide).variesOnAccept(0).fieldHas("Link", "</guide.md>")
	s.get("/guide.md").want(http.StatusOK, "text/plain").variesOnAccept(0).fieldIs("Cache-Control", "max-age=60")
	s.get("/guide.md", asMarkdown).markdown().variesOnAccept(0).fieldHas("Cache-Control", "private")

	s.reload(t, siteBlock(proxied("markdown {\nurls off\n}")))
	s.get("/guide", asMarkdown).markdown()
	s.get("/guide", asBrowser).fieldLacks("Link", "alternate")
	s.get("/guide.md").want(http.StatusNotFound, "text/html")

	s.reload(t, siteBlock(proxied("markdown off\nlink /help help")))
	s.get("/guide", asMarkdown).html().variesOnAccept(0).fieldLacks("Link", "alternate").fieldHas("Link", `</help>; rel="help"`)
	s.get("/guide.md").want(http.StatusNotFound, "text/html")
}

func TestSelectAndDrop(t *testing.T) {
	t.Parallel()
	html := `<title>T</title><main><p>Guessed text</p></main><div id="body"><h1>Chosen</h1><p class="ad">Advert</p><p>Kept text</p></div>`
	s := startSite(t, startOrigin(t, routes{"/p": serveHTML(html, `ETag: "1"`)}), proxied(""))
	s.get("/p", asMarkdown).markdown().has("Guessed text")
	s.reload(t, siteBlock(proxied("markdown {\nselect \"#body\"\ndrop .ad\n}")))
	s.get("/p", asMarkdown).markdown().has("# Chosen", "Kept text").lacks("Guessed", "Advert")
}

func TestClientThatPrefersDataStillGetsIt(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{"/guide": serveHTML(guide), "/orders": func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Accept"), "application/json") {
			w.WriteHeader(http.StatusNotAcceptable)
			return
		}
		serveFile("application/json", "[]")(w, r)
	}}), proxied(""))
	const accept = "Accept: application/json, text/markdown;q=0.1"
	s.get("/orders", accept).want(http.StatusOK, "application/json")
	s.get("/guide", accept).markdown()
}
