package llms

import (
	"slices"
	"testing"
)

func TestListsOfPostsComeLast(t *testing.T) {
	var got []string
	for _, s := range sectionsOf(entriesOf(Site{}, []Page{
		{Path: "/", Title: "Home"}, {Path: "/visit/", Title: "Visit"}, {Path: "/2026/hello/", Title: "Hello"},
		{Path: "/author/ed/", Title: "ed"}, {Path: "/blog/tags/wax", Title: "wax"}, {Path: "/categories/bees/", Title: "Bees"},
		{Path: "/page/2/", Title: "Older"}, {Path: "/category/bees/swarms/", Title: "Swarms"}, {Path: "/price-tag/new", Title: "New"},
	})) {
		got = append(got, "# "+s.heading)
		for _, e := range s.entries {
			got = append(got, e.title)
		}
	}
	want := []string{
		"# Pages", "Home", "Swarms", "New", "Visit", "# 2026", "Hello",
		"# Optional", "ed (author)", "wax (tag)", "Bees (category)", "Older (page 2)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
