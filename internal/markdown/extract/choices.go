package extract

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

const unavailable = " (unavailable)"

// stockPhrases are the words by which shops say whether a thing can be had.
var stockPhrases = []string{
	"in stock", "of stock", "low stock", "sold out", "soldout", "unavailable", "not available", "no longer available", "discontinued",
	"pre-order", "preorder", "backorder", "back-order", "coming soon", "notify me", "fully booked",
	"ausverkauft", "nicht verfügbar", "lieferbar", "auf lager", "épuisé", "de stock", "en stock", "agotado", "esaurito", "uitverkocht", "esgotado", "売り切れ", "在庫", "缺货",
}

func mentionsStock(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(stockPhrases, func(phrase string) bool { return strings.Contains(text, phrase) }) ||
		strings.HasPrefix(text, "only ") && strings.HasSuffix(strings.TrimRight(text, "!."), " left")
}

// statesStock reports whether all that n says is whether something is in stock.
func statesStock(n *dom.Node) bool {
	return n.Size.Text > 0 && n.Size.Text < sentence && n.FindNear(isField) == nil && mentionsStock(n.Text())
}

func isField(n *dom.Node) bool {
	return n.Tag == atom.Input && !strings.EqualFold(n.Attr("type"), "hidden") || n.Tag == atom.Select || n.Tag == atom.Textarea
}

func isDisabled(n *dom.Node) bool {
	return n.Has("disabled") || n.Attr("aria-disabled") == "true" || n.HasClass("disabled", "sold-out", "unavailable", "out-of-stock")
}

func choiceLine(names []string) *dom.Node {
	line := dom.NewElement(atom.P, strings.Join(names, ", "))
	line.Part = dom.Choices
	return line
}

// optionsOf returns the choices of a select element.
func (e *extractor) optionsOf(menu *dom.Node) (names []string) {
	count := 0
	for option := range menu.Descendants() {
		if option.Tag != atom.Option {
			continue
		}
		if count++; count > dom.MaxOptions && !dom.NamesVariants(menu.Attr("name")) {
			return nil
		}
		if value, valued := option.Lookup("value"); (value != "" || !valued) && !option.Dropped && e.hiding(option) == "" && option.FirstText() != nil {
			name := dom.Shorten(option.Text(), paragraph)
			if option.Has("disabled") {
				name += unavailable
			}
			names = append(names, name)
		}
	}
	return names
}

// listOptions writes the choices of a select element ahead of it, if they are a product's.
func (e *extractor) listOptions(menu *dom.Node) {
	const reach = 8
	if e.hiding(menu) != "" {
		return
	}
	if name := strings.ToLower(menu.Attr("name")); !dom.NamesVariants(name) {
		ordered := menu.Above(reach, func(up *dom.Node) bool { return up.Tag == atom.Form && e.isOrderForm(up) }) != nil
		other := slices.ContainsFunc([]string{"qty", "quantity", "country", "currency", "sort"}, func(word string) bool { return strings.Contains(name, word) })
		if other || !ordered && !e.offersChoice(menu) {
			return
		}
	}
	// What counts from 1 is a quantity.
	if names := e.optionsOf(menu); len(names) > 1 && (names[0] != "1" || dom.NamesVariants(menu.Attr("name"))) {
		menu.Parent.Insert(choiceLine(names), menu)
	}
}

// isOrderForm reports whether a form puts something in a cart.
func (e *extractor) isOrderForm(form *dom.Node) bool {
	action := strings.ToLower(form.Attr("action"))
	return e.hint(form).flags&buys != 0 || strings.Contains(action, "cart") || strings.Contains(action, "basket")
}

// namesChoice reports whether text has a word for what shoppers choose.
func namesChoice(text string) bool {
	for word := range strings.FieldsSeq(text) {
		switch strings.ToLower(strings.TrimRight(word, ":,")) {
		case "size", "sizes", "color", "colors", "colour", "colours", "größe", "farbe", "taille", "couleur", "talla":
			return true
		}
	}
	return false
}

// offersChoice reports whether the names around a control, or the words before it, are those of a size or a colour.
func (e *extractor) offersChoice(n *dom.Node) bool {
	const reach = 3
	named := func(d *dom.Node) bool { return e.hint(d).flags&variant != 0 || d.Role == "radiogroup" && e.Product }
	if named(n) || n.Above(reach, named) != nil {
		return true
	}
	for _, near := range []*dom.Node{n.PrevElement(), n.Parent.PrevElement()} {
		if near != nil {
			if first := near.FirstText(); first != nil && len(first.Data) < 2*label && namesChoice(first.Data) {
				return true
			}
		}
	}
	return namesChoice(n.Attr("aria-label"))
}

// listButtons replaces a row of buttons for sizes or colours with a line that names them, if first starts one.
func (e *extractor) listButtons(first *dom.Node) bool {
	item := first
	if isOnlyElement(first) && first.Parent != e.body {
		item = first.Parent
	}
	wrapped := item != first
	buttonIn := func(n *dom.Node) *dom.Node {
		if wrapped && n != nil && n.Tag == first.Parent.Tag {
			n = n.FindNear((*dom.Node).IsElement)
		}
		if n == nil || n.Tag != atom.Button || n.Has("aria-expanded") || n.Has("aria-controls") {
			return nil
		}
		return n
	}
	if buttonIn(item) == nil || buttonIn(item.NextElement()) == nil || e.judgedRow == item.Parent {
		return false
	}
	if e.judgedRow = item.Parent; !e.offersChoice(item) && !e.offersChoice(first) {
		return false
	}
	var names []string
	var buttons []*dom.Node
	for ; buttonIn(item) != nil; item = item.NextElement() {
		button := buttonIn(item)
		if button.Dropped || e.hiding(button) != "" || e.hiding(item) != "" {
			continue
		}
		e.clean(button)
		name := cmp.Or(button.Text(), dom.OneLine(cmp.Or(button.Attr("aria-label"), button.Attr("title"))))
		if name == "" || len(name) > 3*label/2 || isControlPhrase(name) {
			return false
		}
		if isDisabled(button) && !mentionsStock(name) {
			name += unavailable
		}
		if len(names) > 0 && name == names[0] {
			return false
		}
		names, buttons = append(names, name), append(buttons, button)
	}
	if len(names) < 2 {
		return false
	}
	for _, button := range buttons {
		button.First, button.Last = nil, nil
	}
	first.Replace(choiceLine(names))
	return true
}

// listSwatches replaces the coloured patches in a row of them with a line that names them.
func (e *extractor) listSwatches(row *dom.Node) {
	const mostSwatches = 100
	if e.hint(row).flags&variant == 0 {
		return
	}
	var names []string
	var patches []*dom.Node
	for child := range row.Elements() {
		if name := e.swatchName(child); name != "" && len(names) < mostSwatches {
			names, patches = append(names, name), append(patches, child)
		}
	}
	if len(names) < 2 {
		return
	}
	row.Insert(choiceLine(names), patches[0])
	for _, patch := range patches {
		patch.Remove()
	}
}

// swatchName returns the name of the one patch that n is or wraps, or "" if it has anything else to show or is hidden.
func (e *extractor) swatchName(n *dom.Node) string {
	patch := n
	if !n.Has("title") && !n.Has("aria-label") {
		if patch = n.FindNear((*dom.Node).IsElement); patch == nil || !isOnlyElement(patch) {
			return ""
		}
	}
	name := dom.OneLine(cmp.Or(patch.Attr("title"), patch.Attr("aria-label")))
	isOther := func(d *dom.Node) bool { return isField(d) || d.Tag == atom.Button || isMedia(d) || d.Dropped }
	if name == "" || len(name) > label || isOther(n) || n.FindNear(isOther) != nil || patch != n && e.hiding(n) != "" {
		return ""
	}
	// A patch may have its name as text too, pushed out of sight.
	if _, how := e.hidingOf(patch); how&(removed|veiled) != 0 || n.FirstText() != nil && (how == 0 || n.Text() != name) {
		return ""
	}
	if isDisabled(n) || isDisabled(patch) {
		name += unavailable
	}
	return name
}

func isOnlyElement(n *dom.Node) bool { return n.PrevElement() == nil && n.NextElement() == nil }

// markUnavailable says so in the label of a choice that cannot be picked.
func markUnavailable(input *dom.Node) {
	if !strings.EqualFold(input.Attr("type"), "radio") || !isDisabled(input) {
		return
	}
	name := input.Parent
	if name.Tag != atom.Label {
		name = input.NextElement()
	}
	if name != nil && name.Tag == atom.Label {
		if text := name.FirstText(); text != nil && !mentionsStock(text.Data) {
			text.Data, text.Size = strings.TrimSpace(text.Data)+unavailable+" ", dom.Size{}
		}
	}
}
