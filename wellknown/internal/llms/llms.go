// Package llms writes a site's table of contents as llms.txt (llmstxt.org).
package llms

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown/internal/prose"
)

const (
	// maxFile keeps every file under the 50,000 characters that agents read whole.
	// It counts bytes, which are never fewer.
	maxFile = 49_000
	// The top file shows between these numbers of pages when it cannot show all.
	minOverview, maxOverview = 10, 60
	// A link to a further file names up to maxLabels of its headings, each in maxLabel characters.
	maxLabels, maxLabel = 40, 40
)

// Site is what heads the files. Name and Summary are single lines of text; Guide is Markdown.
type Site struct {
	Origin, Name, Summary, Guide string
	// Folder is the one to list, with a slash at each end. It is "/" for the whole site.
	Folder string
}

// Page is a page to list. URL is the escaped address to link to.
type Page struct {
	Path, URL, Title, Description, Language string
	// Links may be nil. It is called for a few hundred pages at most.
	Links func() []Link
}

// Link is a page's link. InList marks an entry in a list of contents, and Group is what that stands under.
type Link struct {
	Path   string
	InList bool
	Group  string
}

// Files returns the top file, and any further files that it leads to, by path.
// Together they list every page.
func Files(site Site, pages []Page) map[string]string {
	head := fmt.Sprintf("# %s\n\n> %s\n\n%s", prose.Block(site.Name), prose.Block(site.Summary), site.Guide)
	w := writer{site: site, files: map[string]string{}}
	own, editions := splitEditions(pages)
	others := section{heading: "Other languages and versions"}
	for _, e := range editions {
		text := w.write(w.partHead(": "+e.name()), e.pages, section{})
		others.entries = append(others.entries, entry{title: e.name(), url: w.add(text), notes: count(len(e.pages), "page")})
	}
	for size(others) > maxFile/4 {
		w.labels = 2
		others.entries = w.writeParts([]section{others}, "list").entries
	}
	top := w.write(head, own, others)
	w.files[site.top()] = top
	return w.files
}

func (s Site) top() string { return strings.TrimSuffix(s.Folder, "/") + urlpath.LLMsText }

// write returns a file that lists pages, or leads to further files that do, and ends with last.
func (w *writer) write(head string, pages []Page, last section) string {
	sections, room := sectionsOf(entriesOf(w.site, pages)), maxFile-len(head)-size(last)
	if size(sections...) <= room {
		at := len(sections)
		if at > 0 && sections[at-1].heading == optionalHeading {
			at--
		}
		return render(head, slices.Insert(sections, at, last))
	}
	overview, before := overviewOf(sections), len(w.files)
	w.labels = maxLabels
	parts := w.writeParts(sections, "page")
	if size(parts) > room {
		// Readers follow one level of files, so descriptions go before a second level comes.
		for w.labels = 2; len(w.files) > before; {
			delete(w.files, w.path(len(w.files)))
		}
		for _, s := range sections {
			for i := range s.entries {
				s.entries[i].notes = ""
			}
		}
		parts = w.writeParts(sections, "page")
	}
	for len(parts.entries) > 1 && size(parts) > room {
		parts = w.writeParts([]section{parts}, "list")
	}
	for len(overview.entries) > 0 && size(overview, parts) > room {
		overview.entries = overview.entries[:len(overview.entries)-1]
	}
	return render(head, []section{overview, parts, last})
}

// overviewOf picks the first page and those that it links to or, where links are
// not known, the pages nearest the top, those that open a section first.
func overviewOf(sections []section) section {
	var entries, linked []entry
	for _, s := range sections {
		entries = append(entries, s.entries[:min(len(s.entries), maxOverview)]...)
		for _, e := range s.entries {
			if e.prominence > 0 {
				linked = append(linked, e)
			}
		}
	}
	if len(linked) >= minSection {
		if entries[0].prominence == 0 {
			linked = append(linked, entries[0])
		}
		slices.SortFunc(linked, func(a, b entry) int { return cmp.Compare(a.prominence, b.prominence) })
		return section{heading: "Main pages", entries: linked[:min(len(linked), maxOverview)]}
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.optional })
	rank := func(e entry) int {
		if e.opensSection {
			return 2*len(e.segments) - 1
		}
		return 2 * len(e.segments)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(rank(a), rank(b)) })
	// Part of a level would be an arbitrary choice, so it is shown only to reach the minimum.
	n := min(len(entries), maxOverview)
	for n > minOverview && n < len(entries) && rank(entries[n-1]) == rank(entries[n]) {
		n--
	}
	return section{heading: "Main pages", entries: entries[:n]}
}

type writer struct {
	site   Site
	files  map[string]string
	labels int
}

func (w *writer) path(number int) string {
	return fmt.Sprintf("%s%s%d.txt", urlpath.LLMsFolder, strings.TrimPrefix(w.site.Folder, "/"), number)
}

// add keeps a further file and returns its address.
func (w *writer) add(text string) string {
	path := w.path(len(w.files) + 1)
	w.files[path] = text
	return prose.URL(w.site.Origin + path)
}

func (w *writer) partHead(subtitle string) string {
	return fmt.Sprintf("# %s\n\n> Part of the table of contents that starts at %s\n", prose.Block(w.site.Name+subtitle), prose.URL(w.site.Origin+w.site.top()))
}

// writeParts spreads sections over further files and returns a section that links to them.
func (w *writer) writeParts(sections []section, unit string) section {
	head, links := w.partHead(""), section{heading: "All pages"}
	for i, part := range pack(sections, maxFile-len(head)) {
		links.entries = append(links.entries, entry{title: fmt.Sprint("Part ", i+1), url: w.add(render(head, part)), notes: w.describe(part, unit)})
	}
	return links
}

func count(n int, unit string) string {
	if n != 1 {
		unit += "s"
	}
	return fmt.Sprint(n, " ", unit)
}

// describe says what a file holds by its headings or, within one section, its first and last title.
func (w *writer) describe(part []section, unit string) string {
	total := 0
	var labels []string
	for _, s := range part {
		total += len(s.entries)
		// A folder's divisions are named after it only once.
		label := s.heading
		if s.division != "" && len(labels) > 0 {
			label = s.division
		}
		labels = append(labels, prose.Line(label, maxLabel))
	}
	switch {
	case len(part) == 1 && total > 1:
		first, last := part[0].entries[0], part[0].entries[total-1]
		labels[0] += fmt.Sprintf(", from %s to %s", prose.Line(first.title, maxLabel), prose.Line(last.title, maxLabel))
	case len(labels) > w.labels:
		labels = slices.Replace(labels, w.labels-1, len(labels)-1, "…")
	}
	return count(total, unit) + " under " + strings.Join(labels, "; ")
}

// pack fills files in order. A top folder that does not fit in a file that is
// already half full starts a new one.
func pack(sections []section, room int) [][]section {
	areaSize := map[string]int{}
	for _, s := range sections {
		areaSize[s.area] += size(s)
	}
	var files [][]section
	left := 0
	for i, s := range sections {
		if i > 0 && s.area != sections[i-1].area && areaSize[s.area] > left && left < room/2 {
			left = 0
		}
		for len(s.entries) > 0 {
			used, n := len(s.headingLine()), 0
			for ; n < len(s.entries); n++ {
				next := used + len(s.entries[n].line())
				if next > left {
					break
				}
				used = next
			}
			if n == 0 {
				files, left = append(files, nil), room
				continue
			}
			file := &files[len(files)-1]
			*file = append(*file, section{heading: s.heading, division: s.division, entries: s.entries[:n]})
			s.entries, left = s.entries[n:], left-used
		}
	}
	return files
}

func (s section) headingLine() string { return "\n## " + prose.Block(s.heading) + "\n\n" }

func (e entry) line() string {
	line := "- [" + prose.Markdown(e.title) + "](" + e.url + ")"
	if e.notes != "" {
		line += ": " + prose.Markdown(e.notes)
	}
	return line + "\n"
}

func size(sections ...section) (total int) {
	for _, s := range sections {
		total += len(s.headingLine())
		for _, e := range s.entries {
			total += len(e.line())
		}
	}
	return total
}

func render(head string, sections []section) string {
	var out strings.Builder
	out.WriteString(head)
	for _, s := range sections {
		if len(s.entries) > 0 {
			out.WriteString(s.headingLine())
		}
		for _, e := range s.entries {
			out.WriteString(e.line())
		}
	}
	return out.String()
}
