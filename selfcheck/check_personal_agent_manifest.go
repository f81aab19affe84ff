package selfcheck

import (
	"encoding/json"
	"strings"
)

const poppyPath = "/.well-known/poppy.json"

var personalAgentManifest = rule{
	id: "personal-agent-manifest", group: groupOffer, title: "Personal agent manifest", optional: true, effort: effortFile, proxiedEffort: effortFile,
	source: "Personal Agent Protocol 1.1",
	run:    judged(at(poppyPath), judgePersonalAgentManifest),
	fix: ownManifest("Only if the site wants to greet personal agents.", poppyPath,
		`{"protocol_version": "1.0", "organization": {"name": "Your name", "domain": "{host}"}, "web": {}}`),
}

func judgePersonalAgentManifest(_ site, doc document) finding {
	var manifest struct {
		Version      string `json:"protocol_version"`
		Organization struct {
			Name   string `json:"name"`
			Domain string `json:"domain"`
		} `json:"organization"`
		Web   *json.RawMessage  `json:"web"`
		Agent *json.RawMessage  `json:"agent"`
		APIs  []json.RawMessage `json:"apis"`
	}
	if f, ok := doc.decode(&manifest); !ok {
		return f
	}
	organization := manifest.Organization
	if missing := lacking(
		member{"protocol_version", manifest.Version != ""},
		member{"organization.name", organization.Name != ""},
		member{"organization.domain", organization.Domain != ""},
		member{"one of web, apis and agent", manifest.Web != nil || manifest.Agent != nil || len(manifest.APIs) > 0},
	); missing != "" {
		return doc.malformed("lacks %s", missing)
	}
	if host := strings.TrimSuffix(doc.URL.Host, ":443"); !strings.EqualFold(organization.Domain, host) {
		return doc.malformed("gives the domain %s, but agents want the host that serves it, %s", clip(organization.Domain), clip(host))
	}
	if doc.URL.RequestURI() != poppyPath {
		return doc.malformed("redirects to another path, which agents do not accept")
	}
	return doc.passes("The manifest of "+clip(organization.Name)+" is for version "+clip(manifest.Version)+".", jsonType)
}
