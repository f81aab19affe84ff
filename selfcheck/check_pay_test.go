package selfcheck_test

import (
	"encoding/base64"
	"testing"
)

const ucpPath = "/.well-known/ucp"

func store(changes site) site {
	return site{"/": html(homeHTML + `<script src="//cdn.shopify.com/s/a.js"></script><a href="/cart">Cart</a> $1.50 $2.50 €3,50`)}.with(changes)
}

func TestX402(t *testing.T) {
	terms := base64.StdEncoding.EncodeToString([]byte(`{"x402Version": 2, "accepts": [{"scheme": "exact"}]}`))
	vendor := homeHTML + `<p>Better than Shopify and WooCommerce</p><a href="/product/a">A</a><script type="application/ld+json">{"@type": "Offer"}</script>`
	testCheck(t, "x402", map[string]fixture{
		"version 2":         {changes: store(site{"/api": header("Payment-Required", terms, answer(402, "{}"))}), want: passes, says: "version 2"},
		"version 1":         {changes: store(site{"/api/v1": answer(402, `{"x402Version": 1, "accepts": [{}]}`)}), want: passes, says: "version 1"},
		"a bare 402":        {changes: store(site{"/api": answer(402, "Pay")}), want: malformed},
		"not detected":      {changes: store(nil), want: absent, says: "not detected"},
		"a software vendor": {changes: site{"/": html(vendor)}, want: notApplicable},
	})
}

func TestMPP(t *testing.T) {
	testCheck(t, "mpp", map[string]fixture{
		"a paid operation": {changes: store(jsonAt("/openapi.json", `{"paths": {"/a": {"summary": "A", "get": {"x-payment-info": {"intent": "charge"}}}}}`)), want: passes},
		"a challenge":      {changes: store(site{"/api": header("WWW-Authenticate", `Payment id="1"`, answer(402, ""))}), want: passes},
		"only in a realm":  {changes: store(site{"/api": header("WWW-Authenticate", `Basic realm="a, Payment b"`, answer(402, ""))}), want: absent},
		"only in prose":    {changes: store(jsonAt("/openapi.json", `{"info": {"title": "x-payment-info"}}`)), want: absent},
	})
}

func TestUCP(t *testing.T) {
	testCheck(t, "ucp", map[string]fixture{
		"current":           {changes: store(jsonAt(ucpPath, `{"ucp": {"version": "2026-08-25", "services": {"dev.ucp.shopping": [{}]}}}`)), want: passes},
		"January's":         {changes: store(jsonAt(ucpPath, `{"ucp": {"version": "2026-01-11", "services": {"dev.ucp.shopping": {}}, "capabilities": []}}`)), want: passes},
		"a scanner's guide": {changes: store(jsonAt(ucpPath, `{"protocol_version": "1", "services": []}`)), want: passes, warns: "top level"},
		"no services":       {changes: store(jsonAt(ucpPath, `{"ucp": {"version": "2026-08-25"}}`)), want: malformed},
		"missing":           {changes: store(nil), want: absent},
	})
}

func TestACP(t *testing.T) {
	acp := func(protocol, base string) site {
		return store(jsonAt("/.well-known/acp.json", `{"protocol": {"version": "2026-04-17", `+protocol+`}, "api_base_url": "`+base+
			`", "transports": ["rest"], "capabilities": {"services": ["checkout"]}}`))
	}
	testCheck(t, "acp", map[string]fixture{
		"complete":        {changes: acp(`"name": "acp", "supported_versions": ["2026-04-17"]`, origin), want: passes},
		"one version":     {changes: acp(`"name": "acp"`, origin), want: passes, warns: "supported_versions"},
		"a relative base": {changes: acp(`"name": "acp"`, "/acp"), want: malformed, says: "absolute"},
		"another ACP":     {changes: acp(`"name": "agent-client"`, origin), want: malformed},
	})
}

func TestAP2(t *testing.T) {
	testCheck(t, "ap2", map[string]fixture{
		"by A2A":  {changes: store(jsonAt(agentCardPath, `{"capabilities": {"extensions": [{"uri": "https://github.com/google-agentic-commerce/ap2/v1"}]}}`)), want: passes},
		"by UCP":  {changes: store(jsonAt(ucpPath, `{"ucp": {"capabilities": {"dev.ucp.common.payment.ap2_mandate": []}}}`)), want: passes},
		"neither": {changes: store(jsonAt(agentCardPath, `{"description": "google-agentic-commerce/ap2"}`)), want: absent},
	})
}
