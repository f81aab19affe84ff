package selfcheck

import (
	"bytes"
	"strings"
)

var ap2 = rule{
	id: "ap2", group: groupPay, title: "Agent Payments Protocol", optional: true, effort: effortCoding, proxiedEffort: effortCoding,
	source: "Agent Payments Protocol specification",
	run:    forShops(judged(atAny(agentCardPath, ucpPath), judgeAP2)),
	fix:    needsBackend("Declare the AP2 extension in the A2A agent card, or the ap2_mandate capability in the UCP profile."),
}

// judgeAP2 takes the two documents that can carry it: the A2A card and the UCP profile.
func judgeAP2(_ site, docs []document) finding {
	var card agentCard
	var profile ucpProfile
	cardFinding, _ := docs[0].decode(&card)
	profileFinding, _ := docs[1].decode(&profile)
	for _, extension := range card.Capabilities.Extensions {
		if strings.Contains(extension.URI, "google-agentic-commerce/ap2") {
			return pass("The A2A card declares the AP2 extension.").from(docs[0].Response)
		}
	}
	switch {
	case bytes.Contains(profile.UCP.Capabilities, []byte(`.ap2_mandate"`)):
		return pass("The UCP profile declares AP2 mandates.").from(docs[1].Response)
	case cardFinding.status == CouldNotRun:
		return cardFinding
	case profileFinding.status == CouldNotRun:
		return profileFinding
	}
	return fail(Absent, "Neither an A2A card nor a UCP profile declares AP2.").from(docs[0].Response, docs[1].Response)
}
