package extract

import (
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// isControl reports whether n is a button made of another element.
func isControl(n *dom.Node) bool {
	if n.Size.Text == 0 || n.Size.Text > label || n.Class == "" && n.Role == "" && n.Tag != atom.Label && n.Tag != atom.A || n.HeadingLevel() > 0 {
		return false
	}
	if n.Parent.HeadingLevel() > 0 || n.Parent.Tag == atom.Td || n.Parent.Tag == atom.Th || n.Has("aria-expanded") {
		return false
	}
	href := n.Attr("href")
	if strings.HasPrefix(href, "javascript:") || n.Role == "button" && (href == "" || href[0] == '#') {
		return !statesStock(n) && n.FindNear(hasPrice) == nil
	}
	first := n.FirstText()
	if first == nil || first.Size.Text != n.Size.Text || !isControlPhrase(first.Data) {
		return false
	}
	// Copying leads nowhere, so such a link is to a page of that name.
	return phraseOf(first.Data) != "copy" || href == "" || href[0] == '#'
}

// phraseOf returns a control's words in lower case, or "" if they are too many for one.
func phraseOf(text string) string {
	if text = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(text), "."), "…"); len(text) > label {
		return ""
	}
	return strings.ToLower(text)
}

func isControlPhrase(text string) bool {
	// Most text is told apart by its first letter.
	if text = strings.TrimSpace(text); text == "" || strings.IndexByte("abcijlpqrs", text[0]|0x20) < 0 {
		return false
	}
	switch phrase := phraseOf(text); phrase {
	case "add to wishlist", "quick view", "quick add", "select options", "choose options", "quantity", "copy", "copy code", "copied",
		"compare", "share", "reply", "post reply", "quote", "reply with quote", "click to expand", "click to shrink", "back to top",
		"jump to navigation", "jump to search", "jump to content", "advertisement", "loading",
		"qty", "qty:", "quantity:", "click to enlarge", "sort by", "sort by:", "sorted by:", "load more", "show more", "show less", "read less", "copy link", "print", "report":
		return true
	default:
		// "Buy now" is often the only link to the shop.
		return strings.HasPrefix(phrase, "skip to ") || isBuyPhrase(phrase) && !strings.HasPrefix(phrase, "buy") && !strings.ContainsAny(phrase, "0123456789")
	}
}

func isBuyPhrase(phrase string) bool {
	// A price may follow.
	if strings.HasPrefix(phrase, "add") {
		if at := strings.IndexAny(phrase, "$€£(|·•–—"); at > 0 {
			phrase = strings.TrimRight(phrase[:at], " -")
		}
	}
	switch phrase {
	case "add to cart", "add to order", "ajouter au sac", "add to bag", "add to basket", "add to trolley", "buy now", "buy it now", "in den warenkorb", "ajouter au panier", "añadir al carrito", "aggiungi al carrello":
		return true
	}
	return false
}

// noteBuying counts the controls that put something in a cart.
func (e *extractor) noteBuying(control *dom.Node, text string) {
	if kind := fieldType(control); control.Tag == atom.Input && kind != "submit" && kind != "button" {
		return
	}
	const reach = 6
	ordering := func(n *dom.Node) bool { return n.Tag == atom.Form && e.isOrderForm(n) }
	if isBuyPhrase(phraseOf(text)) || e.hint(control).flags&buys != 0 || isDisabled(control) && soldOut.MatchString(text) ||
		(control.Tag == atom.Input || control.Attr("type") != "button") && control.Above(reach, ordering) != nil {
		e.buyControls++
		e.canBuy = e.canBuy || !isDisabled(control) && !soldOut.MatchString(text)
	}
}

// statesSomething reports whether a button's words are more than a command: part of a sentence, a cell or a line of code, a price or the stock.
func (e *extractor) statesSomething(button *dom.Node) bool {
	first := button.FirstText()
	if first == nil {
		return false
	}
	if button.IsInSentence() {
		return true
	}
	const reach = 3
	if isControlPhrase(first.Data) {
		return false
	}
	if button.Above(reach, func(up *dom.Node) bool { return up.Tag == atom.Td || up.Tag == atom.Code || up.Role == "cell" }) != nil {
		return true
	}
	// In any language, a button that does not work and stands by a price says why.
	if isDisabled(button) && !button.Has("aria-label") && button.Above(2, func(up *dom.Node) bool { return up.FindNear(hasPrice) != nil && hasHeading(up) }) != nil {
		return true
	}
	measure(button)
	// A range of prices is a filter.
	return statesStock(button) || button.FindNear(hasPrice) != nil && len(money.FindAllString(button.Text(), 2)) == 1
}

// keepValue writes what a field shows in the middle of a sentence, as in "renews every [3] months".
func (e *extractor) keepValue(field *dom.Node) {
	if !field.IsBetweenWords() || e.hiding(field) != "" {
		return
	}
	value := ""
	switch fieldType(field) {
	case "text", "number", "date", "time", "submit", "button":
		value = field.Attr("value")
	case "select":
		if option := cmp.Or(field.FindNear(func(n *dom.Node) bool { return n.Has("selected") }), field.FindTag(atom.Option)); option != nil {
			value = option.Text()
		}
	}
	field.Parent.Insert(dom.NewText(dom.Shorten(value, sentence)), field)
}

// noteOverlay remembers a link in which cleaning has left nothing. Its first text was name.
func (e *extractor) noteOverlay(a, name *dom.Node) {
	if a.Parent == nil || name != nil && a.FirstText() != nil || a.FindNear(isMedia) != nil {
		return
	}
	o := overlay{a, cmp.Or(a.Attr("aria-label"), a.Attr("title"))}
	if name != nil {
		o.name = dom.OneLine(name.Data)
	}
	e.overlays = append(e.overlays, o)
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

// labelsContent reports whether a button's text belongs to the content: it
// heads a section that it opens, or is itself a card.
func (e *extractor) labelsContent(button *dom.Node) bool {
	if button.Parent.HeadingLevel() > 0 || button.Parent.Tag == atom.Dt || button.Parent.Tag == atom.Th || button.Selected {
		return true
	}
	if first := button.FirstText(); first != nil && isControlPhrase(first.Data) {
		return false
	}
	if button.Find(func(n *dom.Node) bool { return n.HeadingLevel() > 0 || n.Tag == atom.P }) != nil {
		return true
	}
	if e.hint(button).flags&collapsible != 0 {
		return true
	}
	first := button.FirstText()
	if first == nil {
		return button.FindTag(atom.Img) != nil
	}
	target := e.controlled(button)
	return strings.HasSuffix(strings.TrimSpace(first.Data), "?") || button.Has("aria-expanded") && len(first.Data) > label ||
		target != nil && e.openable[target] && (target.Role == "region" || button.ID != "" && target.Attr("aria-labelledby") == button.ID || target.FindNear(func(n *dom.Node) bool { return n.Tag == atom.P }) != nil)
}
