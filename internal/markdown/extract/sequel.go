package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// continuesText reports whether n, which follows a page's main text, is one more section of it:
// a recipe, prices, questions or an address. Teasers have linked titles, and a call to action is a title and a line.
func continuesText(n *dom.Node) bool {
	links := share(n.Size.Link, n.Size.Text)
	if links < fewLinks && hasData(n) {
		return true
	}
	headings, listed := 0, false
	for d := range n.Descendants() {
		switch {
		case isContactLink(d) && headings > 0:
			return true
		case leavesPage(d) && hasHeading(d), isHeading(d) && d.Find(leavesPage) != nil:
			return false
		case isHeading(d):
			headings++
		case d.Tag == atom.Li && d.Size.Text > 0 && d.Size.Links == 0:
			listed = true
		}
	}
	return headings > 0 && (links < quarter && (listed || headings > 2) || links < fewLinks && n.Size.Prose >= paragraph+sentence)
}

func isContactLink(n *dom.Node) bool {
	href := n.Attr("href")
	return n.Size.Text > 0 && (strings.HasPrefix(href, "tel:") || strings.HasPrefix(href, "mailto:") && !strings.HasPrefix(href, "mailto:?"))
}
