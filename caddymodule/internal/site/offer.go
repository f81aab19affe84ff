package site

import (
	"cmp"
	"net/url"

	"example.org/agentready/wellknown"
)

// view is how one client knows the site, and what it may be told of it.
type view struct {
	// origin is the site's scheme and host.
	origin string
	// homeOpen says that the front gives the home page, which has the site's name.
	homeOpen    bool
	negotiation bool
}

// ownView is that of a client with nothing in front.
func (s *Site) ownView() view {
	own := view{origin: "https://host", homeOpen: true, negotiation: true}
	if s.own != nil {
		own.origin = s.config.Address.String()
	}
	return own
}

// view waits for the front, since a cache may keep what is made from it for an hour.
func (req *Request) view() view {
	if req.fronted() && !req.homeIsOpen() {
		req.atFront(req.HTTP.Context(), req.site.homePath())
		_ = req.mayLoad(req.HTTP.Context(), req.site.loadsOf(req.site.homePath())) // the front remembers its answers
	}
	return view{origin: req.publicOrigin(), homeOpen: req.homeIsOpen(), negotiation: req.site.config.Markdown.SharedCache || req.negotiatesAt(&url.URL{Path: req.site.config.Front.Folder})}
}

// identity returns the site's name and description: the operator's, else the site's own.
func (s *Site) identity(to view) (name, description string) {
	name, description = s.config.Offer.Name, s.config.Offer.Description
	if crawler := s.index.crawler(); crawler != nil && to.homeOpen {
		ownName, ownDescription := crawler.Identity()
		return cmp.Or(name, ownName), cmp.Or(description, ownDescription)
	}
	return name, description
}

// describe returns what the site offers now. Every generated document comes
// from this, so they cannot disagree.
func (s *Site) describe(now published, to view) wellknown.Site {
	if s.own == nil {
		return wellknown.Site{Origin: to.origin}
	}
	if now.access != accessOpen || !now.routed.wellKnown {
		// Whoever is refused needs to learn how to sign in, and nothing else.
		return wellknown.Site{Origin: to.origin, Name: s.config.Offer.Name, OAuth: s.config.Offer.OAuth, MCP: s.config.Offer.MCP, SignInOnly: true}
	}
	return s.describeOpen(now, to)
}

func (s *Site) describeOpen(now published, to view) wellknown.Site {
	offer := s.config.Offer
	offer.Origin, offer.Home = to.origin, s.config.Home
	offer.Name, offer.Description = s.identity(to)
	offer.Negotiation, offer.Twins = to.negotiation && s.config.Markdown.ByAccept(), to.homeOpen && s.hasTwin(s.config.Home)
	offer.HasLLMsText, offer.SearchAPI = now.hasLLMsText, now.indexed
	if now.indexed && now.routed.calls {
		offer.MCP = s.index.toolsFor(to).card
	}
	return offer
}
