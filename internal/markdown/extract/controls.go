package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// isControl reports whether n is a button made of another element.
func isControl(n *dom.Node) bool {
	if n.Size.Text == 0 || n.Size.Text > label || hasTextBeside(n) {
		return false
	}
	if n.Parent.HeadingLevel() > 0 || n.Parent.Tag == atom.Td || n.Parent.Tag == atom.Th || n.Has("aria-expanded") {
		return false
	}
	href := n.Attr("href")
	if strings.HasPrefix(href, "javascript:") || n.Role == "button" && (href == "" || href[0] == '#') {
		return true
	}
	if n.Class == "" && n.Tag != atom.Label && n.Tag != atom.A || n.HeadingLevel() > 0 {
		return false
	}
	first := n.FirstText()
	if first == nil || first.Size.Text != n.Size.Text {
		return false
	}
	switch strings.Trim(strings.ToLower(first.Data), ".… \t\n") {
	case "add to cart", "add to bag", "add to basket", "add to wishlist", "quick view", "quick add", "select options", "choose options",
		"compare", "share", "reply", "post reply", "quote", "reply with quote", "click to expand", "back to top", "skip to content", "skip to main content", "advertisement", "loading":
		return true
	}
	return false
}

func hasTextBeside(n *dom.Node) bool {
	const word = 3
	return n.Prev != nil && n.Prev.IsText() && n.Prev.Size.Text > word || n.Next != nil && n.Next.IsText() && n.Next.Size.Text > word
}

// isPermalink reports whether a link is the sign that docs put beside a heading.
func isPermalink(a *dom.Node) bool {
	if !strings.Contains(a.Attr("href"), "#") {
		return false
	}
	if a.HasClass("headerlink", "hash-link", "sl-anchor-link") && a.Parent.FirstText() != a.FirstText() {
		return true
	}
	if a.First == nil || a.First != a.Last || len(a.First.Data) > label {
		return false
	}
	switch a.Text() {
	case "¶", "#", "§", "🔗", "⚓", "⚓︎":
		return true
	}
	return false
}
