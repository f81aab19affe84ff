package selfcheck

import (
	"cmp"
	"slices"
)

const agentCardPath = "/.well-known/agent-card.json"

var a2aAgentCard = rule{
	id: "a2a-agent-card", group: groupOffer, title: "A2A agent card", optional: true, effort: effortCoding, proxiedEffort: effortCoding,
	source: "A2A specification 1.0",
	run:    judged(atAny(agentCardPath, "/.well-known/agent.json"), judgeAgentCards),
	fix: ownManifest("Only if the site runs an A2A agent; an MCP server is not one.", agentCardPath, `{
  "name": "Assistant", "description": "Answers questions about {host}.", "version": "1.0.0",
  "supportedInterfaces": [{"url": "{origin}/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
  "capabilities": {}, "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"],
  "skills": [{"id": "ask", "name": "Ask", "description": "Answers a question.", "tags": ["help"]}]
}`),
}

// agentCard has the members of versions 0.3 and 1.0.
type agentCard struct {
	Name                 string           `json:"name"`
	URL                  string           `json:"url"`
	SupportedInterfaces  []agentInterface `json:"supportedInterfaces"`
	AdditionalInterfaces []agentInterface `json:"additionalInterfaces"`
	Skills               []struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"skills"`
	Capabilities struct {
		Extensions []struct {
			URI string `json:"uri"`
		} `json:"extensions"`
	} `json:"capabilities"`
}

type agentInterface struct {
	URL string `json:"url"`
}

// judgeAgentCards believes the older address only when it holds a card, since
// unrelated formats use it too.
func judgeAgentCards(_ site, docs []document) finding {
	current := judgeAgentCard(docs[0])
	if older := judgeAgentCard(docs[1]); current.status != Pass && older.status == Pass {
		older.warn("The card is at the address from before version 0.3; publish it at %s.", agentCardPath)
		return older
	}
	return current
}

func judgeAgentCard(doc document) finding {
	var card agentCard
	if f, ok := doc.decode(&card); !ok {
		return f
	}
	endpoint := card.URL
	for _, i := range slices.Concat(card.SupportedInterfaces, card.AdditionalInterfaces) {
		endpoint = cmp.Or(endpoint, i.URL)
	}
	if missing := lacking(member{"a name", card.Name != ""}, member{"an interface", endpoint != ""}, member{"skills", len(card.Skills) > 0}); missing != "" {
		return doc.malformed("lacks %s", missing)
	}
	return doc.passes("The agent "+clip(card.Name)+" has "+count(len(card.Skills), "skill")+", at "+clip(endpoint)+".", jsonType, "application/a2a-agent-card+json")
}
