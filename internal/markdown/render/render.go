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

// guard ends a line that must stay as it is. The library would otherwise trim
// blank lines of code, and overwrite the character before a heading's last "#".
const guard = '\x01'

var layout = converter.NewConverter(
	converter.WithEscapeMode(converter.EscapeModeDisabled),
	converter.WithPlugins(
		tidyPlugin{},
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false), commonmark.WithHorizontalRule("***")),
	),
)

// Markdown renders what is below root, with links resolved against base, in about limit bytes at most.
func Markdown(root *dom.Node, base *url.URL, limit int) ([]byte, []Heading, error) {
	tree := &html.Node{Type: html.DocumentNode}
	w := &writer{parent: tree, links: newResolver(base), room: limit, notes: findFootnotes(root)}
	w.children(root)
	w.flush()
	if w.room < 0 {
		return nil, nil, ErrTooLarge
	}
	joinParagraphs(tree)
	body, err := layout.ConvertNode(tree)
	if err != nil {
		return nil, nil, fmt.Errorf("laying out blocks: %w", err)
	}
	return body, w.headings, nil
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

// tidyPlugin stands in for the library's base plugin, whose work on white
// space and escapes is already done.
type tidyPlugin struct{}

func (tidyPlugin) Name() string { return "base" }

func (tidyPlugin) Init(c *converter.Converter) error {
	c.Register.PostRenderer(func(_ converter.Context, text []byte) []byte { return tidy(text) }, converter.PriorityStandard)
	return nil
}

// tidy leaves one blank line between blocks and none before a nested list,
// writes "01." as "1.", and removes the guards.
func tidy(text []byte) []byte {
	out := make([]byte, 0, len(text))
	var gap []byte
	pending := false
	for line := range bytes.SplitSeq(text, []byte{'\n'}) {
		content := bytes.TrimLeft(line, " >")
		if len(content) == 0 {
			if !pending || len(line) < len(gap) {
				gap, pending = line, true
			}
			continue
		}
		indent := line[:len(line)-len(content)]
		content, guarded := bytes.CutSuffix(content, []byte{guard})
		number, digits := listNumber(content)
		if !guarded {
			content = content[digits-len(number):]
		}
		nested := !guarded && bytes.HasSuffix(gap, []byte("  ")) && (string(number) == "1" || bytes.HasPrefix(content, []byte("- ")))
		if pending && len(out) > 0 && !nested {
			out = append(append(out, bytes.TrimRight(gap, " ")...), '\n')
		}
		if len(content) == 0 {
			indent = bytes.TrimRight(indent, " ")
		}
		out = append(append(append(out, indent...), content...), '\n')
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
