package guess

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var site = NewIndex([]Page{
	{"/", "Home"}, {"/about", "About"}, {"/docs/", "Manual"}, {"/docs/getting-started/", "First steps"}, {"/docs/install.html", "Installing"},
	{"/docs/tls", "Automatic HTTPS"}, {"/v1/api", "API"}, {"/v2/api", "API"}, {"/Case", "Upper"}, {"/case", "Lower"},
	{"/orders/17", "Order"}, {"/caf%C3%A9", "Café"}, {"/staff/salaries", "Salaries"}, {"/blog/tags/pricing", "Tag"}, {"/wiki?title=Spokes", "Spokes"},
	{"/de/brakes", "Bremsen"}, {"/en/brakes", "Brakes"}, {"/fr/brakes", "Freins"},
})

func public(path string) bool { return !strings.HasPrefix(path, "/staff/") }

func TestPageThatIsPlainlyMeant(t *testing.T) {
	for meant, guesses := range map[string]string{
		"/":                      "/.md /index.htm /index.php",
		"/about":                 "/about/ /about/index.md /about/index.html.md /about/.md /about.html /About.md /about.mdx /about.md/",
		"/docs/getting-started/": "/docs/getting-started.md /docs/getting_started /docs/Getting%20Started.html.md /getting-started",
		"/docs/install.html":     "/docs/install/ /docs/install/index.md /docs/install.html/.md /install.md",
		"/caf%C3%A9":             "/CAF%C3%89/",
		"":                       "/api /v3/api /de/about /CASE /17 /pricing /docs/instal /about.png /staff/salaries/ /salaries /wiki /reindex",
	} {
		for asked := range strings.FieldsSeq(guesses) {
			if got := site.Find(asked, public).Meant; got != meant {
				t.Errorf("%s means %q, want %q", asked, got, meant)
			}
		}
	}
}

func TestNearestPages(t *testing.T) {
	for asked, want := range map[string][]string{
		"/v2/apis.md":           {"/v2/api", "/v1/api"},
		"/docs/instal.md":       {"/docs/install.html", "/docs/"},
		"/guide/installation":   {"/docs/install.html"},
		"/automatic-https":      {"/docs/tls"},
		"/docs/nothing-like-it": {"/docs/"},
		"/staff/salary":         nil,
		"/en/brake":             {"/en/brakes"},
		"/ru/brake":             {"/de/brakes", "/en/brakes", "/fr/brakes"},
		"/zebra":                nil,
	} {
		var got []string
		for _, page := range site.Find(asked, public).Near {
			got = append(got, page.Path)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is near %q, want %q", asked, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("/staff/salaries/index.html.md")
	f.Add("%ff/İ")
	f.Fuzz(func(t *testing.T, asked string) {
		if got := site.Find(asked, public); !public(got.Meant) || slices.ContainsFunc(got.Near, func(p Page) bool { return !public(p.Path) }) {
			t.Errorf("got %+v", got)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	pages := make([]Page, 10_000)
	for i := range pages {
		pages[i] = Page{Path: fmt.Sprintf("/docs/part-%d/a-page-about-%d.html", i%50, i), Title: fmt.Sprint("A page about ", i)}
	}
	index := NewIndex(pages)
	for b.Loop() {
		index.Find("/docs/page-about-kettles.md", public)
	}
}
