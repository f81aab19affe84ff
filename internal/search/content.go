package search

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"

	"example.org/agentready/internal/markdown"
)

const (
	// maxIndexedBytes of a page's Markdown are searchable: about 400 printed pages.
	maxIndexedBytes = 2 << 20
	// maxPassages bounds a page that is all headings.
	maxPassages = 4000
	// passageBytes is a few paragraphs. Words that share so little text are
	// about one thing, and a snippet is cheap to find in it.
	passageBytes = 1200
	// maxPieceBytes of Markdown hold most examples of code whole.
	maxPieceBytes = 3000
	// leadBytes is a sentence or two.
	leadBytes = 240
)

// Content is a page's text, cut up for the index, and its links.
type Content struct {
	// Links are kept with the text and not searched. Each is a path, which the crawl may start with a mark of its own.
	Links []string

	digest   string
	passages []passage
	// lead is the first prose that says what the page is about.
	lead string
	// language is the one that the text seems to be in, or empty.
	language   string
	references []reference
	// teasers are the paths of the pages that passages introduce, by passage.
	teasers map[int]string
}

// A passage is a section or a definition, or a stretch of a long one.
type passage struct {
	anchor, heading string
	// above has the headings of the sections that it lies in.
	above string
	// names are what the passage is the place for: the heading or the terms that open it.
	names          []string
	text, markdown string
	// linked is how many bytes of text are the text of links.
	linked int
	// under is where the heading leads, or one above it, if it is wholly a link.
	under string
}

// navigation reports whether the passage mostly points to other pages, which
// then make better results than it does.
func (p passage) navigation() bool { return p.linked*2 > len(p.text) }

// NewContent cuts a document into passages.
func NewContent(doc *markdown.Document) Content {
	var c cutter
	var lead leadFinder
	references := newReferenceFinder(doc.Canonical)
	sections := readSections(doc, func(b *block, in *section, opens bool) {
		c.add(b, in, opens)
		lead.add(b, in, opens)
		references.add(b, in)
	})
	c.cut()
	anchors := fragments(sections, len(doc.Body))
	for i, in := range c.sections {
		c.passages[i].anchor = anchors[in]
	}

	hash := sha256.New()
	fmt.Fprintln(hash, doc.Title)
	for _, p := range c.passages {
		fmt.Fprintln(hash, p.anchor, p.heading, p.names, p.navigation(), p.text)
	}
	return Content{
		digest: hex.EncodeToString(hash.Sum(nil)[:16]), passages: c.passages,
		lead: lead.text, language: languageOf(c.passages), references: references.found,
	}
}

// Digest is equal for pages with the same title and text, wherever their links lead.
func (c Content) Digest() string { return c.digest }

// MarkTeasers notes the sections that introduce another page, as those of a
// blog's front page do. They give way to that page in results. pathOf is given
// the link of each heading that is one, and returns the page's path or "".
func (c *Content) MarkTeasers(pathOf func(link string) string) {
	teasers := make(map[int]string)
	for number, p := range c.passages {
		if p.under == "" {
			continue
		}
		if path := pathOf(p.under); path != "" {
			teasers[number] = path
		}
	}
	if len(teasers) > 0 { // most records then hold no map
		c.teasers = teasers
	}
}

type cutter struct {
	passages []passage
	sections []*section // by passage
	current  passage
	// section is the one that current is of.
	section *section
	// bare is set while current has only terms, which the next definition may be of too.
	bare bool
	// indents are those of the lists that have been opened in current, below the depth that it starts at.
	indents []string
	depth   int
}

func (c *cutter) add(b *block, in *section, opens bool) {
	// The parameters of a function belong to it. Anything else that is defined stands alone.
	for in.isDefinition() && in.rank == plainDefinition && in.parent.isDefinition() && in.parent.rank == anchoredDefinition {
		in, opens = in.parent, false
	}
	if in != c.section {
		if c.bare && opens && in.isDefinition() && in.anchor() == "" && c.section.anchor() == "" && len(c.current.text) < passageBytes/4 {
			c.section = in
		} else {
			c.start(in)
		}
	}
	if opens {
		c.current.names = append(c.current.names, in.names...)
	}
	for i, p := range b.pieces() {
		if opens && !in.isDefinition() { // the heading is searched by itself
			c.write(b, p.markdown)
			break
		}
		room := passageBytes
		if b.isCode() { // it stays with the words that introduce it
			room = maxPieceBytes
		}
		if have := len(c.current.text); i > 0 || have > passageBytes/3 && have+len(p.plain) > room || len(c.current.markdown)+len(p.markdown) > maxPieceBytes+passageBytes {
			// Nothing marks the end of what a line in bold introduces, so it names one passage only.
			if c.start(in); in != nil && in.rank == plainDefinition && in.parent != nil && in.container == in.parent.container {
				c.current.heading = in.parent.names[0]
			}
		}
		c.write(b, p.markdown)
		c.current.text = strings.TrimPrefix(c.current.text+" "+p.plain, " ")
		c.current.linked += p.linked
	}
	c.bare = opens && in.isDefinition() && len(b.plain) <= len(strings.Join(in.names, " "))
}

// start begins a passage of a section.
func (c *cutter) start(in *section) {
	c.cut()
	c.section, c.current, c.indents, c.depth = in, passage{under: in.under()}, nil, -1
	var above []string
	for s := in; s != nil; s = s.parent {
		if s == in {
			c.current.heading = s.names[0]
		} else if s.rank > 1 {
			above = append(above, s.names[0])
		}
	}
	slices.Reverse(above)
	c.current.above = strings.Join(above, " › ")
}

// write adds Markdown to the passage, in as much of its lists as the passage holds.
func (c *cutter) write(b *block, markdown string) {
	depth, opener := b.depth(), ""
	if item := b.item(); item != nil {
		depth, opener = depth-1, marker(item)
	}
	if c.depth < 0 || depth < c.depth {
		c.depth = depth
	}
	c.indents = c.indents[:min(len(c.indents), depth-c.depth)]
	indent := strings.Join(c.indents, "")
	before := indent + opener
	if c.current.markdown != "" {
		before = "\n\n" + before
	}
	if opener != "" {
		c.indents = append(c.indents, strings.Repeat(" ", len(opener)))
		indent = strings.Join(c.indents, "")
	}
	c.current.markdown += before + strings.ReplaceAll(markdown, "\n", "\n"+indent)
}

func (c *cutter) cut() {
	if c.current.markdown != "" && len(c.passages) < maxPassages {
		c.passages, c.sections = append(c.passages, c.current), append(c.sections, c.section)
	}
}

// A leadFinder looks for a page's first prose, past its dates, bylines and lists of contents.
type leadFinder struct {
	text   string
	blocks int
	titled bool
}

func (f *leadFinder) add(b *block, in *section, opens bool) {
	const shortest, shortestSentence, beforeTitle, farthest = 30, 15, 3, 12
	if heading, ok := b.node.(*ast.Heading); ok && heading.Level == 1 && !f.titled && f.blocks <= beforeTitle {
		f.text, f.titled = "", true // what came before is the site's
	}
	if f.blocks > farthest || b.linked*2 > len(b.plain) {
		return
	}
	if f.blocks++; f.text != "" || opens || !b.isProse() || b.isTable() || b.node.Parent().Kind() != ast.KindDocument || in.under() != "" {
		return
	}
	// "Source code: Lib/os.py" and "Posted on 3 May 2026 by Ed" are labels, not sentences.
	last, _ := utf8.DecodeLastRuneInString(b.plain)
	isSentence := strings.ContainsRune(".!?。", last) && len(b.plain) >= shortestSentence
	isSummary := len(b.plain) >= shortest && b.linked == 0 && !strings.ContainsAny(b.plain, "0123456789|·") || strings.Contains(b.plain, " - ")
	if !isSentence && !isSummary && len(b.plain) < leadBytes/2 {
		return
	}
	if f.text = strings.Clone(shorten(b.plain, leadBytes)); len(f.text) < len(b.plain) {
		if end := strings.LastIndex(f.text, ". "); end > shortest {
			f.text = f.text[:end+1]
		} else {
			f.text += "…"
		}
	}
}

func shorten(s string, limit int) string { return s[:cutPoint(s, limit)] }

// cutPoint returns where to end s to keep it within limit bytes: at a space if
// one is near, else between characters.
func cutPoint(s string, limit int) int {
	if len(s) <= limit {
		return len(s)
	}
	if space := strings.LastIndexByte(s[:limit+1], ' '); space > limit*3/4 {
		return space
	}
	for end := limit; end > limit-utf8.UTFMax; end-- {
		if utf8.RuneStart(s[end]) {
			return end
		}
	}
	return limit
}
