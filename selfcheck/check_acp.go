package selfcheck

import "net/url"

const acpPath = "/.well-known/acp.json"

var acp = rule{
	id: "acp", group: groupPay, title: "Agentic Commerce Protocol", optional: true, effort: effortCoding, proxiedEffort: effortCoding,
	source: "Agentic Commerce Protocol, discovery RFC",
	run:    forShops(judged(at(acpPath), judgeACP)),
	fix: ownManifest("Only if your store's backend speaks ACP.", acpPath, `{
  "protocol": {"name": "acp", "version": "2026-04-17", "supported_versions": ["2026-04-17"]},
  "api_base_url": "{origin}/acp", "transports": ["rest"], "capabilities": {"services": ["checkout"]}
}`),
}

func judgeACP(_ site, doc document) finding {
	var discovery struct {
		Protocol struct {
			Name      string   `json:"name"`
			Version   string   `json:"version"`
			Supported []string `json:"supported_versions"`
		} `json:"protocol"`
		Base         string   `json:"api_base_url"`
		Transports   []string `json:"transports"`
		Capabilities struct {
			Services []string `json:"services"`
		} `json:"capabilities"`
	}
	if f, ok := doc.decode(&discovery); !ok {
		return f
	}
	base, err := url.Parse(discovery.Base)
	if missing := lacking(
		member{`the protocol.name "acp"`, discovery.Protocol.Name == "acp"},
		member{"protocol.version", discovery.Protocol.Version != ""},
		member{"an absolute api_base_url", err == nil && base.IsAbs()},
		member{"transports", len(discovery.Transports) > 0},
		member{"capabilities.services", len(discovery.Capabilities.Services) > 0},
	); missing != "" {
		return doc.malformed("lacks %s", missing)
	}
	f := doc.passes("The store offers "+list(discovery.Capabilities.Services)+" by ACP.", jsonType)
	if len(discovery.Protocol.Supported) == 0 {
		f.warn("The schema also requires protocol.supported_versions.")
	}
	return f
}
