package extract

import (
	"regexp"
	"strings"

	"example.org/agentready/internal/markdown/dom"
)

// Offer is what a page shows of the one thing that it sells.
type Offer struct {
	// Price is the price near the heading, if there is no doubt about it, and Former the one struck out beside it.
	Price, Former Price
	// Doubtful is set if several prices stand there.
	Doubtful bool
	// Amounts has every price in the content that is not struck out.
	Amounts []float64
	// Sells is set if the page has a way to buy or calls Price a product's, and Price is not that of a listing's first item.
	Sells bool
	// Stock is "In stock" or "Out of stock" if the page says so near the price, and offers no other choice.
	Stock string
}

// priceWords matches all that may stand with a product's own price. "From", "save", "a month" and "over" make it another.
var priceWords = regexp.MustCompile(`(?i)^([\s:*().,!（）–−-]|now|was|only|our|your|sale|special|regular|current|price|preis|prix|precio|prezzo|prijs|each|` + codes +
	`|ttc|税込|(vat|tax|iva) (included|incl|incluido|inclusa)|(incl?|excl?|ex|inkl)\.? (\d+ ?% )?(vat|tax|gst|mwst|btw|moms)|(\pL+ )?\d+ ?%( off)?)*$`)

// These match the whole of a box before or after an amount that make it something other than the price.
var (
	otherBefore = regexp.MustCompile(`(?i)^(from|starting (at|from)|as low as|up to|ab|à partir de|dès|desde|vanaf|(you )?save|deposit|subtotal|shipping|delivery|postage|versand(kosten)?|livraison|envío)\W*$`)
	otherAfter  = regexp.MustCompile(`(?i)^((/|per |an? |pro |par |al )\s*(mo|month|year|yr|week|monat|jahr|mois|mes)|monthly|off|deposit)\W*$`)
)

// isQualified reports whether the few words in the box before or after an amount make it something other than the price.
func isQualified(amount *dom.Node) bool {
	says := func(words *regexp.Regexp, step func(*dom.Node) *dom.Node) bool {
		n := amount
		for range 2 * priceReach {
			if step(n) == nil {
				if n = n.Parent; n == nil {
					break
				}
			} else if n = step(n); n.Size.Text > 0 {
				return n.Size.Text < label && words.MatchString(dom.OneLine(n.Data+n.Text()))
			}
		}
		return false
	}
	return says(otherBefore, func(n *dom.Node) *dom.Node { return n.Prev }) || says(otherAfter, func(n *dom.Node) *dom.Node { return n.Next })
}

// soldOut matches the words for a product that cannot be had, and inStock those for one that can.
var inStock = regexp.MustCompile(`(?i)^\PL*(in stock|auf lager|vorrätig|en stock|op voorraad|在庫あり)[\s.!]*$`)
var soldOut = regexp.MustCompile(`(?i)^\PL*(out of stock|sold out|currently unavailable|ausverkauft|nicht (verfügbar|lieferbar|auf lager|vorrätig)|épuisé|(en )?rupture de stock|agotado|esaurito|uitverkocht|esgotado|売り切れ|在庫切れ|缺货)[\s.!]*$`)

// offer reads the price that stands by the page's heading.
func (e *extractor) offer(root *dom.Node, tags []tag, headingAt int32) (o Offer) {
	for _, t := range tags {
		if !t.isStruck() {
			o.Amounts = append(o.Amounts, t.Amount)
		}
	}
	if e.heading == nil || e.Home || e.Discussion {
		return o
	}
	var first *tag
	for i := range tags {
		t := &tags[i]
		if t.at < headingAt-label || t.Amount == 0 {
			continue
		}
		if first == nil && t.at > headingAt+e.heading.Size.Text+2*article || first != nil && t.at > first.at+sentence {
			break
		}
		line := t.node
		for !line.IsBlock() && line != root && line.Parent != nil {
			line = line.Parent
		}
		bare := priceWords.MatchString(t.rest) && line.Size.Text < 2*sentence && priceWords.MatchString(money.ReplaceAllString(line.Text(), " ")) && !isQualified(t.node)
		switch {
		case e.isElsewhere(t.node):
			if first == nil {
				return o
			}
		case t.isStruck():
			o.Former = t.Price
		case !bare:
			// Words that are not known may call a somewhat lower amount the real price. A slash makes it that of a weight.
			if first != nil && !strings.Contains(line.Text(), "/") && t.Amount < first.Amount && 2*t.Amount > first.Amount && line.Size.Text < 2*label && o.Former.Text == "" && e.hint(t.start.Parent).flags&price != 0 {
				o.Doubtful = true
				return o
			}
		case first == nil:
			first = t
		case t.Amount != first.Amount:
			o.Former, o.Doubtful = Price{}, true
			return o
		}
	}
	if first == nil || o.Former.Amount <= first.Amount {
		o.Former = Price{}
	}
	if first != nil {
		o.Price, o.Stock = first.Price, e.stockBy(root, first)
		named := first.node.Above(priceReach, func(n *dom.Node) bool { return e.hint(n).flags&productPrice != 0 }) != nil
		o.Sells = (e.buyControls > 0 || named) && e.leadsItsBox(first, tags, headingAt)
	}
	return o
}

// leadsItsBox reports whether a price is the heading's own, and not the first of a listing's: few others stand with the two, or little stands between them.
func (e *extractor) leadsItsBox(first *tag, tags []tag, headingAt int32) bool {
	const fewPrices, fewButtons = 8, 3
	box := first.node
	for box.Parent != nil && !box.Contains(e.heading) {
		box = box.Parent
	}
	prices := 0
	for _, t := range tags[:min(len(tags), 4*fewPrices)] {
		if t.Amount != first.Amount && box.Contains(t.node) {
			prices++
		}
	}
	between := first.at - first.node.Size.Text - headingAt - e.heading.Size.Text
	return prices <= fewPrices && (e.buyControls <= fewButtons || prices <= 2) || between < 2*label && !hasLinkedTitle(box) && box.Size.Text < 2*article
}

// isElsewhere reports whether a price is that of a card, a row or a link, and so of something other than the page's subject.
func (e *extractor) isElsewhere(n *dom.Node) bool {
	for level := 0; n != nil && level < 2*priceReach && !e.holdsHeading[n]; n, level = n.Parent, level+1 {
		if leavesPage(n) || n.IsBlock() && (hasPeer(n) && e.isCard(n) || n.Size.Text < paragraph && hasLinkedTitle(n)) {
			return true
		}
	}
	return false
}

// stockBy returns what the page says of the stock near a price, unless its own words, choices or buttons leave doubt.
func (e *extractor) stockBy(root *dom.Node, by *tag) string {
	var at int32
	in, out := false, false
	for n := range root.Descendants() {
		if isChoices(n) || isRadio(n) {
			return ""
		}
		if !n.IsText() {
			continue
		}
		if at += n.Size.Text; at > by.at+article {
			break
		}
		if at > by.at-sentence && n.Size.Text < label && n.Size.Text > 0 && !e.isElsewhere(n) {
			in, out = in || inStock.MatchString(n.Data), out || soldOut.MatchString(n.Data)
		}
	}
	switch {
	case out && !in && !e.canBuy:
		return "Out of stock"
	case in && !out && e.canBuy:
		return "In stock"
	}
	return ""
}
