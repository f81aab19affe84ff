package markdown

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// maxTerm is enough of a term to find its line by, and maxTerms bounds a page that is all terms.
const maxTerm, maxTerms = 120, 10_000

// Term opens a definition. It is the term of a definition list, or the bold
// text or code that starts a block with an anchor.
type Term struct {
	// Text is how the term starts.
	Text string
	// Anchor is the fragment, without "#", that reaches the term in the HTML page, or empty.
	Anchor string
}

func findTerms(root *dom.Node) (terms []Term) {
	// These are what has been met since the last text.
	var anchor string
	var block, term *dom.Node
	for n := range root.Descendants() {
		switch n.Tag {
		case 0:
			if !n.IsText() || strings.TrimSpace(n.Data) == "" {
				continue
			}
			// A paragraph that stands alone in its box is a caption.
			defines := term != nil && (term.Tag == atom.Dt || anchor != "" && block != nil && (block.Tag == atom.Li || block.Parent.Tag == atom.Li || block.NextElement() != nil))
			if defines && len(terms) < maxTerms {
				terms = append(terms, Term{Text: startOf(term), Anchor: anchor})
			}
			anchor, block, term = "", nil, nil
		case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			block = nil
		case atom.Dt, atom.P, atom.Li:
			if block = n; n.Tag == atom.Dt {
				term = n
			}
			if n.ID != "" {
				anchor = n.ID
			}
		case atom.A, atom.Span, atom.B, atom.Strong, atom.Code:
			if anchor == "" {
				anchor = n.ID
			}
			if anchor == "" && n.Tag == atom.A {
				anchor = n.Attr("name")
			}
			if block != nil && term == nil && n.Tag != atom.A && n.Tag != atom.Span {
				term = n.Parent
			}
		}
	}
	return terms
}

// startOf returns the first few runs of text on an element's first line.
func startOf(n *dom.Node) string {
	var text []byte
	n.FindNear(func(d *dom.Node) bool {
		if d.IsText() {
			text = append(text, d.Data...)
		}
		return d.Tag == atom.Br || len(text) > maxTerm/2
	})
	line := []rune(dom.OneLine(string(text)))
	return string(line[:min(len(line), maxTerm)])
}
