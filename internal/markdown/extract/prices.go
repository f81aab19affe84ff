package extract

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// A Price is an amount of money as a page shows it.
type Price struct {
	Text   string
	Amount float64
}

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
	// SoldOut is set if the page says so near the price, and offers no other choice.
	SoldOut bool
}

const (
	currency = `(?:[A-Z]{0,3} ?[$€£¥₹₩₽₺₪฿₫₱]|\b(?:USD|EUR|GBP|CHF|AUD|CAD|NZD|SEK|NOK|DKK|PLN|CZK|JPY|INR|Rs\.?|kr\.?)|zł|Kč|円|元)`
	figure   = `\d{1,3}(?:[., '’]\d{3})+(?:[.,]\d\d?)?|\d+(?:[.,]\d\d?)?`
)

var money = regexp.MustCompile(currency + ` ?(` + figure + `)|(` + figure + `) ?` + currency)

// hasPrice reports whether n is a short run of text with the sign of a currency.
func hasPrice(n *dom.Node) bool {
	if !n.IsText() || len(strings.TrimSpace(n.Data)) > sentence {
		return false
	}
	for i := range len(n.Data) {
		if c := n.Data[i]; c == '$' {
			return true
		} else if c >= utf8.RuneSelf {
			return strings.ContainsAny(n.Data[i:], "$€£¥₹₩₽₺₪฿₫₱円元") || strings.Contains(n.Data, "zł") || strings.Contains(n.Data, "Kč")
		}
	}
	return false
}

func (e *extractor) statesPrice(n *dom.Node) bool {
	return n.Size.Text > 0 && e.hint(n).flags&price != 0 || hasPrice(n)
}

// Amount reads a figure such as 1,299.00 or 1.299,00. A separator before three digits groups thousands.
func Amount(figure string) float64 {
	whole, cents := figure, ""
	if at := strings.LastIndexAny(figure, ".,"); at >= 0 && len(figure)-at-1 != 3 {
		whole, cents = figure[:at], figure[at+1:]
	}
	amount, _ := strconv.ParseFloat(strings.Join(strings.FieldsFunc(whole, func(r rune) bool { return !unicode.IsDigit(r) }), "")+"."+cents+"0", 64)
	return amount
}

// A tag is a price where it stands.
type tag struct {
	Price
	// node is the run of text or the smallest element that holds it, and rest is what else that says.
	node *dom.Node
	rest string
	// at is how much text comes before it.
	at int32
}

// maxTags is how many of a page's prices are read.
const maxTags = 2000

// findTags returns the prices below root that stand outside sentences, and how much text precedes the heading.
func (e *extractor) findTags(root *dom.Node) (tags []tag, headingAt int32) {
	var at int32
	var taken *dom.Node
	for n := range root.Descendants() {
		if n == e.heading {
			headingAt = at
		}
		if !n.IsText() {
			continue
		}
		at += n.Size.Text
		if n.Size.Text == 0 || len(tags) >= maxTags || !hasPrice(n) && (n.Size.Text > label || e.hint(n.Parent).flags&price == 0) || taken != nil && taken.Contains(n) {
			continue
		}
		const cents = 3
		// The sign, the units and the cents may each have an element.
		node, text := n, dom.OneLine(n.Data)
		for up := n.Parent; up != root && up.Size.Text < label && (!strings.ContainsAny(text, "0123456789") || up.Size.Text <= node.Size.Text+cents); up = up.Parent {
			whole := priceText(up)
			if len(money.FindAllString(whole, 2)) > 1 {
				break
			}
			node, text = up, whole
			if up.IsBlock() || up.IsStruck() {
				break
			}
		}
		taken = node
		if !strings.ContainsAny(text, "0123456789") {
			continue
		}
		for _, match := range money.FindAllStringSubmatch(text, 3) {
			tags = append(tags, tag{Price{strings.TrimSpace(match[0]), Amount(match[1] + match[2])}, node, strings.Replace(text, match[0], "", 1), at})
		}
	}
	return tags, headingAt
}

// priceText is Text, with a point before cents that are only set apart by being raised.
func priceText(n *dom.Node) string {
	text := n.Text()
	if cents := n.FindNear(func(d *dom.Node) bool {
		return d.IsElement() && d.Size.Text == 2 && d.Prev != nil && (d.Tag == atom.Sup || strings.Contains(d.Class, "cent") || strings.Contains(d.Class, "fraction") || strings.Contains(d.Class, "decimal"))
	}); cents != nil {
		if at := strings.LastIndex(text, cents.Text()); at > 0 && isDigit(text[at-1]) {
			return text[:at] + "." + text[at:]
		}
	}
	return text
}

// priceReach is how many elements may wrap one price.
const priceReach = 4

func (t *tag) isStruck() bool {
	return t.node.IsStruck() || t.node.Above(priceReach, (*dom.Node).IsStruck) != nil
}

// formerLabel matches the words that shops put before a former price, often for screen readers only.
var formerLabel = regexp.MustCompile(`(?i)^\W*(was|(original|regular|old|list|previous|normal) price( was)?|rrp|msrp|uvp|statt|compare at( price)?)\W*$`)

// markFormerPrices strikes out each price that is named or labelled as a former one and has a lower one beside it.
// Without the lower one the name says little: "regular" is also what a price is called outside a sale.
func (e *extractor) markFormerPrices(tags []tag) {
	for i, t := range tags {
		lower := func(j int) bool {
			return j >= 0 && j < len(tags) && tags[j].Amount < t.Amount && tags[j].node != t.node && max(tags[j].at-t.at, t.at-tags[j].at) < 2*label && !tags[j].isStruck()
		}
		if t.isStruck() {
			continue
		}
		for n, level := t.node, 0; level < priceReach && n.Parent != nil && n.Size.Text < t.node.Size.Text+label; n, level = n.Parent, level+1 {
			if i > 0 && n.Contains(tags[i-1].node) || i+1 < len(tags) && n.Contains(tags[i+1].node) {
				break
			}
			h := e.hint(n)
			if h.flags&surelyFormer != 0 || (h.flags&former != 0 || e.labelledFormer[n]) && (lower(i-1) || lower(i+1)) {
				if n.IsText() {
					text := n
					n = dom.NewElement(atom.Span, "")
					text.Replace(n)
					n.Append(text).Size = text.Size
				}
				n.Part = dom.FormerPrice
				break
			}
		}
	}
}

// noteFormerLabel remembers what a label for screen readers says of the price after it.
func (e *extractor) noteFormerLabel(n *dom.Node) {
	if first := n.FirstText(); first != nil && len(first.Data) < sentence && formerLabel.MatchString(first.Data) {
		next := n.Next
		if next != nil && next.IsText() && !next.HasWords() {
			next = next.Next
		}
		e.labelledFormer[next] = true
	}
}

// priceWords matches all that may stand with a product's own price. "From", "save", "a month" and "over" make it another.
var priceWords = regexp.MustCompile(`(?i)^([\s:*().,!–−-]|now|was|only|(vat|tax) (included|incl)|our|your|sale|current|price|preis|prix|each|[A-Z]{3}\b|(incl?|excl?|ex|inkl)\.? (vat|tax|gst|mwst)|save \d+ ?%|\d+ ?%( off)?)*$`)

// soldOut matches the words for a product that cannot be had.
var soldOut = regexp.MustCompile(`(?i)^\W*(out of stock|sold out|currently unavailable)\W*$`)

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
		bare := priceWords.MatchString(t.rest) && line.Size.Text < 2*sentence && priceWords.MatchString(money.ReplaceAllString(line.Text(), " "))
		switch {
		case e.isElsewhere(t.node):
			if first == nil {
				return o
			}
		case t.isStruck():
			o.Former = t.Price
		case !bare:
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
		o.Price, o.SoldOut = first.Price, e.saysSoldOut(root, first)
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

func (e *extractor) saysSoldOut(root *dom.Node, by *tag) bool {
	var at int32
	said := false
	for n := range root.Descendants() {
		if isChoices(n) || isRadio(n) {
			return false
		}
		if !n.IsText() {
			continue
		}
		if at += n.Size.Text; at > by.at+article {
			break
		}
		if at > by.at-sentence && n.Size.Text < label && n.Size.Text > 0 {
			said = said || soldOut.MatchString(n.Data)
			if strings.EqualFold(strings.TrimSpace(n.Data), "in stock") {
				return false
			}
		}
	}
	return said && !e.canBuy
}
