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
	// minStoreSignals fits the recorded verdicts of Cloudflare's scanner: a
	// software vendor's page shows two.
	minStoreSignals = 3
	minPrices       = 3
	// maxPriceMatches bounds the search for different prices.
	maxPriceMatches = 100
)

// storeMarkers are asset paths, since a platform's name in prose proves nothing.
var storeMarkers = []struct{ signal, marker string }{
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
	storePath = regexp.MustCompile(`/(cart|basket|checkout|product|shop|store|buy)s?(?:/|\.\w+$|$)`)
	price     = regexp.MustCompile(`[$€£¥₹] ?\d+[.,]\d\d|\d[.,]\d\d(?: |\x{a0}|&nbsp;)?€`)
)

// storeSignals lists what makes a home page look like a store's.
func storeSignals(s site, home *fetch.Response, p *page.Page) []string {
	var signals []string
	for _, m := range storeMarkers {
		if bytes.Contains(home.Body, []byte(m.marker)) {
			signals = append(signals, m.signal)
		}
	}
	if slices.ContainsFunc(p.JSONLD, offerType.MatchString) {
		signals = append(signals, "product data")
	}
	for _, a := range p.Anchors {
		if match := storePath.FindStringSubmatch(strings.ToLower(a.URL.Path)); match != nil && s.owns(a.URL) {
			signals = append(signals, "a "+match[1]+" link")
		}
	}
	if len(distinct(price.FindAllString(string(first(home.Body, maxDocumentBytes)), maxPriceMatches))) >= minPrices {
		signals = append(signals, "prices")
	}
	return distinct(signals)
}

// forStores keeps a check from running on any other site.
func forStores(run func(*scan) finding) func(*scan) finding {
	return func(s *scan) finding {
		signals := s.storeSignals()
		if len(signals) < minStoreSignals {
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
