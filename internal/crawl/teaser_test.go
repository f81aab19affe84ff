package crawl

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func found(results []Result) (paths []string) {
	for _, result := range results {
		paths = append(paths, result.Path)
	}
	slices.Sort(paths)
	return paths
}

func TestTeasersGiveWayToTheirPage(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		const excerpt = "<p>Give them thick syrup in September.</p><h3>How much</h3><p>Two litres a week.</p>"
		teaser := `<h2><a href="/feeding">Feeding</a></h2>` + excerpt
		html := func(path, title, body string) { s.set(path, serve(200, document(title, "", body))) }
		html("/feeding", "Feeding", `<h2><a href="/feeding">Feeding</a></h2>`+excerpt+strings.Repeat("<p>Then leave the hive alone until the spring comes.</p>", 200))
		html("/jam", "Jam", "<p>Plums need no syrup.</p>"+teaser)
		html("/news", "News", `<h2><a href="/jam">Jam</a></h2><p>Now with damsons.</p><h2><a href="/gone">Gone</a></h2><p>About wax.</p>`)
		hrefs := []string{"/jam", "/news"}
		for i := range 40 {
			hrefs = append(hrefs, fmt.Sprint("/lists/", i))
			html(hrefs[len(hrefs)-1], fmt.Sprint("List n", i), teaser)
		}
		html("/", "Home", teaser+"<h2>Contact</h2><p>Write a postcard. "+links(hrefs...)+"</p>")
		c := s.crawl()
		for query, want := range map[string][]string{
			"syrup": {"/feeding", "/jam"}, "litres": {"/feeding"}, "how thick is the syrup in September?": {"/feeding", "/jam"},
			"postcard": {"/"}, "damsons": {"/news"}, "wax": {"/news"}, "n7": {"/lists/7"},
		} {
			if got := found(c.find(query)); !slices.Equal(got, want) {
				t.Errorf("%q finds %q, want %q", query, got, want)
			}
		}
		if got := c.find("syrup"); got[0].Snippet == got[1].Snippet {
			t.Errorf("one snippet twice: %+v", got)
		}
	})
}

func TestWithdrawnPageIsNotQuotedThroughOthers(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(2)
		s.set("/p/0", page("Key", "It is under the bilby."))
		s.set("/p/1", page("Latest", "New today: It is under the bilby."))
		c := s.crawl()
		s.set("/p/0", serve(404, ""))
		s.set("/p/1", page("Latest", "Nothing new."))
		c.read("/p/0")
		if got := c.find("bilby"); len(got) > 0 {
			t.Errorf("found %+v", got)
		}
	})
}

func TestSnippetTellsATablesRowsApart(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.set("/", serve(200, document("Feeds", "", "<table><tr><th>Month<th>Feed<tr><td>September<td><b>Syrup</b><tr><td>January<td>Fondant</table>")))
		if got := s.crawl().find("fondant"); len(got) != 1 || got[0].Snippet != "Month | Feed; September | Syrup; January | Fondant" {
			t.Errorf("found %+v", got)
		}
	})
}
