package search

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"

	"example.org/agentready/internal/markdown"
)

const (
	// maxHeadingBytes cuts headings that are really paragraphs.
	maxHeadingBytes = 200
	// maxAnchorBytes is room for a long heading in percent escapes.
	maxAnchorBytes = 1000
)

// Definitions rank below the six levels of headings. One without an anchor may
// be a mere line in bold, so it does not end one that has an anchor.
const anchoredDefinition, plainDefinition = 7, 8

// asides are the headings of boxes that interrupt a section and do not start one.
var asides = wordSet(`note tip hint info important warning caution danger attention
	hinweis anmerkung tipp wichtig warnung achtung remarque astuce avertissement nota sugerencia aviso importante
	примечание 注意 注記 警告`)

// A section is what a heading or a defined term opens.
type section struct {
	// names are the heading, or the terms that share the definition.
	names   []string
	anchors []string
	rank    int
	parent  *section
	// start and end are offsets in the document's body.
	start, end int
	// container is the list item, quotation or document with which the section ends at the latest.
	container ast.Node
	// link is where a heading leads that is wholly a link.
	link string
}

func (s *section) isDefinition() bool { return s != nil && s.rank >= anchoredDefinition }

func (s *section) anchor() string {
	if s == nil || len(s.anchors) == 0 {
		return ""
	}
	return s.anchors[0]
}

// anchored returns the nearest section with an anchor, from s outwards, or nil.
func (s *section) anchored() *section {
	for s != nil && s.anchor() == "" {
		s = s.parent
	}
	return s
}

// under returns where the nearest heading leads that is wholly a link, from s outwards, or "".
func (s *section) under() string {
	for ; s != nil; s = s.parent {
		if s.link != "" {
			return s.link
		}
	}
	return ""
}

// TextDirective joins a fragment to the name of a place in its section that has no anchor.
// A browser goes to that text, or else to the section (URL Fragment Text Directives, section 3.3).
const TextDirective = ":~:text="

// fragments returns what leads to each section: its anchor, or that of the
// section around it and, if that one is long, its own name.
func fragments(sections []*section, bodyBytes int) map[*section]string {
	const longSection = 6000 // bytes, or about 1,500 tokens
	bySection, taken := make(map[*section]string, len(sections)), make(map[string]bool)
	for _, s := range sections {
		around, size := s.anchored(), bodyBytes
		if around != nil {
			size = around.end - around.start
		}
		named := around.anchor() + TextDirective + s.names[0]
		switch {
		case around == s:
			bySection[s] = s.anchor()
		case size > longSection && !taken[named] && s.rank > 1 && s.names[0] != "":
			bySection[s], taken[named] = named, true
		default:
			bySection[s] = bySection[s.parent]
		}
	}
	return bySection
}

// readSections returns a document's sections in order. It visits each block with
// the innermost section that holds it, or nil, and whether the block opens that.
func readSections(doc *markdown.Document, visit func(b *block, in *section, opens bool)) (sections []*section) {
	source := doc.Body[:min(len(doc.Body), maxIndexedBytes)]
	headings, terms := headingMatcher{rest: doc.Headings}, newTermMatcher(doc.Terms)
	var open *section
	eachBlock(source, func(b *block) {
		next := headings.section(b)
		if next == nil {
			next = terms.section(b)
		}
		for open != nil && (!contains(open.container, b.node) || next != nil && next.container == open.container && next.rank <= open.rank) {
			open.end, open = b.start(), open.parent
		}
		if next != nil {
			next.parent, next.start, next.end = open, b.start(), len(doc.Body)
			next.anchors = slices.DeleteFunc(next.anchors, func(anchor string) bool {
				return anchor == "" || len(anchor) > maxAnchorBytes || strings.ContainsFunc(anchor, unicode.IsControl)
			})
			open, sections = next, append(sections, next)
		}
		visit(b, open, next != nil)
	})
	return sections
}

func contains(container, n ast.Node) bool {
	for n != nil && n != container {
		n = n.Parent()
	}
	return n != nil
}

// lookahead keeps the work of pairing Markdown's blocks with the converter's lists linear when nothing matches.
const lookahead = 64

// A headingMatcher pairs the headings found in Markdown with the converter's,
// which carry the anchors. Either list may have some that the other lacks.
type headingMatcher struct{ rest []markdown.Heading }

func (m *headingMatcher) section(b *block) *section {
	heading, ok := b.node.(*ast.Heading)
	if !ok {
		return nil
	}
	s := &section{names: []string{shorten(b.plain, maxHeadingBytes)}, rank: heading.Level, container: heading.Parent()}
	want := lettersOf(b.plain)
	for i, h := range m.rest[:min(len(m.rest), lookahead)] {
		if lettersOf(h.Text) == want {
			m.rest, s.anchors = m.rest[i+1:], []string{h.Anchor}
			break
		}
	}
	if heading.Level == 1 { // the page's own, or the site's
		return s
	}
	if asides[strings.ToLower(want)] {
		return nil
	}
	if len(b.links) > 0 && b.linked >= len(b.plain) {
		s.link = b.links[0].address
	}
	return s
}

func lettersOf(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}

// A termMatcher finds the converter's terms in Markdown. Their text is without spaces, and empty once found.
type termMatcher struct {
	terms []markdown.Term
	next  int
}

func newTermMatcher(terms []markdown.Term) *termMatcher {
	m := &termMatcher{terms: slices.Clone(terms)}
	for i := range m.terms {
		m.terms[i].Text = withoutSpaces(m.terms[i].Text)
	}
	return m
}

func withoutSpaces(s string) string { return strings.Join(strings.Fields(s), "") }

// take returns the term that a line starts with. It looks back too, in case a line of prose was taken for a later term.
func (m *termMatcher) take(line string, isItem bool) (term markdown.Term, found bool) {
	line = withoutSpaces(shorten(line, 4*maxHeadingBytes))
	for step := range 2 * lookahead {
		i := m.next + step
		if step >= lookahead {
			i = m.next + lookahead - 1 - step
		}
		if i < 0 || i >= len(m.terms) {
			continue
		}
		// Only the terms of a list come without an anchor.
		if t := &m.terms[i]; t.Text != "" && (isItem || t.Anchor != "") && strings.HasPrefix(line, t.Text) {
			term, t.Text, m.next = *t, "", i+1
			return term, true
		}
	}
	return term, false
}

func (m *termMatcher) section(b *block) *section {
	first := b.node.FirstChild()
	if first != nil && first.Kind() == ast.KindLink {
		first = first.FirstChild()
	}
	if !b.isProse() || first == nil || first.Kind() != ast.KindEmphasis && first.Kind() != ast.KindCodeSpan {
		return nil
	}
	s := &section{rank: plainDefinition, container: b.node.Parent()}
	for line := range strings.Lines(b.lines) {
		term, found := m.take(line, b.item() != nil)
		if !found && (len(s.names) > 0 || !looksDefined(b)) {
			break
		}
		if term.Anchor != "" {
			s.anchors, s.rank = append(s.anchors, term.Anchor), anchoredDefinition
		}
		s.names = append(s.names, nameOf(line))
	}
	if len(s.names) == 0 || asides[strings.ToLower(lettersOf(s.names[0]))] {
		return nil
	}
	return s
}

// looksDefined reports whether a block's first line is all code or all bold, as
// is a signature or the question of a collapsed answer, or is an item like "`name`: what it does".
func looksDefined(b *block) bool {
	first := b.node.FirstChild()
	emphasis, _ := first.(*ast.Emphasis)
	if first.Kind() != ast.KindCodeSpan && (emphasis == nil || emphasis.Level != 2) {
		return false
	}
	next, isText := first.NextSibling().(*ast.Text)
	if first.NextSibling() == nil || isText && next.Segment.IsEmpty() && next.HardLineBreak() {
		return !strings.HasSuffix(b.plain, ":") // which only labels what follows
	}
	return isText && emphasis == nil && b.item() != nil && strings.IndexAny(strings.TrimSpace(string(next.Segment.Value(b.source))), ":-–—(") == 0
}

// nameOf returns a term without its arguments, or a definition on the same line.
func nameOf(line string) string {
	line = strings.Join(strings.Fields(strings.ToValidUTF8(shorten(line, maxHeadingBytes), "")), " ")
	for _, end := range []string{"(", ": ", " - ", " – ", " — "} {
		if i := strings.Index(line, end); i > 0 {
			line = line[:i]
		}
	}
	return strings.TrimSpace(line)
}

// Section is the extent of a section, with those under it, or of a definition.
type Section struct {
	// Heading is plain text: the heading, or the defined term.
	Heading string
	// Fragment is what FindSection finds it by: its anchor or, without one, its heading.
	Fragment string
	// Depth is how many sections it lies in.
	Depth int
	// Start and End are offsets in the document's Body, at the starts of lines.
	Start, End int
}

func (s *section) export() Section {
	out := Section{Heading: s.names[0], Fragment: s.anchor(), Start: s.start, End: s.end}
	if out.Fragment == "" {
		out.Fragment = out.Heading
	}
	for above := s.parent; above != nil; above = above.parent {
		out.Depth++
	}
	return out
}

// Markdown returns the section's text, without the indentation of the lists that it lies in.
func (s Section) Markdown(doc *markdown.Document) string {
	text := string(doc.Body[s.Start:s.End])
	indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
	return strings.TrimSpace(strings.ReplaceAll("\n"+text, "\n"+indent, "\n")) + "\n"
}

// FindSection returns the section or definition that an unescaped fragment
// names: by its anchor or else as a model may guess, by its heading, its term or another spelling of its anchor.
func FindSection(doc *markdown.Document, fragment string) (Section, bool) {
	sections := readSections(doc, func(*block, *section, bool) {})
	fragment, name, _ := strings.Cut(fragment, TextDirective)
	if name != "" {
		for _, s := range sections {
			if s.anchor() == "" && s.names[0] == name && s.anchored().anchor() == fragment {
				return s.export(), true
			}
		}
	}
	letters := lettersOf(fragment)
	isAlike := func(name string) bool { return letters != "" && strings.EqualFold(lettersOf(name), letters) }
	for _, names := range []func(*section) bool{
		func(s *section) bool { return slices.Contains(s.anchors, fragment) },
		func(s *section) bool { return slices.Contains(s.names, fragment) },
		func(s *section) bool {
			return slices.ContainsFunc(s.names, func(name string) bool {
				return s.isDefinition() && strings.HasSuffix(name, " "+fragment) || isAlike(name)
			})
		},
		func(s *section) bool { return slices.ContainsFunc(s.anchors, isAlike) },
	} {
		if i := slices.IndexFunc(sections, names); i >= 0 {
			return sections[i].export(), true
		}
	}
	return Section{}, false
}

// Outline returns at most limit of a document's headings and anchored
// definitions, in order. It leaves out the deepest levels first.
func Outline(doc *markdown.Document, limit int) []Section {
	var outline []Section
	deepest := 0
	for _, s := range readSections(doc, func(*block, *section, bool) {}) {
		if s.rank != plainDefinition {
			outline = append(outline, s.export())
			deepest = max(deepest, outline[len(outline)-1].Depth)
		}
	}
	for ; len(outline) > limit && deepest > 0; deepest-- {
		shallower := slices.DeleteFunc(slices.Clone(outline), func(s Section) bool { return s.Depth >= deepest })
		if len(shallower) <= 1 { // the title alone is no outline
			break
		}
		outline = shallower
	}
	return outline[:min(len(outline), limit)]
}
