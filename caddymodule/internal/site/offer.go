package site

import (
	"cmp"
	"encoding/json"
	"net/http"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/mcp"
	"example.org/agentready/wellknown"
)

// identity returns the site's name and description: the operator's, else the home page's.
func (s *Site) identity() (name, description string) {
	name, description = s.config.Offer.Name, s.config.Offer.Description
	if crawler := s.index.crawler(); crawler != nil {
		home := crawler.Home()
		return cmp.Or(name, home.SiteName, home.Title), cmp.Or(description, home.Description)
	}
	return name, description
}

// describe returns what the site offers now, to clients that know it as origin.
// Every generated document comes from this, so they cannot disagree.
func (s *Site) describe(now standing, origin string) wellknown.Site {
	if s.own == nil {
		return wellknown.Site{Origin: origin}
	}
	if now.access != accessOpen || !now.reach.wellKnown {
		// Whoever is refused needs to learn how to sign in, and nothing else.
		return wellknown.Site{Origin: origin, Name: s.config.Offer.Name, OAuth: s.config.Offer.OAuth}
	}
	return s.describeOpen(now, origin)
}

func (s *Site) describeOpen(now standing, origin string) wellknown.Site {
	offer := s.config.Offer
	offer.Origin = origin
	offer.Name, offer.Description = s.identity()
	offer.Negotiation, offer.Twins = !s.config.Markdown.NoNegotiation, !s.config.Markdown.NoTwins
	offer.HasLLMsText, offer.SearchAPI = now.hasLLMsText, now.indexed
	if now.indexed && s.config.BuiltInMCP {
		offer.MCP = s.generated.builtInServer
	}
	return offer
}

func (s *Site) describeBuiltInServer() *wellknown.MCPServer {
	info := mcp.Describe(s.config.Address)
	tools, _ := json.Marshal(info.Tools) // each is valid JSON
	return &wellknown.MCPServer{Name: info.Name, Version: info.Version, ProtocolVersions: info.ProtocolVersions, Tools: tools}
}

// serveWithChallenges points the origin's Bearer challenges at the resource metadata.
func (s *Site) serveWithChallenges(w http.ResponseWriter, req *Request) error {
	point := func(header http.Header) {
		if header["Www-Authenticate"] != nil {
			wellknown.Site{Origin: req.publicOrigin(), OAuth: s.config.Offer.OAuth}.AddResourceMetadata(header)
		}
	}
	res, err := capture.Run(req.HTTP.Context(), w, capture.Policy{
		Decide: func(_ int, header http.Header) capture.Action {
			point(header)
			return capture.Forward
		},
	}, func(w http.ResponseWriter) error { return s.route(w, req) })
	if res.Status == 0 {
		point(w.Header()) // Caddy's own handlers refuse by returning an error
	}
	return err
}
