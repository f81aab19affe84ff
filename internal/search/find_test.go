package search

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func mustFind(t *testing.T, s *Store, q Query) Found {
	t.Helper()
	found, err := s.Find(q)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestMissingWordsAreReported(t *testing.T) {
	s := open(t, "")
	put(t, s, "/", "Home", "A well known kettle has os.path and ->> and Versandkosten. Read the page.")
	for query, want := range map[string]string{
		"how is the Kettle well-known?": "", "kettle Zebra zebra?": "Zebra zebra", "ketle": "ketle", "Versand": "",
		"os.path": "", "read_page": "read_page", "->> or @>": "@>", "really?! kettle": "really", "Wie ist das mit dem kettle?": "",
	} {
		if got := mustFind(t, s, Query{Text: query}).Missing; strings.Join(got, " ") != want {
			t.Errorf("%q lacks %q, want %q", query, got, want)
		}
	}
}

func TestWordsOfLinksFindTheirPage(t *testing.T) {
	s := open(t, "")
	putHTML(t, s, Page{Path: "/"}, `<p>Read about our <a href="/terms/index.html#x">guarantee</a> before you order a kettle.</p>`)
	putHTML(t, s, Page{Path: "/terms/"}, `<p>We mend it for two years.</p>`)
	wantPaths(t, s, "guarantee", "/", "/terms/")
}

func TestReleaseNotesGiveWayUnlessAskedFor(t *testing.T) {
	s := open(t, "")
	put(t, s, "/changelog", "Changelog", "Added backups.")
	put(t, s, "/guide/storage", "Storage", "Make backups every night, as disks fail.")
	wantPaths(t, s, "backups", "/guide/storage", "/changelog")
	wantPaths(t, s, "changelog backups", "/changelog", "/guide/storage")
}

func TestUntranslatedPageIsFoundOnce(t *testing.T) {
	s := open(t, "")
	for page, text := range map[*Page]string{
		{Path: "/en/wall", Title: "Wall", Language: "en"}:   "Set up the firewall, which keeps strangers out.",
		{Path: "/da/wall", Title: "Wall", Language: "en"}:   "Set up the firewall.",
		{Path: "/da/intro", Title: "Intro", Language: "da"}: "Velkommen.",
	} {
		if err := s.Put(*page, NewContent(parse("", text))); err != nil {
			t.Fatal(err)
		}
	}
	if got := paths(find(t, s, "firewall")); strings.Join(got, " ") != "/en/wall" {
		t.Errorf("got %q", got)
	}
}

func TestPageIsFoundOnce(t *testing.T) {
	s := open(t, "")
	for path, text := range map[string]string{
		"/docs/v1/wall": "Set up the firewall with ipchains.", "/docs/v2/wall": "Set up the firewall.", "/docs/v10/wall": "Set up the firewall today.",
		"/docs/next/wall": "The firewall.", "/de/docs/v10/wall": "So richte ich die Firewall ein.", "/de/docs/v2/wall": "Richte die Firewall ein.",
		"/pt-BR/docs/v10/wall": "Configure o firewall.", "/de/intro": "Wie ich eine Idee hatte, und wie ein Buch daraus wurde.",
		"/it/contact": "Ring the helpdesk.", "/hr/contact": "Ring the office.",
	} {
		page := Page{Path: path, Title: "Page", Language: "en"}
		if strings.HasPrefix(path, "/de/") {
			page.Language = "de"
		}
		if err := s.Put(page, NewContent(parse("", text))); err != nil {
			t.Fatal(err)
		}
	}
	for _, tt := range []struct {
		query Query
		want  string
	}{
		{Query{Text: "firewall"}, "/docs/v10/wall"},
		{Query{Text: "Wie richte ich eine Firewall ein?"}, "/de/docs/v10/wall"},
		{Query{Text: "firewall ipchains"}, "/docs/v1/wall"},
		{Query{Text: "firewall v2"}, "/docs/v2/wall"},
		{Query{Text: "firewall", Prefix: "/docs/v2/"}, "/docs/v2/wall"},
		{Query{Text: "firewall", Language: "PT"}, "/pt-BR/docs/v10/wall"},
		{Query{Text: "firewall", Language: "de_AT"}, "/de/docs/v10/wall"},
		{Query{Text: "firewall", Language: "fr"}, ""},
		{Query{Text: "firewall", Keep: func(path string) bool { return path != "/docs/v10/wall" }}, "/docs/v2/wall"},
		{Query{Text: "ring"}, "/hr/contact /it/contact"},
	} {
		if got := paths(mustFind(t, s, tt.query).Hits); strings.Join(got, " ") != tt.want {
			t.Errorf("%+v finds %q, want %s", tt.query, got, tt.want)
		}
	}
}

func TestHiddenPagesHaveNoEffect(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	words := strings.Fields("kettle kettles kettlebell settle nettle merger mergers manger layoff payoff secret secrete ->> wie eine")
	pick := func(n int) (text string) {
		for range n {
			text += words[random.IntN(1+random.IntN(len(words)))] + " "
		}
		return text
	}
	for range 10 {
		whole, public := open(t, ""), open(t, "")
		var hidden []string
		for i := range 12 {
			path := func(i int) string { return fmt.Sprintf("/v%d/%d", i%3, i/3) }
			page := Page{Path: path(i), Title: pick(1)}
			body := fmt.Sprintf(`<h2><a href=%q>%s</a></h2><p>%s<a href=%q>%s</a></p>`, path(random.IntN(12)), pick(1), pick(3), path(random.IntN(12)), pick(1))
			stores := []*Store{whole}
			switch random.IntN(3) {
			case 0:
				stores = append(stores, public)
			case 1:
				hidden = append(hidden, page.Path)
			default:
				page.Skip = "noindex"
			}
			content := NewContent(convert(t, page.Path, body))
			content.MarkTeasers(func(link string) string { return strings.TrimPrefix(link, "https://example.com") })
			for _, s := range stores {
				if err := s.Put(page, content); err != nil {
					t.Fatal(err)
				}
			}
		}
		for _, word := range append(words, "kett", "ketle", "secrt", "merger payoff") {
			mustFind(t, whole, Query{Text: word}) // another client's scope is not this one's
			got := mustFind(t, whole, Query{Text: word, Keep: func(path string) bool { return !slices.Contains(hidden, path) }})
			if want := mustFind(t, public, Query{Text: word}); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q:\n%+v, want\n%+v", word, got, want)
			}
		}
	}
}

func TestPageThatForbidsSnippetsIsNotQuoted(t *testing.T) {
	s := open(t, "")
	putHTML(t, s, Page{Path: "/", NoSnippet: true}, `<h2 id="key">Key</h2><p>The key is under the zebra.</p>`)
	page, _ := s.Page("/")
	if got := fmt.Sprint(find(t, s, "zebra"), page.Summary()); strings.Contains(strings.ToLower(got), "key") || !strings.Contains(got, "/") {
		t.Errorf("got %s", got)
	}
}
