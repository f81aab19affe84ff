package extract

import (
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// dropOtherProducts drops the shelves of other products from a product's page,
// whatever they are called. Only those after the product's own price count,
// and none that fills the page, since a category may declare itself a product too.
func (e *extractor) dropOtherProducts(root *dom.Node) {
	if !e.Product || e.heading == nil || e.Home {
		return
	}
	var shelves []*dom.Node
	var text int32
	titled, priced := false, false
	var visit func(n *dom.Node)
	visit = func(n *dom.Node) {
		for child := n.First; child != nil; child = child.Next {
			switch {
			case child.IsText():
				if titled {
					priced, text = priced || hasPrice(child), text+child.Size.Text
				}
			case child.Size.Text == 0 || child.Tag == atom.Table:
			case e.holdsHeading[child] || !isShelf(child):
				titled = titled || child == e.heading
				visit(child)
			case priced && text > sentence && share(child.Size.Text, root.Size.Text) < most:
				shelves = append(shelves, child)
			}
		}
	}
	visit(root)
	for _, shelf := range shelves {
		// Its heading and its arrows go with it.
		box := shelf
		for box.Parent != nil && box.Parent != root && !e.holdsHeading[box.Parent] && box.Parent.Size.Text-shelf.Size.Text < sentence {
			box = box.Parent
		}
		e.drop(box, "other products")
	}
}

// isGrid reports whether n holds the products of a page that lists them.
func (e *extractor) isGrid(n *dom.Node) bool {
	return !e.Product && (isShelf(n) || n.Find(isShelf) != nil || hasPeer(n) && n.FindNear(hasPrice) != nil)
}

// isShelf reports whether n is mostly a row of cards that each have a picture, a link and a price.
func isShelf(n *dom.Node) bool {
	const fewestCards = 3
	if n.Size.Links < fewestCards {
		return false
	}
	var cards, text int32
	for card := range n.Elements() {
		if card.Size.Links > 0 && card.Size.Text < article && hasPeer(card) && card.FindNear(isMedia) != nil && card.FindNear(hasPrice) != nil {
			cards, text = cards+1, text+card.Size.Text
		}
	}
	return cards >= fewestCards && share(text, n.Size.Text) >= most
}

// isIdlePricePart reports whether n is a part of a price in Shopify's own themes that their stylesheet hides.
// Every price has all of them, "Sold out" included, and a class on the whole says which apply.
func isIdlePricePart(n *dom.Node) bool {
	state := "price--on-sale"
	switch {
	case n.HasClass("price__badge-sold-out"):
		state = "price--sold-out"
	case !n.HasClass("price__badge-sale", "price__sale", "price__regular"):
		return false
	}
	whole := n.Parent
	if whole.HasClass("price__container") {
		whole = whole.Parent
	}
	if !whole.HasClass("price") {
		return false
	}
	return whole.HasClass(state) == n.HasClass("price__regular") || n.HasClass("price__badge-sale") && whole.HasClass("price--sold-out")
}

// markSoldOut says so on a WooCommerce card that has it only in a class, from which themes draw a badge.
func markSoldOut(card *dom.Node) {
	if card.HasClass("outofstock") && card.HasClass("product") && card.Parent.HasClass("products") && card.FindNear(func(n *dom.Node) bool { return n.IsText() && mentionsStock(n.Data) }) == nil {
		card.Append(dom.NewElement(atom.P, "Out of stock"))
	}
}

// classifyShop recognises a listing by its many prices, and a product's page that does not declare itself by its one price and way to buy.
func (e *extractor) classifyShop(root *dom.Node) {
	const fewPrices = 10
	if e.Product {
		return
	}
	if e.buyControls > 0 && e.heading != nil {
		tags, headingAt := e.findTags(root)
		offer := e.offer(root, tags, headingAt)
		e.Product = offer.Sells && offer.Price.Text != ""
	}
	prices := 0
	e.lists = !e.Product && root.Find(func(n *dom.Node) bool {
		if hasPrice(n) {
			prices++
		}
		return prices > fewPrices
	}) != nil
}
