package search

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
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
}

// A passage is a section, or a stretch of a long one, as plain text.
type passage struct {
	anchor, heading, text string
	// linked is how many bytes of text are the text of links.
	linked int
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
		if block.Kind() == ast.KindHeading {
			c.startSection(plain, headings.anchor(plain))
		} else {
			c.add(plain, linked)
		}
	})
	c.startSection("", "")

	hash := sha256.New()
	fmt.Fprintln(hash, doc.Title)
	for _, p := range c.passages {
		fmt.Fprintln(hash, p.anchor, p.heading, p.navigation(), p.text)
	}
	return Content{digest: hex.EncodeToString(hash.Sum(nil)[:16]), passages: c.passages}
}

// Digest is equal for pages with the same title and text, wherever their links lead.
func (c Content) Digest() string { return c.digest }

// HeadingOffset returns where in doc.Body the line of the heading with that anchor starts.
func HeadingOffset(doc *markdown.Document, anchor string) (offset int, found bool) {
	source := doc.Body[:min(len(doc.Body), maxIndexedBytes)]
	headings := headingMatcher{rest: doc.Headings}
	eachBlock(source, func(block ast.Node, plain string, _ int) {
		if block.Kind() == ast.KindHeading && !found && headings.anchor(plain) == anchor {
			offset, found = bytes.LastIndexByte(source[:block.Lines().At(0).Start], '\n')+1, true
		}
	})
	return offset, found
}

type cutter struct {
	passages []passage
	current  passage
	// bare is set while the section's heading is in no passage yet.
	bare bool
}

func (c *cutter) startSection(heading, anchor string) {
	if c.bare || c.current.text != "" {
		c.cut()
	}
	if len(anchor) > maxAnchorBytes {
		anchor = ""
	}
	c.current, c.bare = passage{anchor: anchor, heading: heading[:cutPoint(heading, maxHeadingBytes)]}, true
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
	c.current.text, c.current.linked, c.bare = "", 0, false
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

// markdownParser reads tables as paragraphs, which is all that words need.
var markdownParser = goldmark.DefaultParser()

// eachBlock visits the blocks that hold text, with that text on one line and
// the number of its bytes that are in links.
func eachBlock(source []byte, visit func(block ast.Node, plain string, linked int)) {
	var walk func(parent ast.Node)
	walk = func(parent ast.Node) {
		for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
			var w plainWriter
			switch n.Kind() {
			case ast.KindHeading, ast.KindParagraph, ast.KindTextBlock:
				w.inlines(n, source)
			case ast.KindCodeBlock, ast.KindFencedCodeBlock:
				w.text = n.Lines().Value(source)
			default:
				walk(n)
			}
			if plain := w.line(); plain != "" {
				visit(n, plain, w.linked)
			}
		}
	}
	walk(markdownParser.Parse(text.NewReader(source)))
}

type plainWriter struct {
	text   []byte
	linked int
}

func (w *plainWriter) inlines(parent ast.Node, source []byte) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		switch n := child.(type) {
		case *ast.Text:
			value := n.Segment.Value(source)
			if !n.IsRaw() {
				value = util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(value)))
			}
			w.text = append(w.text, value...)
			if n.SoftLineBreak() || n.HardLineBreak() {
				w.text = append(w.text, ' ')
			}
		case *ast.AutoLink:
			w.text = append(w.text, n.Label(source)...)
		case *ast.RawHTML:
			w.text = append(w.text, ' ')
		case *ast.Link:
			start := len(w.text)
			w.inlines(n, source)
			w.linked += len(w.text) - start
		default:
			w.inlines(n, source)
		}
	}
}

// line returns the text with single spaces and without the rules under table headers.
func (w *plainWriter) line() string {
	var line strings.Builder
	line.Grow(len(w.text))
	previous := ""
	for field := range strings.FieldsSeq(strings.ToValidUTF8(string(w.text), "")) {
		if strings.Contains(field, "---") && strings.Trim(field, "|:-") == "" || field == "|" && previous == "|" {
			continue
		}
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(field)
		previous = field
	}
	return line.String()
}
