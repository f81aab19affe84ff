package search

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"example.org/agentready/internal/markdown"
)

func convert(t *testing.T, path, body string) *markdown.Document {
	t.Helper()
	doc, err := new(markdown.Converter).Convert(markdown.Page{
		HTML: []byte("<main>" + body + "</main>"), URL: &url.URL{Scheme: "https", Host: "example.com", Path: path},
	})
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func putHTML(t *testing.T, s *Store, page Page, body string) *markdown.Document {
	t.Helper()
	doc := convert(t, page.Path, body)
	if err := s.Put(page, NewContent(doc)); err != nil {
		t.Fatal(err)
	}
	return doc
}

const settings = `<h1 id="top">Settings</h1><p>These tune the server.</p>
<h2 id="memory">Memory</h2><p>Memory is scarce.</p>
<div><h3>Note</h3><p>Mind the aardvark.</p></div>
<dl><dt id="buffers">buffers</dt><dd><p>Holds the zebra.</p><pre>buffers = 4
  # pages</pre></dd>
<dt>spill</dt><dd>Holds the walrus.</dd>
<a name="swap"></a><dt>swap</dt><dt id="page-out">page_out</dt><dd>Holds the yak.</dd></dl>
<p>Restart for the bison.</p>
<h3>Limits</h3><p>At most one heron.</p>
<h2 id="disk">Disk</h2><a name="sync"></a><p><b>SET sync</b> = on</p><p>Waits for the otter.</p>
<a name="trim"></a><p><b>SET trim</b> = on</p><p>Frees the lemur.</p>`

func TestPassageHasNothingOfItsNeighbours(t *testing.T) {
	s := open(t, "")
	putHTML(t, s, Page{Path: "/"}, settings)
	for query, want := range map[string]struct{ anchor, passage string }{
		"aardvark": {"memory", "## Memory\n\nMemory is scarce.\n\n### Note\n\nMind the aardvark."},
		"zebra":    {"buffers", "- **buffers**\n\n  Holds the zebra.\n\n  ```\n  buffers = 4\n    # pages\n  ```"},
		"walrus":   {"memory", "- **spill**: Holds the walrus."},
		"bison":    {"memory", "Restart for the bison."},
		"heron":    {"memory", "### Limits\n\nAt most one heron."},
		"otter":    {"sync", "**SET sync** = on\n\nWaits for the otter."},
	} {
		if hit := find(t, s, query)[0]; hit.Anchor != want.anchor || hit.Passage != want.passage {
			t.Errorf("%s: #%s %q", query, hit.Anchor, hit.Passage)
		}
	}
}

func TestSectionEndsWhereTheNextBegins(t *testing.T) {
	doc := convert(t, "/", settings)
	animals := strings.Fields("aardvark zebra walrus yak bison heron otter lemur")
	for fragment, want := range map[string]string{
		"memory": "aardvark zebra walrus yak bison heron", "buffers": "zebra", "spill": "walrus", "swap": "yak", "page-out": "yak", "Sync": "otter",
		"limits": "heron", "disk": "otter lemur", "sync": "otter", "trim": "lemur", "note": "", "": "",
	} {
		section, found := FindSection(doc, fragment)
		got := slices.DeleteFunc(slices.Clone(animals), func(animal string) bool { return !strings.Contains(section.Markdown(doc), animal) })
		if strings.Join(got, " ") != want || found != (want != "") {
			t.Errorf("#%s has %q, want %s", fragment, got, want)
		}
	}
}

func TestDefinitionIsFoundByItsName(t *testing.T) {
	doc := parse("", "Call `os.walk`.\n\n- `os.walker()`\n\n- `class os.walk(top)`\n\n  Walks.\n")
	if section, _ := FindSection(doc, "os.walk"); section.Markdown(doc) != "- `class os.walk(top)`\n\n  Walks.\n" {
		t.Errorf("got %q", section.Markdown(doc))
	}
}

func TestHitNamesADefinitionWithoutAnchorInALongSection(t *testing.T) {
	s := open(t, "")
	doc := putHTML(t, s, Page{Path: "/"}, `<h2 id="options">Options</h2><dl><dt>--all</dt><dd>`+strings.Repeat("Takes all. ", 600)+`<dt>--dry-run</dt><dd>Only pretends.</dl>`)
	anchor := find(t, s, "pretend")[0].Anchor
	if section, _ := FindSection(doc, anchor); anchor != "options:~:text=--dry-run" || section.Markdown(doc) != "- **--dry-run**: Only pretends.\n" {
		t.Errorf("#%s gives %q", anchor, section.Markdown(doc))
	}
}

func TestLongBlocksAreCutIntoWholeMarkdown(t *testing.T) {
	s := open(t, "")
	put(t, s, "/", "", "```go\n"+strings.Repeat("step()\n", 900)+"zebra()\n```\n\n# Table\n\n| Name | Size |\n|---|---|\n"+strings.Repeat("| ant | 1 |\n", 900)+"| walrus | 9 |\n")
	if got := find(t, s, "zebra")[0].Passage; !strings.HasPrefix(got, "```go\nstep()\n") || !strings.HasSuffix(got, "zebra()\n```") || strings.Count(got, "```") != 2 {
		t.Errorf("code %q", got)
	}
	if got := find(t, s, "walrus")[0].Passage; !strings.HasPrefix(got, "| Name | Size |\n|---|---|\n| ") || strings.Count(got, "Name") != 1 {
		t.Errorf("table %q", got)
	}
}

func TestOutlineDropsTheDeepestFirst(t *testing.T) {
	doc := convert(t, "/", settings)
	for limit, want := range map[int]string{100: "top memory buffers swap Limits disk sync trim", 5: "top memory disk", 2: "top memory"} {
		var got []string
		for _, section := range Outline(doc, limit) {
			got = append(got, section.Fragment)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("limit %d: %q", limit, got)
		}
	}
}

func TestLeadIsTheFirstProse(t *testing.T) {
	for body, want := range map[string]string{
		"Small, fast and free.\n\n# Bees\n\nPosted on 3 May 2026 by Ed\n\nBees swarm in May.": "Bees swarm in May.",
		"# hive(1)\n\n## NAME\n\nhive - keep bees":                                            "hive - keep bees",
		"# Bees\n\n- [Swarms](/a)\n\n```\nThis is only some code.\n```":                       "",
	} {
		if got := NewContent(parse("", body)).lead; got != want {
			t.Errorf("%q has the lead %q", body, got)
		}
	}
}

func TestNavigationHasGroupsAndOrder(t *testing.T) {
	s := open(t, "")
	content := NewContent(convert(t, "/", `<h1>Manual</h1><p>This manual, which you can also <a href="/print">print</a>, tells how to keep bees on a roof.</p><h2>Start</h2>
		<ul><li><a href="/why">Why</a> bees<li><a href="/care">Care</a><ul><li><a href="/feed">Feed</a><li><a href="https://other.example/x">Shop</a></ul></ul>`))
	content.Links = []string{"/menu"}
	if err := s.Put(Page{Path: "/"}, content); err != nil {
		t.Fatal(err)
	}
	want := []Link{{"/why", true, "Start"}, {"/care", true, "Care"}, {"/feed", true, "Care"}, {Path: "/menu"}}
	if got := s.Navigation("/"); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
