package llms

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/agentready/wellknown/internal/prose"
)

const (
	// minSection is the fewest pages that earn a folder its own heading.
	minSection = 3
	// maxUndivided is the most pages under one heading before its subfolders get theirs.
	maxUndivided = 30
	// maxSectionDepth is where folders stop being told apart.
	maxSectionDepth = 6
)

// optionalHeading has its meaning from llmstxt.org: what a reader short of room may skip.
const optionalHeading = "Optional"

// An entry is one line of a file: a page or a further file.
type entry struct {
	title, url, notes string
	path              string
	links             func() []Link
	// prominence is the page's place among the top page's links, from 1, or 0.
	prominence int
	// segments is a page's path, without a final "index.html".
	segments []string
	// opensSection marks the page of a folder that has a heading.
	opensSection bool
	// namesake marks one of many pages with one title, such as those of an archive.
	namesake bool
	// optional marks a page that only lists others.
	optional bool
}

type section struct {
	heading string
	// division is the end of the heading, if a list of contents divides a folder.
	division string
	// area is the top folder that the section lies in.
	area    string
	entries []entry
}

func segmentsOf(path string) []string {
	path, _, _ = strings.Cut(path, "?")
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if n := len(segments); n > 0 && slices.Contains([]string{"index.html", "index.htm", "index.php"}, segments[n-1]) {
		return segments[:n-1]
	}
	return segments
}

// sectionsOf lays pages out as the tree of their URLs, in the site's own order.
func sectionsOf(entries []entry) []section {
	slices.SortStableFunc(entries, func(a, b entry) int { return slices.CompareFunc(a.segments, b.segments, compareNaturally) })
	var main []entry
	optional := section{heading: optionalHeading}
	for _, e := range entries {
		if label, ok := archiveLabel(e.segments); ok {
			e.title, e.optional = e.title+label, true
			optional.entries = append(optional.entries, e)
		} else {
			main = append(main, e)
		}
	}
	top := sharedDepth(main)
	sections := appendFolder(nil, main, top, top)
	if len(optional.entries) > 0 {
		sections = append(sections, optional)
	}
	return arrange(sections)
}

// sharedDepth returns how many folders deep all of some sorted pages lie together.
func sharedDepth(entries []entry) (depth int) {
	if len(entries) < minSection {
		return 0
	}
	first, last := entries[0].segments, entries[len(entries)-1].segments
	for depth < min(len(first), len(last)) && first[depth] == last[depth] {
		depth++
	}
	return depth
}

var (
	archivePath = regexp.MustCompile(`(?i)(?:^|/)(?:(tag|category|author)s?|categories)/[^/]+$|(?:^|/)(page/\d+)$`)
	year        = regexp.MustCompile(`^(19|20)\d\d$`)
)

// archiveLabel reports whether a path is that of a list of posts, such as
// /tags/bees or /blog/page/2, and returns what to add to its bare title.
func archiveLabel(segments []string) (label string, ok bool) {
	match := archivePath.FindStringSubmatch(strings.Join(segments, "/"))
	if match == nil {
		return "", false
	}
	return " (" + strings.ToLower(cmp.Or(match[1], strings.ReplaceAll(match[2], "/", " "), "category")) + ")", true
}

// compareNaturally puts "part-2" before "part-10".
func compareNaturally(a, b string) int {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	x, y := digits(a[common:]), digits(b[common:])
	if inNumber := common > 0 && digits(a[common-1:common]) > 0; inNumber || x > 0 && y > 0 {
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
	}
	return cmp.Compare(a, b)
}

// appendFolder adds the sections of sorted pages that share their first depth segments. All pages share the first top.
func appendFolder(sections []section, entries []entry, top, depth int) []section {
	if len(entries) == 0 {
		return sections
	}
	own := section{heading: "Pages"}
	if depth > top {
		entries[0].opensSection = len(entries[0].segments) == depth
		own = section{heading: folderHeading(entries[0], top, depth), area: entries[0].segments[top]}
	}
	divide := depth == top || depth-top < maxSectionDepth && len(entries) > maxUndivided
	var subfolders [][]entry
	for len(entries) > 0 {
		n := 1
		for len(entries[0].segments) > depth && n < len(entries) && entries[n].segments[depth] == entries[0].segments[depth] {
			n++
		}
		isYear := len(entries[0].segments) > depth+1 && year.MatchString(entries[0].segments[depth]) // posts, however few
		if divide && (n >= minSection || isYear) {
			subfolders = append(subfolders, entries[:n])
		} else {
			own.entries = append(own.entries, entries[:n]...)
		}
		entries = entries[n:]
	}
	if len(own.entries) > 0 {
		putInReadingOrder(own.entries, depth)
		sections = append(sections, own)
	}
	for _, subfolder := range subfolders {
		sections = appendFolder(sections, subfolder, top, depth+1)
	}
	return sections
}

var chapterNumber = regexp.MustCompile(`^\d+(\.\d+)*[.)] `)

// putInReadingOrder rearranges a section that is in order of path: its own
// page, any numbered chapters by their numbers, the rest, and then the namesakes.
func putInReadingOrder(entries []entry, depth int) {
	const opening, chapter, other, namesake = 0, 1, 2, 3
	chapters := map[string]bool{}
	for _, e := range entries {
		if chapterNumber.MatchString(e.title) {
			chapters[e.url] = true
		}
	}
	place := func(e entry) int {
		switch {
		case len(e.segments) == depth:
			return opening
		case e.namesake:
			return namesake
		case len(chapters) > len(entries)/2 && len(e.segments) == depth+1 && chapters[e.url]:
			return chapter
		}
		return other
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		x, y := place(a), place(b)
		if x == chapter && y == chapter {
			return compareNaturally(a.title, b.title)
		}
		return cmp.Compare(x, y)
	})
}

// folderHeading names a folder after its own page or, without one, after its path.
func folderHeading(first entry, top, depth int) string {
	if first.opensSection {
		return first.title
	}
	names := make([]string, depth-top)
	for i, segment := range first.segments[top:depth] {
		name := strings.NewReplacer("-", " ", "_", " ").Replace(readable(segment))
		initial, size := utf8.DecodeRuneInString(name)
		names[i] = string(unicode.ToUpper(initial)) + name[size:]
	}
	return cmp.Or(prose.Line(strings.Join(names, " / "), maxTitle), "Pages")
}

func readable(path string) string {
	if unescaped, err := url.PathUnescape(path); err == nil {
		return unescaped
	}
	return path
}
