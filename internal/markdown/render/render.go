// Package render writes a page's content as Markdown.
//
// It reduces the page to a tree of headings, paragraphs, lists and quotes,
// which html-to-markdown lays out. The text of each is written here, as are
// tables and code, since what needs an escape depends on the whole line.
package render

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"

	"example.org/agentready/internal/markdown/dom"
)

// ErrTooLarge means that the Markdown would pass the size allowed.
var ErrTooLarge = errors.New("the Markdown would be many times the size of the HTML")

// Heading is a heading of the Markdown.
type Heading struct {
	Level        int
	Text, Anchor string
}

// standIn is what the library gets in place of each block of text. It would otherwise copy every line
// at each level, trim the blank ones of code, and overwrite the character before a heading's last "#".
const standIn = "x"

// endOfLeaf follows each block of text in a writer's lines. No text has this byte.
const endOfLeaf = 0

var layout = converter.NewConverter(
	converter.WithEscapeMode(converter.EscapeModeDisabled),
	converter.WithPlugins(
		emptyBase{},
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false), commonmark.WithHorizontalRule("***")),
	),
)

// maxPooled is the size of the largest buffer of lines that is kept for the next page.
const maxPooled = 1 << 20

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Page is what the writing needs to know of a page besides its content.
type Page struct {
	// Base is what links resolve against.
	Base *url.URL
	// Limit is about the most bytes that may be written.
	Limit int
	// Typesets is set if TeX in the text is shown as formulas.
	Typesets bool
}

// Markdown renders what is below root, and appends that to what head returns for the headings.
func Markdown(root *dom.Node, page Page, head func([]Heading) []byte) ([]byte, error) {
	tree := &html.Node{Type: html.DocumentNode}
	w := &writer{parent: tree, links: newResolver(page.Base, page.Limit), room: page.Limit, typesets: page.Typesets, notes: findFootnotes(root)}
	w.line.limit = page.Limit
	buffer := buffers.Get().(*[]byte)
	w.lines = (*buffer)[:0]
	defer func() {
		if *buffer = w.lines; cap(w.lines) <= maxPooled {
			buffers.Put(buffer)
		}
	}()
	w.children(root)
	w.flush()
	w.inlineNotes()
	if w.isFull() {
		return nil, ErrTooLarge
	}
	joinParagraphs(tree)
	skeleton, err := layout.ConvertNode(tree)
	if err != nil {
		return nil, fmt.Errorf("laying out blocks: %w", err)
	}
	return fill(head(w.headings), skeleton, w.lines, w.indents), nil
}

// joinParagraphs makes one text of each series of paragraphs, since the library walks its tree a dozen times.
func joinParagraphs(n *html.Node) {
	var series []string
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		joinParagraphs(child)
		if !isParagraph(child) || !isParagraph(child.NextSibling) {
			continue
		}
		for series = append(series[:0], child.Data); isParagraph(child.NextSibling); n.RemoveChild(child.NextSibling) {
			series = append(series, child.NextSibling.Data)
		}
		child.Data = strings.Join(series, "\n\n")
	}
}

func isParagraph(n *html.Node) bool { return n != nil && n.Type == html.TextNode }

// emptyBase stands in for the library's base plugin, whose work on white
// space and escapes is already done.
type emptyBase struct{}

func (emptyBase) Name() string { return "base" }

func (emptyBase) Init(*converter.Converter) error { return nil }

// fill returns head and skeleton, with the lines in the places of their stand-ins. It leaves one blank
// line between blocks and none before a nested list, and writes "01." as "1.".
func fill(head, skeleton, lines []byte, indents int) []byte {
	out := append(make([]byte, 0, len(head)+len(skeleton)+len(lines)+indents+1), head...)
	var gap, hanging []byte
	pending := false
	for line := range bytes.SplitSeq(skeleton, []byte{'\n'}) {
		content := line
		for len(content) > 0 && (content[0] == ' ' || content[0] == '>') {
			content = content[1:]
		}
		if len(content) == 0 {
			if !pending || len(line) < len(gap) {
				gap, pending = line, true
			}
			continue
		}
		indent := line[:len(line)-len(content)]
		number, digits := listNumber(content)
		content = content[digits-len(number):]
		nested := bytes.HasSuffix(gap, []byte("  ")) && (string(number) == "1" || bytes.HasPrefix(content, []byte("- ")))
		if pending && len(out) > len(head) && !nested {
			out = append(append(out, bytes.TrimRight(gap, " ")...), '\n')
		}
		content, isText := bytes.CutSuffix(content, []byte(standIn))
		var text []byte
		if isText {
			text, lines, _ = bytes.Cut(lines, []byte{endOfLeaf})
		}
		start := len(out)
		out = append(append(out, indent...), content...)
		// Further lines have the quotes' signs, and spaces in place of the lists'.
		hanging = append(hanging[:0], out[start:]...)
		for i, c := range hanging {
			if c != '>' {
				hanging[i] = ' '
			}
		}
		first, text, more := bytes.Cut(text, []byte{'\n'})
		for out = append(append(out, first...), '\n'); more; out = append(out, '\n') {
			if first, text, more = bytes.Cut(text, []byte{'\n'}); len(bytes.TrimLeft(first, " ")) == 0 {
				out = append(out, bytes.TrimRight(hanging, " ")...)
			} else {
				out = append(append(out, hanging...), first...)
			}
		}
		pending = false
	}
	return out
}

// listNumber returns the number that starts a list item, without leading zeros, and its length with them.
func listNumber(line []byte) (number []byte, digits int) {
	for digits < len(line) && isDigit(line[digits]) {
		digits++
	}
	if digits == 0 || !bytes.HasPrefix(line[digits:], []byte(". ")) {
		return nil, 0
	}
	for number = line[:digits]; len(number) > 1 && number[0] == '0'; {
		number = number[1:]
	}
	return number, digits
}

// Lines renders each of the elements, which hold only text and links, as a line after prefix.
func Lines(prefix string, elements []*dom.Node, page Page) (out []byte) {
	w := &writer{flat: " ", links: newResolver(page.Base, page.Limit), room: page.Limit}
	w.line.limit = page.Limit
	for _, n := range elements {
		w.children(n)
		out = append(append(append(out, prefix...), w.line.finish(true)...), '\n')
	}
	return out
}
