package render

import (
	"regexp"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

func isStruck(n *dom.Node) bool {
	return n.Tag == atom.Del || n.Tag == atom.S || n.Class != "" && (n.HasClass("line-through", "text-decoration-line-through", "strikethrough") || isFormerPrice(n)) ||
		strings.Contains(n.Style, "line-through")
}

// formerPrice matches the classes that shops give to the price before a sale.
var formerPrice = regexp.MustCompile(`(?i)(^|[ _-])((old|was|compare[_-]?(at)?)[_-]*price|price[_-]*(old|was|compare[_-]?(at)?))( |$)`)

// isFormerPrice asks for one figure too, since the box around both prices may be named so.
func isFormerPrice(n *dom.Node) bool {
	const longest = 40
	if n.Size.Text > longest || !strings.Contains(n.Class, "rice") || !formerPrice.MatchString(n.Class) {
		return false
	}
	return len(figures.FindAllString(n.Text(), 2)) == 1
}

var figures = regexp.MustCompile(`\d+([., ]\d\d+)*`)
