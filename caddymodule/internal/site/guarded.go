package site

import (
	"context"
	"errors"
	"hash/maphash"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/negotiate"
	"example.org/agentready/wellknown"
)

// serveGuarded serves a configured file to whoever may see the home page.
// Anyone else gets what the server would say without the module.
func (s *Site) serveGuarded(w http.ResponseWriter, req *Request, document *wellknown.Document, outcome negotiate.Outcome, reason string) error {
	if !explainsSignIn(req.URL.Path) {
		ctx := req.HTTP.Context()
		// Through an outage the last answer stands.
		if stranger, _ := req.origin().home.get(ctx); !stranger.public() {
			client, err := visitHome(ctx, req.asClient(), req.origin().url)
			if err != nil {
				return req.relayOutage(w, err)
			}
			if !client.public() {
				return req.pass(w, reasonPrivateSite)
			}
			document = document.Private()
		}
	}
	req.decide(outcome, reason)
	document.ServeHTTP(w, req.HTTP)
	return nil
}

// explainsSignIn reports whether a path is one that a refused client needs.
func explainsSignIn(path string) bool {
	return path == urlpath.AuthGuide || strings.HasPrefix(path, urlpath.ProtectedResource) ||
		strings.HasPrefix(path, "/.well-known/oauth-authorization-server") ||
		strings.Contains(path, "/.well-known/openid-configuration")
}

// maxCallers is how many clients' access to the home page is remembered.
const maxCallers = 10_000

// caller is what rules against bots and addresses go by.
type caller struct {
	address netip.Addr
	// userAgent is a hash, since the field may be long.
	userAgent uint64
	verified  string
}

type callerAccess struct {
	refused bool
	expires time.Time
}

var userAgentSeed = maphash.MakeSeed()

// tellsOfPages reports whether the answer at a path of ours is made from the site's pages.
func tellsOfPages(path string) bool {
	return path == urlpath.MCP || path == urlpath.Search || path == urlpath.Pages || path == urlpath.LLMsText || path == urlpath.Sitemap ||
		strings.HasPrefix(path, urlpath.LLMsFolder) || strings.HasPrefix(path, urlpath.SitemapFolder)
}

// refusesClient reports whether the home page is closed to this client though
// open to strangers. A crawler that is shut out must not read the site through the tools.
// The error is one that this client alone was given.
func (s *Site) refusesClient(req *Request) (bool, error) {
	who := caller{s.config.ClientIP(req.HTTP), maphash.String(userAgentSeed, req.HTTP.UserAgent()), req.VerifiedAgent}
	known, _ := s.callers.Get(who)
	if time.Now().Before(known.expires) {
		return known.refused, nil
	}
	// A token meant for an MCP server would be refused where no token is not.
	client := req.asClient("Authorization", "Origin", "Content-Type", "Content-Length")
	isNew, patience := known.expires.IsZero(), standingPatience
	if isNew {
		patience = factTimeout // there is no last answer to fall back on
	}
	ctx, cancel := context.WithTimeout(req.HTTP.Context(), patience)
	defer cancel()
	home, err := visitHome(ctx, client, s.own.url)
	switch {
	case err == nil:
		known.refused = home.access == accessRefused
	case isNew && s.own.answersStrangers(req.HTTP.Context()):
		return false, err // some origins shut a crawler out with a 429, or by hanging up
	case errors.Is(ctx.Err(), context.DeadlineExceeded): // the last answer stands, and spares the next call this wait
	default:
		return known.refused, nil // through an outage the last answer stands
	}
	s.callers.Add(who, callerAccess{refused: known.refused, expires: time.Now().Add(factLife)})
	return known.refused, nil
}

// answersStrangers asks for the home page anew, unless that has just failed.
func (o *origin) answersStrangers(ctx context.Context) bool {
	if o.home.state.Load().err == nil {
		o.home.forget()
	}
	_, err := o.home.within(ctx, standingPatience)
	return err == nil
}
