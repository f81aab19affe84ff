package search

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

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
			if plain := w.line(n.Kind() == ast.KindParagraph || n.Kind() == ast.KindTextBlock); plain != "" {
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
				w.text = append(w.text, '\n')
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

// tableRule is the line under a table's header.
var tableRule = regexp.MustCompile(`^\|[-:| ]*-[-:| ]*$`)

// line returns the text with single spaces. In prose, it makes "a | b; c | d" of a table.
func (w *plainWriter) line(prose bool) string {
	text := strings.ToValidUTF8(string(w.text), "")
	if prose && strings.HasPrefix(text, "|") {
		var rows []string
		for row := range strings.SplitSeq(text, "\n") {
			if cells := strings.Trim(row, "| "); cells != "" && !tableRule.MatchString(row) {
				rows = append(rows, cells)
			}
		}
		text = strings.Join(rows, "; ")
	}
	return strings.Join(slices.DeleteFunc(strings.Fields(text), isRule), " ")
}

// isRule reports whether a word is a line drawn with dashes.
func isRule(word string) bool {
	return strings.Contains(word, "---") && strings.Trim(word, "|:-") == ""
}
