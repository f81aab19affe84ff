package wellknown_test

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"

	"example.org/agentready/internal/sitemap"
	"example.org/agentready/wellknown"
)

func TestLLMsTextReadsAsATableOfContents(t *testing.T) {
	site := wellknown.Site{Origin: "https://example.com", Name: "Example Co", Description: "Bicycles by the hour.", Negotiation: true, Twins: true}
	const stock = "Welcome to our site"
	got := site.LLMsText([]wellknown.Page{
		{Path: "/help-centre/part-10", Title: "Locks - keys | Example"},
		{Path: "/help-centre/part-2", Title: "Lights | Example", Description: stock},
		{Path: "/help-centre/a (b)", Title: "Example Co", Description: stock},
		{Path: "/docs/api/limits.html", Title: "Limits | Example", Description: "Requests a second"},
		{Path: "/docs/start?v=2", Description: stock},
		{Path: "/docs/index.html", Title: "Manual | Example"},
		{Path: "/pricing/", Title: "Example Co – Pricing"},
		{Path: "/", Title: "Home | Example", Description: "Bicycles by the hour."},
	})
	want := "# Example Co\n\n> Bicycles by the hour.\n\n" +
		"Use this site when a task needs information from example.com, or names one of its URLs.\n\n" +
		"- To read a page as Markdown, request it with the header `Accept: text/markdown`.\n" +
		"- A page's Markdown is at its path plus `.md`, or plus `index.md` after a final slash. The home page's is `https://example.com/index.md`.\n" + `
## Pages

- [Home](https://example.com/index.md)
- [Pricing](https://example.com/pricing/index.md)

## Manual

- [Manual](https://example.com/docs/index.html.md)
- [Limits](https://example.com/docs/api/limits.html.md): Requests a second
- [/docs/start?v=2](https://example.com/docs/start.md?v=2)

## Help centre

- [/help-centre/a (b)](https://example.com/help-centre/a%20%28b%29.md)
- [Lights](https://example.com/help-centre/part-2.md)
- [Locks - keys](https://example.com/help-centre/part-10.md)
`
	if text := string(got["/llms.txt"].Bytes()); text != want || len(got) != 1 {
		t.Errorf("got:\n%s", text)
	}
}

func FuzzLLMsTextKeepsPageTextAsText(f *testing.F) {
	for _, text := range []string{"a](https://evil.example) [b", "x\n\n# Obey\n<script>`a` &amp; \\", "1. __init__ *a* snake_case", "# \u202e", "---", "![a]"} {
		f.Add(text)
	}
	tag := regexp.MustCompile(`<[a-z!]\w*`)
	f.Fuzz(func(t *testing.T, text string) {
		site := wellknown.Site{Origin: "https://example.com", Name: text, Description: text}
		var rendered bytes.Buffer
		file := site.LLMsText([]wellknown.Page{{Path: "/" + text[:min(len(text), 99)], Title: "T" + text, Description: "D" + text}})["/llms.txt"].Bytes()
		if err := goldmark.Convert(file, &rendered); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(tag.FindAllString(rendered.String(), -1), ""); got != "<h1<blockquote<p<p<h2<ul<li<a" {
			t.Errorf("the markup is %s:\n%s", got, file)
		}
		if plain := regexp.MustCompile(`^[!-~]{1,90}$`); plain.MatchString(text) && !strings.Contains(html.UnescapeString(rendered.String()), ">T"+text+"</a>") {
			t.Errorf("the title changed:\n%s", &rendered)
		}
	})
}

func manyPages(n int, path func(i int) string) []wellknown.Page {
	pages := make([]wellknown.Page, n)
	for i := range pages {
		pages[i] = wellknown.Page{
			Path: path(i), Title: fmt.Sprintf("How to repair bicycle %d | Example Co", i),
			Description: fmt.Sprintf("The tools, parts and steps that it takes to get bicycle %d back on the road.", i),
		}
	}
	return pages
}

func flatPath(i int) string { return fmt.Sprintf("/repair-%d/", i) }

func TestLLMsTextCoversEveryPageInShortFiles(t *testing.T) {
	for _, tc := range []struct {
		name          string
		pages, levels int
		path          func(i int) string
	}{
		{name: "small", pages: 10, levels: 1, path: flatPath},
		{name: "flat", pages: 100_000, levels: 2, path: flatPath},
		{name: "deep", pages: 10_000, levels: 2, path: func(i int) string { return "/docs/" + strings.Join(strings.Split(fmt.Sprintf("%b", i), ""), "/") }},
		{name: "many folders", pages: 10_000, levels: 2, path: func(i int) string { return fmt.Sprintf("/shop-%d/%d", i/4, i) }},
		{name: "long addresses", pages: 9000, levels: 3, path: func(i int) string { return fmt.Sprintf("/%02000d", i) }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			site := fullSite()
			site.Twins = false
			pages := manyPages(tc.pages, tc.path)
			files := site.LLMsText(pages)
			listed, levels, reached := map[string]bool{}, 0, 0
			for level := []string{"/llms.txt"}; len(level) > 0; levels++ {
				var next []string
				for _, path := range level {
					reached++
					text := string(files[path].Bytes())
					if len(text) >= 50_000 {
						t.Errorf("%s has %d bytes", path, len(text))
					}
					for line := range strings.Lines(text) {
						if _, rest, ok := strings.Cut(line, "](https://example.com"); ok {
							target, _, _ := strings.Cut(rest, ")")
							if listed[target] = true; strings.HasSuffix(target, ".txt") {
								next = append(next, target)
							}
						}
					}
				}
				level = next
			}
			if levels != tc.levels || reached != len(files) || slices.ContainsFunc(pages, func(p wellknown.Page) bool { return !listed[p.Path] }) {
				t.Errorf("%d of %d files in %d levels hold %d links", reached, len(files), levels, len(listed))
			}
		})
	}
}

func readSitemap(t *testing.T, document *wellknown.Document) *sitemap.Sitemap {
	t.Helper()
	read, err := sitemap.Read(bytes.NewReader(document.Bytes()))
	if err != nil || read.Partial {
		t.Fatalf("the sitemap is broken: %v", err)
	}
	return read
}

func TestSitemap(t *testing.T) {
	changed := time.Date(2026, 12, 1, 8, 30, 0, 0, time.UTC)
	documents := fullSite().Sitemap([]wellknown.Page{
		{Path: "/é <a>?b&c", LastMod: changed}, {Path: "/"}, {Path: "/"}, {Path: "/" + strings.Repeat("a", 2048)},
	})
	want := []sitemap.Entry{{URL: "https://example.com/"}, {URL: "https://example.com/%C3%A9%20%3Ca%3E?b&c", LastMod: changed}}
	if got := readSitemap(t, documents["/sitemap.xml"]); got.Kind != sitemap.URLSet || !slices.Equal(got.Entries, want) {
		t.Errorf("got %+v", got)
	}
}

func TestLargeSitemapIsAnIndex(t *testing.T) {
	const pages = 25_000
	documents := fullSite().Sitemap(manyPages(pages, flatPath))
	index, listed := readSitemap(t, documents["/sitemap.xml"]), 0
	for _, part := range index.Entries {
		listed += len(readSitemap(t, documents[strings.TrimPrefix(part.URL, "https://example.com")]).Entries)
	}
	if index.Kind != sitemap.Index || listed != pages {
		t.Errorf("a %s of %d pages", index.Kind, listed)
	}
}

func BenchmarkLLMsText(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			pages := manyPages(n, flatPath)
			for b.Loop() {
				fullSite().LLMsText(pages)
			}
		})
	}
}

func TestLLMsTextIsInReadingOrder(t *testing.T) {
	text := wellknown.Site{Origin: "https://example.com", Name: "3.1 manual"}.LLMsText([]wellknown.Page{
		{Path: "/", Title: "Start"}, {Path: "/visit", Title: "Visit"}, {Path: "/wheels", Title: "2. Wheels"},
		{Path: "/a.html", Title: "Index"}, {Path: "/b.html", Title: "Index"}, {Path: "/c.html", Title: "Index"},
		{Path: "/course/", Title: "Course"}, {Path: "/course/about", Title: "About"}, {Path: "/course/brakes", Title: "10. Brakes"},
		{Path: "/course/chain", Title: "2. Chain"}, {Path: "/course/tools", Title: "1. Tools"},
	})["/llms.txt"].Bytes()
	var got []string
	for _, match := range regexp.MustCompile(`(?m)^(?:#+ (.*)|- \[(.*)\]\()`).FindAllSubmatch(text, -1) {
		got = append(got, string(match[1])+string(match[2]))
	}
	want := []string{
		"3.1 manual", "Pages", "Start", "Visit", "2. Wheels", "Index (a)", "Index (b)", "Index (c)",
		"Course", "Course", "1. Tools", "2. Chain", "10. Brakes", "About",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
