package webmcp_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/internal/webmcp"
)

var everything = webmcp.Options{Origin: "https://example.com", Script: true, Twin: "/ours.md", LLMsText: "/llms.txt"}

// inject filters a page in chunks of the given size, flushing each if that is even,
// and checks the promise made to begin.
func inject(t testing.TB, snippet webmcp.Snippet, page string, chunk int) string {
	t.Helper()
	var (
		out      bytes.Buffer
		promises []int
		unsized  bool
	)
	injector := webmcp.NewInjector(&out, snippet, func(added int, known bool) {
		promises, unsized = append(promises, added+out.Len()), !known
	})
	flushes := chunk%2 == 0
	for piece := range slices.Chunk([]byte(page), chunk) {
		if n, err := injector.Write(piece); n != len(piece) || err != nil {
			t.Fatalf("Write = %d, %v", n, err)
		}
		if flushes && injector.Flush() != nil {
			t.Fatal("Flush failed")
		}
	}
	if err := errors.Join(injector.Close(), injector.Close()); err != nil {
		t.Fatal(err)
	}
	if unsized && !flushes && len(page) < 64<<10 {
		t.Fatalf("no length was told for %q", page)
	}
	if added := out.Len() - len(page); len(promises) != 1 || !unsized && promises[0] != added {
		t.Fatalf("promised %v and added %d to %q", promises, added, page)
	}
	return out.String()
}

var (
	headMarkup = regexp.MustCompile(`<link rel="alternate" type="text/markdown" href="/ours\.md"><link rel="describedby"[^>]*>(<script src="[^"]*/_agent/[^>]*></script>)?`)
	bodyMarkup = regexp.MustCompile(`<!-- For AI agents: [^>]* /llms\.txt -->`)
)

func TestPlacement(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String("<!doctype html><head></head>")
	// ① marks where the head's markup goes, and ② the body's. A page with neither is left alone.
	for name, want := range map[string]string{
		"plain":            `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>a</title>①</head>` + "\n" + `<body class="a>b">②<p>`,
		"BOM and preamble": "\ufeff\n<?xml version='1.0'?><!-- <p> --><!doctype html><HEAD>①</HEAD ><BODY>②",
		"no head":          `<!doctype html><title></head></title>①②<p>a`,
		"no end of head":   `<html><link href=a/>①<body>②`,
		"text":             `<!doctype html> ①②Hello`,
		"only a doctype":   `<!doctype html>①②`,
		"comments":         `<head><!-- </head> -- > --!><!--><!---><!--[if IE]><body><![endif]-->①</head>②`,
		"attributes":       `<head><meta content="></head>" a='"><body>' b=c"d>①</head>②`,
		"scripts":          `<head><script>"</head></scripts>"</script><script><!--<script></script></head>--></script>①</head>②`,
		"raw text":         `<head><style></head></style><noscript><img src=a></noscript>①</head><script>"<body>"</script><body>②`,
		"template":         `<head>①②<template></head></template></head>`,
		"custom element":   `<head></stray-end-tag>①②<title-bar>`,
		"long head":        `<head><style>` + strings.Repeat("a<b{}", 20_000) + `</style>①</head><body>②`,
		"empty":            ``,
		"fragment":         `<tr><td><html>`,
		"Turbo stream":     `<turbo-stream action="append"><template><head></head></template></turbo-stream>`,
		"htmx title":       `<title>a</title><html>`,
		"JSON":             `{"a": "<html><head></head>"}`,
		"UTF-16":           "\xff\xfe" + utf16,
		"UTF-16, no BOM":   utf16,
		"late charset":     `<!doctype html><head></head><meta charset="koi8-r"><body>`,
		"endless preamble": strings.Repeat(" ", 20_000) + `<!doctype html>`,
	} {
		page := strings.NewReplacer("①", "", "②", "").Replace(want)
		for _, chunk := range []int{1, 2, 7, 1 << 20} {
			got := inject(t, webmcp.NewSnippet(everything, nil), page, chunk)
			if got = bodyMarkup.ReplaceAllString(headMarkup.ReplaceAllString(got, "①"), "②"); got != want {
				t.Errorf("%s, in chunks of %d: %.300q", name, chunk, got)
			}
		}
	}
}

func TestPageThatBreaksOffGainsNothing(t *testing.T) {
	for _, page := range []string{`<head><script>run()`, `<head><!-- a`, `<head><meta name="a`, `<head></hea`} {
		if got := inject(t, webmcp.NewSnippet(everything, nil), page, 3); got != page {
			t.Errorf("got %q", got)
		}
	}
}

func TestEarlyFlushIsNotHeldBack(t *testing.T) {
	var out bytes.Buffer
	const early = `<!doctype html><head><meta charset="utf-8"><link rel="preload" href="/a.css"><script>a`
	injector := webmcp.NewInjector(&out, webmcp.NewSnippet(everything, nil), func(int, bool) {})
	if _, err := io.WriteString(injector, early); err != nil || injector.Flush() != nil || out.String() != early {
		t.Errorf("wrote %q, %v", &out, err)
	}
}

func TestEndlessHeadIsNotKept(t *testing.T) {
	var out bytes.Buffer
	head := `<head><style>` + strings.Repeat("a", 1<<20)
	if _, err := io.WriteString(webmcp.NewInjector(&out, webmcp.NewSnippet(everything, nil), func(int, bool) {}), head); err != nil || out.Len() != len(head) {
		t.Errorf("wrote %d bytes, %v", out.Len(), err)
	}
}

func TestWriteErrorsReachTheCaller(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	_, err := io.WriteString(webmcp.NewInjector(w, webmcp.NewSnippet(everything, nil), func(int, bool) {}), `<head><meta charset="utf-8"><body>`)
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

// tree renders a page as a browser would parse it, without what we add, and counts our elements in the head.
func tree(t *testing.T, page string) (rendered string, inHead int) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(strings.TrimPrefix(page, "\ufeff")))
	if err != nil {
		return "too deep to parse", 0
	}
	for _, node := range slices.Collect(root.Descendants()) {
		ours := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
			return strings.HasSuffix(a.Val, "/ours.md") || strings.HasSuffix(a.Val, "/llms.txt") || strings.Contains(a.Val, urlpath.WebMCP)
		})
		if ours && node.Parent.Data == "head" {
			inHead++
		}
		if ours || node.Type == html.CommentNode {
			node.Parent.RemoveChild(node)
		}
	}
	var out strings.Builder
	_ = html.Render(&out, root) // what it refuses to render, it refuses in both pages
	return strings.Join(strings.Fields(out.String()), ""), inHead
}

func checkAgainstParser(t *testing.T, page string, chunk int) (edited bool) {
	t.Helper()
	snippet := webmcp.NewSnippet(everything, nil)
	got := inject(t, snippet, page, chunk)
	if whole := inject(t, snippet, page, len(page)+1); got != whole {
		t.Fatalf("chunks of %d change the result for %q", chunk, page)
	}
	if got == page {
		return false
	}
	before, already := tree(t, page)
	after, inHead := tree(t, got)
	brokeOff := !bodyMarkup.MatchString(got)
	if inHead-already < 2 && before != "too deep to parse" || after != before && !brokeOff {
		t.Fatalf("%d elements in the head of %q\nbefore %s\nafter  %s", inHead, got, before, after)
	}
	return true
}

var pieces = strings.Split(`<!doctype html>|<html>|<head>|<head id=a>|</head>|<body>|<body a=">">|</body>|</html>|</br>|</p>|<p>|<frameset>|<title>|</title>|<script>|<script |</script>|</script |`+
	`<style>|</style>|<noscript>|</noscript>|<template>|</template>|<!--|-->|--!>|-|<!|<?|</|<|>|/|=|"|'| |a|<meta |<link |<base href=//a>|<meta charset=utf-8>`, "|")

func TestRandomPagesKeepTheirTree(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 2))
	edited := 0
	const pages = 10_000
	for range pages {
		page := []string{pieces[random.IntN(3)]}
		for range random.IntN(12) {
			page = append(page, pieces[random.IntN(len(pieces))])
		}
		if checkAgainstParser(t, strings.Join(page, ""), 1+random.IntN(9)) {
			edited++
		}
	}
	if edited < pages/2 {
		t.Errorf("only %d of %d pages were edited", edited, pages)
	}
}

func FuzzInjector(f *testing.F) {
	f.Add(`<!doctype html><html><head><title>a</title><!-- b --><script><!--<script></script>--></script><meta a='b'></head><body>c`, uint8(3))
	f.Fuzz(func(t *testing.T, page string, chunk uint8) {
		checkAgainstParser(t, page, int(chunk)+1)
	})
}

// The cost is that of the head: it is the same for both lengths of body.
func BenchmarkInjector(b *testing.B) {
	head := `<!doctype html><html><head><meta charset="utf-8">` + strings.Repeat(`<meta name="a" content="b c d"><link rel="stylesheet" href="/assets/site.css">`, 30) + `</head><body>`
	header := http.Header{"Content-Type": {"text/html; charset=utf-8"}}
	for name, size := range map[string]int{"100KB": 100 << 10, "10MB": 10 << 20} {
		page := []byte(head + strings.Repeat("a", size))
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				injector := webmcp.NewInjector(io.Discard, webmcp.NewSnippet(everything, header), func(int, bool) {})
				for piece := range slices.Chunk(page, 32<<10) {
					_, _ = injector.Write(piece)
				}
				_ = injector.Close()
			}
		})
	}
}
