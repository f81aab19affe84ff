package markdown_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"example.org/agentready/internal/markdown"
)

func numbered(format string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

// shapes are pages that make converters blow up, each at a scale of 1 or 10.
var shapes = map[string]func(scale int) string{
	"nested lists":  func(n int) string { return strings.Repeat("<ul><li>"+sentence, 24*n) },
	"nested quotes": func(n int) string { return strings.Repeat("<blockquote>"+sentence, 48*n) },
	"nested boxes":  func(n int) string { return strings.Repeat("<div class=sidebar><p>"+sentence+"</p>", 48*n) },
	"nested spans":  func(n int) string { return strings.Repeat("<span><sup>"+sentence, 24*n) },
	"nested tables": func(n int) string { return strings.Repeat("<table><tr><td>"+sentence, 12*n) },
	"split text":    func(n int) string { return strings.Repeat("word <!-- -->", 2000*n) },
	"stray tags":    func(n int) string { return strings.Repeat(" word</x>", 2000*n) },
	"split styles":  func(n int) string { return strings.Repeat("<b>*a_</b><br><i>[</i>", 500*n) },
	"signs":         func(n int) string { return strings.Repeat("<1&a_[~ ", 2000*n) + ">" },
	"wide cell": func(n int) string {
		return "<table><tr><th>" + strings.Repeat("w", 2000*n) + strings.Repeat("<tr><td>a<td>b", 200*n)
	},
	"spanning cell": func(n int) string {
		return fmt.Sprintf("<table><tr><th colspan=%d rowspan=%[1]d>wide%s", 100*n, strings.Repeat("<tr><td>a", 100*n))
	},
	"headings": func(n int) string { return strings.Repeat("<a id=x></a><h2>Related posts</h2>", 500*n) },
	"footnotes": func(n int) string {
		return numbered("<sup><a href=#n%d>1</a></sup>", 300*n) + "<ol>" + numbered("<li id=n%d>Note", 300*n)
	},
	"tabs": func(n int) string {
		return numbered("<b role=tab>%d</b>", 300*n) + numbered("<p role=tabpanel hidden>%d", 300*n)
	},
	"icons": func(n int) string {
		return "<table><tr><th>a<td>" + strings.Repeat("<i></i>", 500*n) + strings.Repeat("<b class=sr-only>x</b>", 500*n) + "y"
	},
	"permalinks": func(n int) string {
		return "<p>" + strings.Repeat("<i></i>", 500*n) + strings.Repeat("<a class=headerlink href=#a></a>", 500*n) + "y"
	},
	"tables of roles": func(n int) string {
		return strings.Repeat("<div role=table><div role=row><div role=cell>"+sentence, 12*n)
	},
	"shelves": func(n int) string {
		return mugFacts + "<h1>Mug</h1><p>€1</p>" + paragraphOf(2) + strings.Repeat(shelfOf("Cup", 4), 50*n)
	},
	"nested filters": func(n int) string {
		return "<h1>Cups</h1>" + strings.Repeat("<div class=filter><a href=/a>"+sentence+"</a>", 24*n)
	},
	"former prices": func(n int) string {
		return strings.Repeat("<span class=old-price>", 24*n) + "1" + strings.Repeat("<i></i>", 500*n)
	},
	"text between dropped boxes": func(n int) string {
		return strings.Repeat("word <div hidden>x</div> word <div class=promo>x</div>", 1000*n)
	},
	"cards": func(n int) string {
		return "<h1>Cups</h1>" + numbered(`<div class=card><a href=/%[1]d></a><img src=/%[1]d.jpg alt=Cup><h3>Cup %[1]d</h3><i class=price-was>$9</i> $8<button>Add to cart</button></div>`, 150*n)
	},
	"replies": func(n int) string {
		return "<h1>Why?</h1><div class=comments>" + strings.Repeat("<div class=comment><footer><a href=/u/a>ada</a><time>May 1</time></footer><p>"+sentence+"</p>", 40*n)
	},
	"hidden slides": func(n int) string {
		return "<script></script><div class=slide><h2>One</h2>" + sentence + "</div>" + numbered("<div class=slide hidden><h2>%d</h2>"+sentence+"</div>", 90*n)
	},
	"style rules": func(n int) string {
		return "<style>" + numbered(".a .b%d{display:none}", 150*n) + "</style>" + numbered("<p class='b%d'>words", 150*n)
	},
	"rows of boxes": func(n int) string {
		return strings.Repeat("<div class=row><a href=/a>a</a><a href=/b>b</a></div>", 300*n)
	},
	"notes in notes": func(n int) string {
		return "<p>" + strings.Repeat("Some words <span class=sidenote>a note on them</span> ", 300*n)
	},
	"pictures": func(n int) string { return "<picture>" + strings.Repeat("<img>", 1000*n) },
}

// Allocated bytes stand in for time here, since they do not depend on the machine. BenchmarkGrowth shows time.
func TestTenfoldPageCostsAboutTenfold(t *testing.T) {
	c := must(markdown.New(markdown.Options{}))(t)
	cost := func(source string) (allocated, written int) {
		page := pageOf(source)
		allocated = allocatedBy(func() { written = len(must(c.Convert(page))(t).Markdown) })
		return allocated, written
	}
	for name, shape := range shapes {
		allocated, written := cost(shape(1))
		if allocated10, written10 := cost(shape(10)); allocated10 > 20*allocated || written10 > 15*written {
			t.Errorf("%s: allocated %d then %d bytes, wrote %d then %d", name, allocated, allocated10, written, written10)
		}
	}
}

func allocatedBy(work func()) int {
	// Two collections empty the pools, so that the work starts cold.
	runtime.GC()
	runtime.GC()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// Whatever a page makes the converter repeat, it costs no more than its elements and bytes would, or is refused first.
func TestExpansionsAreCharged(t *testing.T) {
	const size = 512 << 10
	filled := func(start, unit string) string { return start + strings.Repeat(unit, size/len(unit)) }
	long := strings.Repeat("a", 2000)
	base := `<base href="/` + long + `/">`
	for name, source := range map[string]string{
		"row spans":          filled("<table><tr><th>a<th>b", `<tr><td rowspan="500">some text in a cell</td><td>and more</td></tr>`),
		"column spans":       filled("<table><tr><th>a<tr>", "<td colspan=50>"+long[:100]),
		"both spans":         filled("<table><tr><th>a", "<tr><td colspan=50 rowspan=9999>"+long[:100]),
		"ragged rows":        filled("<table><tr>"+strings.Repeat("<th>a", 2000), "<tr><td>some text in a cell"),
		"header rows":        filled("<table><thead><tr>"+strings.Repeat("<th>a", 2000), "<tr><td>some text in a cell"),
		"quoted code":        filled(strings.Repeat("<blockquote>", 10)+"<pre>", "a\n"),
		"code in lists":      filled(strings.Repeat("<ol start=99999999><li>", 10)+"<pre>", "a\n"),
		"blocks in lists":    filled(strings.Repeat("<ol start=99999999><li>", 10), "<p>a few words"),
		"kept newlines":      filled(`<p style="white-space:pre">`, "a\n"),
		"TeX in the text":    filled("<script src=mathjax.js></script>", `a\(b\)`),
		"tabs":               filled("<pre>", "\ta"),
		"links":              filled(base, "<a href=b>some words</a> "),
		"links in code":      filled(base, "<code><a href=b>words</a></code> "),
		"images":             filled(base, "<img src=b alt='some words'> "),
		"frames":             filled(base, "<iframe src=b></iframe>"),
		"interrupted link":   filled("<ol><li id=n>Note</ol><a href=/"+strings.Repeat(long, 20)+">", "words <video src=/v></video>"),
		"repeated note":      filled("<ol><li id=n>"+strings.Repeat(long, 20)+"</ol>", "<sup><a href=#n>1</a></sup>"),
		"reopened styles":    filled("<p>"+strings.Repeat("<b><i><u><s><em><tt><big><small><font><strong><code>", 3), "<p>a few words"),
		"reopened attribute": filled("<p><b title='"+strings.Repeat(long, 50)+"'>", "<p>a few words"),
		"attributes":         filled("<p", " a") + ">b",
		"nested formula":     filled("<math>"+strings.Repeat("<msqrt>", 400), "ab"),
		"nested TeX":         filled(strings.Repeat("<span class=math>", 400), "ab"),
		"nested gutters":     filled("<pre>"+strings.Repeat("<span class=ln>", 400), "ab"),
		"linked data":        filled(`<script type=application/ld+json>{"@type":"Product","hasVariant":[`, `{"offers":[{}`+strings.Repeat(",{}", 400)+"]},") + "{}]}</script>a",
	} {
		c := must(markdown.New(markdown.Options{}))(t)
		page := pageOf(source)
		allocated := allocatedBy(func() {
			if doc, err := c.Convert(page); err == nil && len(doc.Markdown) > 4*len(source)+1<<20 {
				t.Errorf("%s: %d bytes became %d", name, len(source), len(doc.Markdown))
			} else if err != nil && (!errors.Is(err, markdown.ErrTooComplex) || strings.Contains(err.Error(), "internal")) {
				t.Errorf("%s: %v", name, err)
			}
		})
		// This counts garbage too, of which a growing slice leaves four times its size.
		if most := 48*len(source) + 600*strings.Count(source, "<"); allocated > most {
			t.Errorf("%s: %d bytes allocated %d, want at most %d", name, len(source), allocated, most)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	c := must(markdown.New(markdown.Options{}))(b)
	for name, shape := range shapes {
		for _, scale := range []int{1, 10} {
			page := pageOf(shape(scale))
			b.Run(fmt.Sprintf("%s/%dx", name, scale), func(b *testing.B) {
				for b.Loop() {
					must(c.Convert(page))(b)
				}
			})
		}
	}
}

func TestPastALimit(t *testing.T) {
	c := must(markdown.New(markdown.Options{}))(t)
	for name, tc := range map[string]struct{ html, cause string }{
		"size":            {strings.Repeat(" ", markdown.MaxSize+1), "64 MiB"},
		"elements":        {strings.Repeat("<br>", 400_001), "elements"},
		"end tags":        {strings.Repeat("</p>", 400_001), "elements"},
		"row spans":       {"<table><tr><th>a" + strings.Repeat("<tr><td rowspan=500>a", 5000), "many times"},
		"depth":           {strings.Repeat("<div>", 600), "512"},
		"reopened styles": {"<p>" + numbered("<b id=%d>", 400) + strings.Repeat("<p>x", 10_000), "misnested"},
		"text in a table": {"<table>" + strings.Repeat(sentence+"<tr>", 10_000), "misnested"},
		"long base":       {`<base href="/` + strings.Repeat("a", 2000) + `/">` + strings.Repeat("<a href=b>c</a> d ", 2000), "many times"},
		"sparse table":    {"<table><tr>" + strings.Repeat("<th>a", 2000) + strings.Repeat("<tr><td>b", 2000), "many times"},
		"streamed depth":  {"<template id=B:0></template>" + streamedChain(5, 400), "512"},
	} {
		if _, err := c.Convert(pageOf(tc.html)); !errors.Is(err, markdown.ErrTooComplex) || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("%s: got %v, want ErrTooComplex with %q", name, err, tc.cause)
		}
	}
}

// streamedChain returns segments that each hold the next one's placeholder, depth elements down.
func streamedChain(segments, depth int) string {
	var out strings.Builder
	for i := range segments {
		fmt.Fprintf(&out, "<div hidden id=S:%d>%s<template id=B:%d></template>%s", i, strings.Repeat("<div>", depth), i+1, strings.Repeat("</div>", depth+1))
	}
	return out.String()
}
