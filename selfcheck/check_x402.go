package selfcheck

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
)

// paidPaths are where the hosted scanners look for a request for payment.
var paidPaths = []string{"/", "/api", "/api/v1"}

var x402 = rule{
	id: "x402", group: groupPay, title: "x402 payments", optional: true, effort: effortCoding, proxiedEffort: effortCoding,
	source: "x402 specification, versions 1 and 2",
	run:    forShops(judged(atAny(paidPaths...), anyOf(judgeX402))),
	fix:    needsBackend("Its paid routes answer 402 with their terms in a PAYMENT-REQUIRED header."),
}

func judgeX402(_ site, doc document) finding {
	if doc.Status != http.StatusPaymentRequired {
		if f, _ := arrived(doc.name(), doc.Response); f.status == CouldNotRun {
			return f
		}
		return fail(Absent, "x402 was not detected at %s. Paid routes elsewhere cannot be seen.", listAll(paidPaths)).from(doc.Response)
	}
	encoded := doc.Text() // version 1
	if header := doc.Header.Get("Payment-Required"); header != "" {
		encoded, _ = base64.RawStdEncoding.DecodeString(strings.TrimRight(header, "="))
	}
	var terms struct {
		X402Version int               `json:"x402Version"`
		Accepts     []json.RawMessage `json:"accepts"`
	}
	if unmarshal(encoded, &terms); terms.X402Version == 0 || len(terms.Accepts) == 0 {
		return doc.malformed("answers 402, but not with x402Version and accepts")
	}
	return pass("%s asks for payment by x402, version %d.", doc.name(), terms.X402Version).from(doc.Response)
}
