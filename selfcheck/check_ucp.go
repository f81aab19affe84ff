package selfcheck

import "encoding/json"

const ucpPath = "/.well-known/ucp"

var ucp = rule{
	id: "ucp", group: groupPay, title: "Universal Commerce Protocol", optional: true, effort: effortCoding, proxiedEffort: effortCoding,
	source: "Universal Commerce Protocol specification",
	run:    forShops(judged(at(ucpPath), judgeUCP)),
	fix: ownManifest("Only if your store's backend speaks UCP.", ucpPath, `{"ucp": {
  "version": "2026-08-25", "payment_handlers": {},
  "services": {"dev.ucp.shopping": [{"version": "2026-08-25", "transport": "rest", "endpoint": "{origin}/ucp"}]}
}}`),
}

type ucpProfile struct {
	UCP struct {
		Version      string                     `json:"version"`
		Services     map[string]json.RawMessage `json:"services"`
		Capabilities json.RawMessage            `json:"capabilities"` // an object or, until January 2026, an array
	} `json:"ucp"`
	// A scanner's guide describes these two, which are not UCP's.
	ProtocolVersion string           `json:"protocol_version"`
	Services        *json.RawMessage `json:"services"`
}

func judgeUCP(_ site, doc document) finding {
	var profile ucpProfile
	if f, ok := doc.decode(&profile); !ok {
		return f
	}
	missing := lacking(member{"ucp.version", profile.UCP.Version != ""}, member{"ucp.services", len(profile.UCP.Services) > 0})
	switch {
	case missing == "":
		f := doc.passes("The profile offers "+count(len(profile.UCP.Services), "service")+" under version "+clip(profile.UCP.Version)+".", jsonType)
		if doc.Redirects > 0 || isPrivate(doc.Response) {
			f.warn("UCP wants the profile served with no redirect and with Cache-Control: public.")
		}
		return f
	case profile.ProtocolVersion != "" && profile.Services != nil:
		f := doc.passes("There is a profile for version "+clip(profile.ProtocolVersion)+".", jsonType)
		f.warn("Its members are at the top level. UCP clients look for them inside a ucp object.")
		return f
	}
	return doc.malformed("lacks %s", missing)
}
