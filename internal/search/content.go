package search

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"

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
	// maxHeadingBytes cuts headings that are really paragraphs.
	maxHeadingBytes = 200
	// maxAnchorBytes is room for a long heading in percent escapes.
	maxAnchorBytes = 1000
)

// Content is a page's text, cut up for the index, and its links.
type Content struct {
	// Links are kept with the text and not searched.
	Links []string

	digest   string
	passages []passage
	// teasers are the paths of the pages that passages introduce, by passage.
	teasers map[int]string
}

// A passage is a section, or a stretch of a long one, as plain text.
type passage struct {
	anchor, heading, text string
	// names are what the passage is the place for: the heading, if it opens the
	// section, and the terms that it defines.
	names []string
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
	source := doc.Body[:min(len(doc.Body), maxIndexedBytes)]
	headings := headingMatcher{rest: doc.Headings}
	var c cutter
	eachBlock(source, func(block ast.Node, plain string, linked int) {
		if heading, ok := block.(*ast.Heading); ok {
			c.startSection(plain, headings.anchor(plain))
			c.followHeading(heading, linked >= len(plain))
			return
		}
		if isTerm(block) {
			c.startDefinition(plain)
		}
		c.add(plain, linked)
	})
	c.startSection("", "")

	hash := sha256.New()
	fmt.Fprintln(hash, doc.Title)
	for _, p := range c.passages {
		fmt.Fprintln(hash, p.anchor, p.heading, p.names, p.navigation(), p.text)
	}
	return Content{digest: hex.EncodeToString(hash.Sum(nil)[:16]), passages: c.passages}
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

// HeadingOffset returns where in doc.Body the line of the heading with that
// anchor starts or, failing one, the definition of that name, such as os.walk.
func HeadingOffset(doc *markdown.Document, anchor string) (offset int, found bool) {
	source := doc.Body[:min(len(doc.Body), maxIndexedBytes)]
	headings := headingMatcher{rest: doc.Headings}
	var heading, term ast.Node
	eachBlock(source, func(block ast.Node, plain string, _ int) {
		if block.Kind() == ast.KindHeading {
			if heading == nil && headings.anchor(plain) == anchor {
				heading = block
			}
		} else if name, _, _ := strings.Cut(plain, "("); term == nil && isTerm(block) && strings.HasSuffix(" "+name, " "+anchor) {
			term = block
		}
	})
	block := cmp.Or(heading, term)
	if block == nil {
		return 0, false
	}
	return bytes.LastIndexByte(source[:block.Lines().At(0).Start], '\n') + 1, true
}

type cutter struct {
	passages []passage
	current  passage
	// bare is set while the section's heading is in no passage yet.
	bare bool
	// link is that of the open heading that is one, and linkLevel its level.
	link      string
	linkLevel int
}

func (c *cutter) startSection(heading, anchor string) {
	if c.bare || c.current.text != "" {
		c.cut()
	}
	if len(anchor) > maxAnchorBytes {
		anchor = ""
	}
	c.current, c.bare = passage{anchor: anchor, heading: heading[:cutPoint(heading, maxHeadingBytes)]}, true
	if heading != "" {
		c.current.names = []string{c.current.heading}
	}
}

// followHeading keeps track of whether the section just started lies under a linked heading.
func (c *cutter) followHeading(heading *ast.Heading, isLink bool) {
	if heading.Level <= c.linkLevel {
		c.link, c.linkLevel = "", 0
	}
	if isLink && heading.Level > 1 { // the top heading is the page's own, or the site's
		c.link, c.linkLevel = firstLink(heading), heading.Level
	}
	c.current.under = c.link
}

// firstLink looks through any emphasis.
func firstLink(n ast.Node) string {
	for ; n != nil; n = n.FirstChild() {
		if link, ok := n.(*ast.Link); ok {
			return string(util.UnescapePunctuations(link.Destination))
		}
	}
	return ""
}

// isTerm reports whether a block's first line is all code or all bold, as is
// the term of a definition, a signature, or the question of a collapsed answer.
func isTerm(block ast.Node) bool {
	first := block.FirstChild()
	if emphasis, ok := first.(*ast.Emphasis); first == nil || first.Kind() != ast.KindCodeSpan && (!ok || emphasis.Level != 2) {
		return false
	}
	next, isText := first.NextSibling().(*ast.Text)
	return first.NextSibling() == nil || isText && next.Segment.IsEmpty() && next.HardLineBreak()
}

func (c *cutter) startDefinition(term string) {
	if len(c.current.text) > passageBytes/8 {
		c.cut()
	}
	if name, _, _ := strings.Cut(term, "("); name != "" {
		c.current.names = append(c.current.names, name[:cutPoint(name, maxHeadingBytes)])
	}
}

func (c *cutter) add(block string, linked int) {
	for rest := block; rest != ""; {
		piece := rest[:cutPoint(rest, passageBytes)]
		rest = strings.TrimPrefix(rest[len(piece):], " ")
		if len(c.current.text) > passageBytes/3 && len(c.current.text)+len(piece) > passageBytes {
			c.cut()
		}
		if c.current.text != "" {
			c.current.text += " "
		}
		c.current.text += piece
		c.current.linked += int(int64(linked) * int64(len(piece)) / int64(len(block)))
	}
}

func (c *cutter) cut() {
	if len(c.passages) < maxPassages {
		c.passages = append(c.passages, c.current)
	}
	c.current, c.bare = passage{anchor: c.current.anchor, heading: c.current.heading, under: c.link}, false
}

// cutPoint returns where to end s to keep it within limit bytes: at a space if
// one is near, else between characters.
func cutPoint(s string, limit int) int {
	if len(s) <= limit {
		return len(s)
	}
	if space := strings.LastIndexByte(s[:limit+1], ' '); space > limit*3/4 {
		return space
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return limit
}

// A headingMatcher pairs the headings found in Markdown with the converter's,
// which carry the anchors. Either list may have some that the other lacks.
type headingMatcher struct{ rest []markdown.Heading }

func (m *headingMatcher) anchor(heading string) string {
	const lookahead = 64 // keeps the work linear when nothing matches
	want := lettersOf(heading)
	for i, h := range m.rest[:min(len(m.rest), lookahead)] {
		if lettersOf(h.Text) == want {
			m.rest = m.rest[i+1:]
			return strings.ReplaceAll(h.Anchor, "\n", "")
		}
	}
	return ""
}

func lettersOf(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}
