package markdown

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
	"example.org/agentready/internal/markdown/extract"
)

// product holds the facts that a shopper asks first.
type product struct {
	name, brand, sku, currency, rating, description string
	// former is the price before a sale, as the page shows it.
	former               string
	prices, availability []string
}

// findProduct returns the product that the page is about. A page that describes several is a listing.
func findProduct(linked *linkedData, meta *metadata) (p product, ok bool) {
	title := strings.ToLower(meta.title + " " + meta.first("og:title"))
	names := map[string]bool{}
	for _, t := range linked.products {
		names[strings.ToLower(t.Name.String())] = true
	}
	delete(names, "")
	for _, t := range linked.products {
		// Review plugins describe the same product again.
		name := t.Name.String()
		if len(names) <= 1 || strings.Contains(title, strings.ToLower(name)) && (p.name == "" || strings.EqualFold(name, p.name)) {
			p.add(&t)
		}
	}
	if item := meta.items["Product"]; len(linked.products) == 0 && item != nil && item.FindTag(atom.H1) != nil {
		p.addMicrodata(item)
	}
	if price := meta.first("product:price:amount", "og:price:amount"); price != "" && p.prices == nil {
		p.addOffer(&thing{
			Price:         values{price},
			PriceCurrency: values{meta.first("product:price:currency", "og:price:currency")},
			Availability:  values{meta.first("product:availability", "og:availability")},
		})
		p.name = cmp.Or(p.name, values{meta.first("og:title")}.String())
	}
	return p, p.prices != nil || p.availability != nil || p.rating != ""
}

func (p *product) add(t *thing) {
	p.name = cmp.Or(p.name, t.Name.String())
	p.brand = cmp.Or(p.brand, t.Brand.first().Name.String())
	p.sku = cmp.Or(p.sku, t.SKU.String())
	if p.description == "" && t.Description != nil {
		p.description = dom.Shorten(plainText(t.Description[0]), maxDescription)
	}
	rating := t.AggregateRating.first()
	p.addRating(&rating)
	offers := t.Offers.all()
	for _, variant := range t.HasVariant.all() {
		offers = append(offers, variant.Offers.all()...)
	}
	for _, offer := range offers {
		p.addOffer(&offer)
		for _, inner := range offer.Offers.all() {
			p.addOffer(&inner)
		}
	}
}

func (p *product) addRating(t *thing) {
	value, count := t.RatingValue.String(), cmp.Or(t.RatingCount.String(), t.ReviewCount.String())
	if p.rating != "" || value == "" || count == "0" {
		return
	}
	p.rating = value + " out of " + cmp.Or(t.BestRating.String(), "5")
	if count == "1" {
		p.rating += " (1 rating)"
	} else if count != "" {
		p.rating += " (" + count + " ratings)"
	}
}

func (p *product) addOffer(offer *thing) {
	prices, currency := []values{offer.Price, offer.LowPrice, offer.HighPrice}, offer.PriceCurrency.String()
	for _, specified := range offer.PriceSpecification.all() {
		// A price with a type is the one before a sale.
		if kind := schemaName(specified.PriceType.String()); offer.Price == nil && (kind == "" || kind == "SalePrice") {
			prices = append(prices, specified.Price)
		}
		currency = cmp.Or(currency, specified.PriceCurrency.String())
	}
	if p.currency = cmp.Or(p.currency, currency); currency != "" && currency != p.currency {
		return
	}
	for _, price := range prices {
		if price.String() != "" {
			p.prices = append(p.prices, price.String())
		}
	}
	const mostStates = 4
	if state := inWords(schemaName(offer.Availability.String())); state != "" && len(p.availability) < mostStates && !slices.Contains(p.availability, state) {
		p.availability = append(p.availability, state)
	}
}

func (p *product) addMicrodata(item *dom.Node) {
	property := func(name string) values {
		n := item.Find(func(n *dom.Node) bool { return n.Attr("itemprop") == name })
		if n == nil {
			return nil
		}
		return values{cmp.Or(n.Attr("content"), n.Attr("href"), n.Text())}
	}
	p.sku = property("sku").String()
	p.addOffer(&thing{Price: property("price"), PriceCurrency: property("priceCurrency"), Availability: property("availability")})
	if count := slices.Concat(property("ratingCount"), property("reviewCount")); count != nil {
		p.addRating(&thing{RatingValue: property("ratingValue"), BestRating: property("bestRating"), RatingCount: count})
	}
}

// inWords turns "InStock" into "In stock".
func inWords(name string) string {
	var words []rune
	previous := ' '
	for i, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			words = append(words, ' ')
		}
		if previous = r; i == 0 {
			words = append(words, unicode.ToUpper(r))
		} else {
			words = append(words, unicode.ToLower(r))
		}
	}
	return string(words)
}

// reconcile brings the facts into line with what the page shows, and reports whether that has a price to state.
// Structured data is often stale, or for another currency or variant, and a wrong fact is worse than none.
func (p *product) reconcile(shown extract.Offer, declared bool) bool {
	if !declared && (!shown.Sells || shown.Price.Text == "") {
		return false
	}
	amounts := make([]float64, len(p.prices))
	for i, price := range p.prices {
		amounts[i] = amountOf(price)
	}
	isShown := func(amount float64) bool { return slices.Contains(shown.Amounts, amount) }
	switch {
	case shown.Price.Text != "" && (len(amounts) == 0 || shown.Price.Amount < slices.Min(amounts) || shown.Price.Amount > slices.Max(amounts) || isOtherCurrency(shown.Price.Text, p.currency)):
		p.prices, p.currency = []string{shown.Price.Text}, ""
	case len(amounts) > 0 && slices.Max(amounts) == 0, shown.Doubtful && !slices.ContainsFunc(amounts, isShown):
		p.prices = nil
	}
	if p.former = shown.Former.Text; shown.Stock != "" && len(p.availability) < 2 {
		p.availability = []string{shown.Stock}
	}
	return true
}

// isOtherCurrency reports whether the sign in a price as shown rules out a currency's code.
func isOtherCurrency(shown, code string) bool {
	sign := map[string]string{"USD": "$", "CAD": "$", "AUD": "$", "EUR": "€", "GBP": "£"}[code]
	return sign != "" && strings.ContainsAny(shown, "$€£") && !strings.Contains(shown, sign)
}

// amountOf reads a price of schema.org, which should have a point but may be written as people do.
func amountOf(price string) float64 {
	if amount, err := strconv.ParseFloat(price, 64); err == nil {
		return amount
	}
	return extract.Amount(strings.TrimFunc(price, func(r rune) bool { return !unicode.IsDigit(r) }))
}

// price returns the one price, or the range of the variants' prices.
func (p *product) price() string {
	if p.prices == nil {
		return ""
	}
	byAmount := func(a, b string) int { return cmp.Compare(amountOf(a), amountOf(b)) }
	price, highest := slices.MinFunc(p.prices, byAmount), slices.MaxFunc(p.prices, byAmount)
	if byAmount(price, highest) != 0 {
		price += " to " + highest
	}
	return strings.TrimSpace(price + " " + p.currency)
}

// facts returns the product as a list. Its name and description are there only if the content lacks them.
func (p *product) facts(content extract.Content) *dom.Node {
	name, description, availability := p.name, p.description, strings.Join(p.availability, ", ")
	if content.Heading != nil && strings.EqualFold(content.Heading.Text(), name) {
		name = ""
	}
	if description != "" && mostlyIn(description, content.Root.Text()) {
		description = ""
	}
	if len(p.availability) > 1 {
		availability += " (by variant)"
	}
	list := dom.NewElement(atom.Ul, "")
	for _, fact := range [][2]string{
		{"Product", name}, {"Price", p.price()}, {"Former price", p.former}, {"Availability", availability}, {"Rating", p.rating}, {"Brand", p.brand}, {"SKU", p.sku}, {"Description", description},
	} {
		if fact[1] != "" {
			list.Insert(dom.NewElement(atom.Li, fact[0]+": "+fact[1]), nil)
		}
	}
	return list
}

// mostlyIn reports whether text has three quarters of the words of part.
func mostlyIn(part, text string) bool {
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	missing := map[string]bool{}
	for word := range strings.FieldsFuncSeq(part, notLetter) {
		missing[word] = true
	}
	words := len(missing)
	for word := range strings.FieldsFuncSeq(text, notLetter) {
		delete(missing, word)
	}
	return 4*len(missing) <= words
}
