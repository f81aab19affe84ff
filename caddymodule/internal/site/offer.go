package site

import (
	"cmp"

	"example.org/agentready/wellknown"
)

// identity returns the site's name and description: the operator's, else the site's own.
func (s *Site) identity() (name, description string) {
	name, description = s.config.Offer.Name, s.config.Offer.Description
	if crawler := s.index.crawler(); crawler != nil {
		ownName, ownDescription := crawler.Identity()
		return cmp.Or(name, ownName), cmp.Or(description, ownDescription)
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
		return wellknown.Site{Origin: origin, Name: s.config.Offer.Name, OAuth: s.config.Offer.OAuth, MCP: s.config.Offer.MCP, SignInOnly: true}
	}
	return s.describeOpen(now, origin)
}

func (s *Site) describeOpen(now standing, origin string) wellknown.Site {
	offer := s.config.Offer
	offer.Origin = origin
	offer.Name, offer.Description = s.identity()
	offer.Negotiation, offer.Twins = !s.config.Markdown.NoNegotiation, s.hasTwin("/")
	offer.HasLLMsText, offer.SearchAPI = now.hasLLMsText, now.indexed
	if now.indexed && now.reach.calls {
		offer.MCP = s.index.toolsAt(origin).card
	}
	return offer
}
