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

const (
	codes    = `USD|EUR|GBP|CHF|AUD|CAD|NZD|SGD|HKD|MXN|BRL|ZAR|AED|SEK|NOK|DKK|PLN|CZK|HUF|RON|JPY|CNY|INR`
	currency = `(?:(?:\b(?:` + codes + `|[A-Z]{1,2}) ?)?[$€£¥￥₹₩₽₺₪฿₫₱]|\b(?:` + codes + `|Rs\.?|kr\.?|Ft|lei)|zł|Kč|円|元|원)`
	// India groups all but the last three digits in pairs.
	figure = `\d{1,3}(?:,\d\d)*(?:[., '’]\d{3})+(?:[.,]\d\d?)?|\d+(?:[.,]\d\d?)?`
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
			return strings.ContainsAny(n.Data[i:], "$€£¥￥₹₩₽₺₪฿₫₱円元원") || strings.Contains(n.Data, "zł") || strings.Contains(n.Data, "Kč")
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
	// start is its first run of text.
	start *dom.Node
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
			if hasSeveralPrices(whole) {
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
			tags = append(tags, tag{Price{strings.TrimSpace(match[0]), Amount(match[1] + match[2])}, node, strings.Replace(text, match[0], "", 1), n, at})
		}
	}
	return tags, headingAt
}

// hasSeveralPrices spares most texts the slow search: two prices have more between their digits than a point or a space.
func hasSeveralPrices(text string) bool {
	digits := strings.TrimFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	return strings.Trim(digits, "0123456789., ") != "" && len(money.FindAllString(text, 2)) > 1
}

// priceText is Text, with a point before cents that are only set apart by being raised.
func priceText(n *dom.Node) string {
	text := n.Text()
	if cents := n.FindNear(func(d *dom.Node) bool {
		return d.IsElement() && d.Size.Text == 2 && d.Prev != nil && (d.Tag == atom.Sup || strings.Contains(d.Class, "cent") || strings.Contains(d.Class, "fraction") || strings.Contains(d.Class, "decimal"))
	}); cents != nil {
		if at := strings.LastIndex(text, cents.Text()); at > 0 && at < len(text) && isDigit(text[at-1]) && isDigit(text[at]) {
			point := "."
			if strings.Contains(text[:at], ".") {
				point = ","
			}
			if digits := cents.FirstText(); digits != nil && cents.Tag != atom.Sup {
				// Markdown has no stylesheet to set them apart.
				digits.Data = point + strings.TrimSpace(digits.Data)
			}
			return text[:at] + point + text[at:]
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
var formerLabel = regexp.MustCompile(`(?i)^\W*(was|(original|regular|old|list|previous|normal) price( was)?|rrp|msrp|mrp|uvp|statt|compare at( price)?)\W*$`)

// markFormerPrices strikes out each price that is named or labelled as a former one and has a lower one beside it.
// Without the lower one the name says little: "regular" is also what a price is called outside a sale.
func (e *extractor) markFormerPrices(tags []tag) {
	for i, t := range tags {
		lower := func(j int) bool {
			return j >= 0 && j < len(tags) && tags[j].Amount < t.Amount && tags[j].node != t.node && max(tags[j].at-t.at, t.at-tags[j].at) < 2*label && !tags[j].isStruck() &&
				standsBy(t.node, tags[j].node) && standsBy(tags[j].node, t.node)
		}
		if t.isStruck() {
			continue
		}
		for n, level := t.start, 0; level < 2*priceReach && n.Parent != nil && n.Size.Text < t.node.Size.Text+label; n, level = n.Parent, level+1 {
			if i > 0 && n.Contains(tags[i-1].node) || i+1 < len(tags) && n.Contains(tags[i+1].node) {
				break
			}
			h := e.hint(n)
			if h.flags&surelyFormer != 0 || (h.flags&former != 0 || e.labelledFormer[n] || n == t.node && formerLabel.MatchString(t.rest)) && (lower(i-1) || lower(i+1)) {
				if t.node.Contains(n) {
					n = t.node
				}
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

// standsBy reports whether no title or link goes with a price alone, as it would if the other were that of the next card.
func standsBy(price, other *dom.Node) bool {
	box := price
	for box.Parent != nil && !box.Parent.Contains(other) {
		box = box.Parent
	}
	return box.Size.Links == 0 && !hasHeading(box)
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
