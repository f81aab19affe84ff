package llms

import (
	"cmp"
	"slices"
	"strings"

	"example.org/agentready/internal/title"
	"example.org/agentready/wellknown/internal/prose"
)

// Lengths in characters, beyond which a line is no longer a table of contents.
const (
	maxTitle = 100
	maxNotes = 160
	// maxRawTitle leaves room for the site's name, which is cut off before the title is shortened.
	maxRawTitle = 400
)

// maxSharedNotes is how many pages may share a description before it counts as the site's default.
const maxSharedNotes = 2

// maxSharedTitle is how many pages of a folder may share a title before it counts as saying nothing.
const maxSharedTitle = 2

// entriesOf keeps of each title and description what sets its page apart.
func entriesOf(site Site, pages []Page) []entry {
	entries := make([]entry, len(pages))
	uses := map[string]int{}
	for i, page := range pages {
		entries[i] = entry{
			title: prose.Line(page.Title, maxRawTitle), notes: prose.Line(page.Description, maxNotes),
			url: page.URL, path: page.Path, links: page.Links, segments: segmentsOf(page.Path),
		}
		uses[entries[i].notes]++
	}
	// Twice from the end, for "Page | Docs | Example".
	for _, cut := range []func(string) (string, string){title.CutLast, title.CutLast, title.CutFirst} {
		stripSiteName(entries, site.Name, cut)
	}
	summary := prose.Line(site.Summary, maxNotes)
	// Only the home page may bear the site's name. Where / leads elsewhere, that is the first that does.
	home := slices.IndexFunc(entries, func(e entry) bool { return len(e.segments) == 0 })
	if home < 0 {
		home = slices.IndexFunc(entries, func(e entry) bool { return e.title == site.Name })
	}
	for i := range entries {
		e := &entries[i]
		if e.title == "" || e.title == site.Name && i != home && len(e.segments) > 0 {
			e.title = readable(pages[i].Path)
		}
		e.title = cmp.Or(prose.Line(e.title, maxTitle), "/")
		if uses[e.notes] > maxSharedNotes || e.notes == summary || e.notes == e.title {
			e.notes = ""
		}
		// A manual page's summary starts with its name.
		if name, rest, ok := strings.Cut(e.notes, " - "); ok && strings.HasPrefix(e.title, name) {
			e.notes = rest
		}
	}
	tellNamesakesApart(entries)
	return entries
}

// tellNamesakesApart adds the end of its path to a title that many pages of one folder have.
func tellNamesakesApart(entries []entry) {
	type key struct{ folder, title string }
	sharers := map[key][]*entry{}
	for i := range entries {
		if e := &entries[i]; len(e.segments) > 0 {
			k := key{strings.Join(e.segments[:len(e.segments)-1], "/"), e.title}
			sharers[k] = append(sharers[k], e)
		}
	}
	for _, group := range sharers {
		if len(group) <= maxSharedTitle {
			continue
		}
		for _, e := range group {
			name := strings.TrimSuffix(readable(e.segments[len(e.segments)-1]), ".html")
			e.title, e.namesake = prose.Line(e.title+" ("+name+")", maxTitle), true
		}
	}
}

// stripSiteName removes the part that cut finds when it is the site's name, or is on most pages.
func stripSiteName(entries []entry, name string, cut func(string) (own, affix string)) {
	uses := map[string]int{}
	for _, e := range entries {
		_, affix := cut(e.title)
		uses[affix]++
	}
	for i, e := range entries {
		own, affix := cut(e.title)
		if affix != "" && (strings.EqualFold(affix, name) || uses[affix] > max(1, len(entries)/2)) {
			entries[i].title = own
		}
	}
}
