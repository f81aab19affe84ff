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
	maxLabels, maxLabel = 12, 40
)

// Site is what heads the files. Name and Summary are single lines of text; Guide is Markdown.
type Site struct {
	Origin, Name, Summary, Guide string
}

// Page is a page to list. URL is the escaped address to link to.
type Page struct {
	Path, URL, Title, Description string
}

// Files returns the top file, and any further files that it leads to, by path.
// Together they list every page.
func Files(site Site, pages []Page) map[string]string {
	head := fmt.Sprintf("# %s\n\n> %s\n\n%s", prose.Block(site.Name), prose.Block(site.Summary), site.Guide)
	sections := sectionsOf(entriesOf(site, pages))
	if len(head)+size(sections...) <= maxFile {
		return map[string]string{urlpath.LLMsText: render(head, sections)}
	}
	overview := overviewOf(sections)
	w := writer{site: site, files: map[string]string{}, labels: maxLabels}
	parts := w.writeParts(sections, "page")
	if len(head)+size(parts) > maxFile {
		// Readers follow one level of files, so descriptions go before a second level comes.
		w.files, w.labels = map[string]string{}, 2
		for _, s := range sections {
			for i := range s.entries {
				s.entries[i].notes = ""
			}
		}
		parts = w.writeParts(sections, "page")
	}
	for len(parts.entries) > 1 && len(head)+size(parts) > maxFile {
		parts = w.writeParts([]section{parts}, "list")
	}
	for len(overview.entries) > 0 && len(head)+size(overview, parts) > maxFile {
		overview.entries = overview.entries[:len(overview.entries)-1]
	}
	w.files[urlpath.LLMsText] = render(head, []section{overview, parts})
	return w.files
}

// overviewOf picks the pages nearest the top, those that open a section first.
func overviewOf(sections []section) section {
	var entries []entry
	for _, s := range sections {
		entries = append(entries, s.entries[:min(len(s.entries), maxOverview)]...)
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

// writeParts spreads sections over further files and returns a section that links to them.
func (w *writer) writeParts(sections []section, unit string) section {
	head := fmt.Sprintf("# %s\n\n> Part of the table of contents that starts at %s%s\n", prose.Block(w.site.Name), w.site.Origin, urlpath.LLMsText)
	links := section{heading: "All pages"}
	for _, part := range pack(sections, maxFile-len(head)) {
		number := len(w.files) + 1
		path := fmt.Sprintf("%s%d.txt", urlpath.LLMsFolder, number)
		w.files[path] = render(head, part)
		links.entries = append(links.entries, entry{title: fmt.Sprint("Part ", number), url: w.site.Origin + path, notes: w.describe(part, unit)})
	}
	return links
}

// describe says what a file holds by its headings or, within one section, its first and last title.
func (w *writer) describe(part []section, unit string) string {
	count := 0
	labels := make([]string, len(part))
	for i, s := range part {
		count += len(s.entries)
		labels[i] = prose.Line(s.heading, maxLabel)
	}
	switch {
	case count == 1:
		return fmt.Sprintf("1 %s under %s", unit, labels[0])
	case len(part) == 1:
		first, last := part[0].entries[0], part[0].entries[count-1]
		labels[0] += fmt.Sprintf(", from %s to %s", prose.Line(first.title, maxLabel), prose.Line(last.title, maxLabel))
	case len(labels) > w.labels:
		labels = slices.Replace(labels, w.labels-1, len(labels)-1, "…")
	}
	return fmt.Sprintf("%d %ss under %s", count, unit, strings.Join(labels, "; "))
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
			*file = append(*file, section{heading: s.heading, entries: s.entries[:n]})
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
