package selfcheck

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"example.org/agentready/selfcheck/internal/fetch"
	"example.org/agentready/selfcheck/internal/page"
)

const (
	// minShopSignals fits the recorded verdicts of Cloudflare's scanner: a
	// software vendor's page shows two.
	minShopSignals = 3
	minPrices      = 3
	// maxPriceMatches bounds the search for different prices.
	maxPriceMatches = 100
)

// shopMarkers are asset paths, since a platform's name in prose proves nothing.
var shopMarkers = []struct{ signal, marker string }{
	{"Shopify", "cdn.shopify.com/"},
	{"Shopify", "/cdn/shop/"},
	{"WooCommerce", "/wp-content/plugins/woocommerce"},
	{"BigCommerce", ".bigcommerce.com/s-"},
	{"Magento", "text/x-magento-init"},
	{"PrestaShop", "/modules/ps_shoppingcart"},
	{"PayPal", "paypal.com/sdk/"},
	{"Stripe", "js.stripe.com/"},
	{"Apple Pay", "apple-pay"},
}

var (
	offerType = regexp.MustCompile(`"@type"\s*:\s*\[?\s*"(?:Product|Offer|AggregateOffer)"`)
	shopPath  = regexp.MustCompile(`/(cart|basket|checkout|product|shop|store|buy)s?(?:/|\.\w+$|$)`)
	price     = regexp.MustCompile(`[$€£¥₹] ?\d+[.,]\d\d|\d[.,]\d\d(?: |\x{a0}|&nbsp;)?€`)
)

// shopSignals lists what makes a home page look like a store's.
func shopSignals(s site, home *fetch.Response, p *page.Page) []string {
	var signals []string
	for _, m := range shopMarkers {
		if bytes.Contains(home.Body, []byte(m.marker)) {
			signals = append(signals, m.signal)
		}
	}
	if slices.ContainsFunc(p.JSONLD, offerType.MatchString) {
		signals = append(signals, "product data")
	}
	for _, a := range p.Anchors {
		if match := shopPath.FindStringSubmatch(strings.ToLower(a.URL.Path)); match != nil && s.owns(a.URL) {
			signals = append(signals, "a "+match[1]+" link")
		}
	}
	if len(distinct(price.FindAllString(string(first(home.Body, maxDocumentBytes)), maxPriceMatches))) >= minPrices {
		signals = append(signals, "prices")
	}
	return distinct(signals)
}

// forShops keeps a check from running on any other site.
func forShops(run func(*scan) finding) func(*scan) finding {
	return func(s *scan) finding {
		signals := s.shopSignals()
		if len(signals) < minShopSignals {
			return notApplicable("The home page does not look like a store.")
		}
		f := run(s)
		f.observe("Signs of a store", listAll(signals))
		return f
	}
}

// needsBackend is the fix for a protocol that no file can supply.
func needsBackend(how string) func(site, finding) string {
	return func(site, finding) string { return "Only if your payment backend supports it. " + how }
}
