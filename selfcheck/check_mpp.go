package selfcheck

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"example.org/agentready/internal/httpfield"
)

var mpp = rule{
	id: "mpp", group: groupPay, title: "Machine Payments Protocol", optional: true, effort: effortCoding, proxiedEffort: effortCoding,
	source: "Machine Payments Protocol specification",
	run:    forShops(judged(atAny(slices.Concat([]string{openAPIPath}, paidPaths)...), judgeMPP)),
	fix:    needsBackend("Give each paid operation in " + openAPIPath + " an x-payment-info member and a 402 response."),
}

// judgeMPP takes the OpenAPI description, then the answers of the paid paths.
func judgeMPP(_ site, docs []document) finding {
	for _, doc := range docs {
		if doc.Status == http.StatusPaymentRequired && challenges(doc.Header.Values("WWW-Authenticate"), "Payment") {
			return pass("%s asks for payment by MPP.", doc.name()).from(doc.Response)
		}
	}
	var description struct {
		Paths map[string]map[string]struct {
			Payment *json.RawMessage `json:"x-payment-info"`
		} `json:"paths"`
	}
	if f, ok := docs[0].decode(&description); !ok && f.status == CouldNotRun {
		return f
	}
	paid := 0
	for _, operations := range description.Paths {
		for _, operation := range operations {
			if operation.Payment != nil {
				paid++
			}
		}
	}
	if paid == 0 {
		return fail(Absent, "No operation in %s has x-payment-info, and no Payment challenge was seen.", openAPIPath).from(docs[0].Response)
	}
	return pass("%s has %s.", openAPIPath, count(paid, "paid operation")).from(docs[0].Response)
}

// challenges reports whether WWW-Authenticate fields offer the scheme.
func challenges(fields []string, scheme string) bool {
	for offer := range httpfield.Members(fields) {
		if name, _, _ := strings.Cut(offer, " "); strings.EqualFold(name, scheme) {
			return true
		}
	}
	return false
}
