package llms

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown/internal/prose"
)

const (
	// Lists of contents are looked for on up to maxNear pages within maxClicks of
	// the top page, and on as many folders' own pages.
	maxNear, maxClicks = 300, 2
	// minGroup is the fewest pages that earn a heading from a list of contents.
	minGroup = 2
)

// A contents is what one page's lists hold of one section.
type contents struct {
	of *entry
	// clicks is how far the page is from the top, or -1 for the section's own page.
	clicks int
	lines  []line
}

type line struct {
	*entry
	group string
}

// A navigation is the order that a site's own links give its pages.
type navigation struct {
	byKey map[string]*entry
	// sectionOf and place are a page's section, and its place among the links of the top page and the folders' own.
	sectionOf, place map[*entry]int
	contents         map[int][]*contents // by section
	read             map[*entry]bool
}

// arrange puts sections and their pages in the order of the site's navigation,
// and divides long sections as its lists of contents do.
func arrange(sections []section) []section {
	n := navigation{byKey: map[string]*entry{}, sectionOf: map[*entry]int{}, place: map[*entry]int{}, contents: map[int][]*contents{}, read: map[*entry]bool{}}
	var top *entry
	var openers []*entry
	for number, s := range sections {
		for i := range s.entries {
			e := &s.entries[i]
			if e.optional || e.links == nil {
				continue
			}
			n.byKey[urlpath.Key(e.path)], n.sectionOf[e] = e, number
			if top == nil || len(e.segments) < len(top.segments) {
				top = e
			}
			if e.opensSection && len(openers) < maxNear {
				openers = append(openers, e)
			}
		}
	}
	if top == nil {
		return sections
	}
	near := n.readLinks(top, 0, true)
	for i, e := range near {
		e.prominence = i + 1
	}
	for _, e := range openers {
		near = append(near, n.readLinks(e, 1, true)...)
	}
	for clicks := 1; clicks <= maxClicks; clicks++ {
		var next []*entry
		for _, e := range near {
			if len(n.read) <= len(openers)+maxNear {
				next = append(next, n.readLinks(e, clicks, false)...)
			}
		}
		near = next
	}

	var arranged []section
	for _, number := range n.order(sections) {
		arranged = append(arranged, n.divide(sections[number], n.contents[number], top)...)
	}
	return arranged
}

// indexTitle is that of a page which lists others by their words or their links, not as a reader would take them.
var indexTitle = regexp.MustCompile(`(?i)\bindex\b|cross.?ref`)

// readLinks notes a page's lists, once, and returns the pages that it links to.
func (n *navigation) readLinks(page *entry, clicks int, setsOrder bool) (linked []*entry) {
	if n.read[page] {
		return nil
	}
	n.read[page] = true
	lists, seen := map[int]*contents{}, map[*entry]bool{page: true}
	for _, link := range page.links() {
		to := n.byKey[urlpath.Key(link.Path)]
		if to == nil || seen[to] {
			continue
		}
		if seen[to], linked = true, append(linked, to); setsOrder && n.place[to] == 0 {
			n.place[to] = len(n.place) + 1
		}
		if !link.InList || !setsOrder && indexTitle.MatchString(page.title) {
			continue
		}
		number := n.sectionOf[to]
		if lists[number] == nil {
			lists[number] = &contents{of: page, clicks: clicks}
			if page.opensSection && n.sectionOf[page] == number {
				lists[number].clicks = -1
			}
			n.contents[number] = append(n.contents[number], lists[number])
		}
		group := strings.Trim(prose.Line(link.Group, maxTitle), ": ▶►▸▼▾")                  // of a list that folds
		if utf8.RuneCountInString(group) < 2 || strings.EqualFold(group, optionalHeading) { // a letter of the alphabet
			group = ""
		}
		lists[number].lines = append(lists[number].lines, line{to, group})
	}
	return linked
}

// placeOf is after every linked page for one that is not linked.
func (n *navigation) placeOf(e *entry) int { return cmp.Or(n.place[e], len(n.place)+1) }

// order returns the sections' numbers, with each top folder where it is first linked.
func (n *navigation) order(sections []section) []int {
	numbers, first := make([]int, len(sections)), map[string]int{}
	for number, s := range sections {
		numbers[number] = number
		for i := range s.entries {
			if place := n.placeOf(&s.entries[i]); first[s.area] == 0 || place < first[s.area] {
				first[s.area] = place
			}
		}
	}
	first[""] = 0
	rest := numbers
	if last := len(sections) - 1; sections[last].entries[0].optional {
		rest = numbers[:last]
	}
	slices.SortStableFunc(rest, func(a, b int) int { return cmp.Compare(first[sections[a].area], first[sections[b].area]) })
	return numbers
}

// isAlphabetical reports whether a list is in order of title and has no groups, so that it tells nothing.
func (c *contents) isAlphabetical() bool {
	ascending := 0
	for i := 1; i < len(c.lines); i++ {
		if c.lines[i].group != c.lines[0].group {
			return false
		}
		if strings.ToLower(c.lines[i-1].title) <= strings.ToLower(c.lines[i].title) {
			ascending++
		}
	}
	return c.clicks > 0 && ascending*10 >= len(c.lines)*8
}

// divide takes a section's pages from its nearest and longest lists first. The rest follow in the order of the navigation.
func (n *navigation) divide(s section, lists []*contents, top *entry) []section {
	lists = slices.DeleteFunc(lists, (*contents).isAlphabetical)
	slices.SortStableFunc(lists, func(a, b *contents) int {
		return cmp.Or(cmp.Compare(a.clicks, b.clicks), cmp.Compare(len(b.lines), len(a.lines)))
	})
	parts, partOf, placed := []section{{heading: s.heading, area: s.area}}, map[string]int{s.heading: 0}, map[*entry]bool{}
	add := func(e *entry, division string) {
		heading := division
		if heading == "" || len(s.entries) <= maxUndivided {
			heading = s.heading
		} else if s.area != "" {
			heading = prose.Line(s.heading, maxLabel) + ": " + heading
		}
		if _, ok := partOf[heading]; !ok {
			partOf[heading], parts = len(parts), append(parts, section{heading: heading, division: division, area: s.area})
		}
		part := &parts[partOf[heading]]
		part.entries, placed[e] = append(part.entries, *e), true
	}
	if first := &s.entries[0]; first.opensSection || first == top {
		add(first, "")
	}
	for _, list := range lists {
		lines := slices.DeleteFunc(list.lines, func(l line) bool { return placed[l.entry] })
		// A few links on a page further in are its "see also".
		if len(lines) < minSection || list.clicks > 0 && len(lines) < min(len(s.entries), maxUndivided)/3 {
			continue
		}
		sizes := map[string]int{}
		for _, l := range lines {
			sizes[l.group]++
		}
		for _, l := range lines {
			switch {
			case l.group != "" && sizes[l.group] >= minGroup:
				add(l.entry, l.group)
			case list.clicks > 0:
				add(l.entry, list.of.title)
			default:
				add(l.entry, "")
			}
		}
	}

	var rest []*entry
	for i := range s.entries {
		if !placed[&s.entries[i]] {
			rest = append(rest, &s.entries[i])
		}
	}
	slices.SortStableFunc(rest, func(a, b *entry) int { return cmp.Compare(n.placeOf(a), n.placeOf(b)) })
	divided := len(parts) > 1
	for _, e := range rest {
		if divided && (e.prominence == 0 || s.area != "") {
			add(e, "More pages")
		} else {
			add(e, "")
		}
	}
	return slices.DeleteFunc(parts, func(part section) bool { return len(part.entries) == 0 })
}
