package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
)

var guide = page("Guide", `Oil the chain, then see <a href="../tyres?size=28">the tyres</a>.`)

func compress(t testing.TB, coding, text string) string {
	t.Helper()
	var packed bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&packed)
	case "br":
		w = brotli.NewWriter(&packed)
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
		{"/sized", large, "too_large"}, {"/unsized", large, "too_large"}, {"/deep", deep, "too_complex"},
	} {
		s.get(c.path, asMarkdown).html().is(c.html).variesOnAccept(1).fieldIs("X-Why", "fallback/"+c.reason)
		s.head(c.path, asMarkdown).html()
		s.get(c.path+".md?a=1").want(http.StatusTemporaryRedirect, "").fieldIs("Location", c.path+"?a=1").fieldIs("X-Why", "fallback/"+c.reason)
	}
	s.get("/signed", asBrowser).is(guide).fieldHas("Link", "</signed.md>")
	s.get("/signed", asMarkdown).markdown()
	s.get("/signed.md", asMarkdown).markdown()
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
