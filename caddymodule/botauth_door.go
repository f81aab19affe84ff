package caddymodule

import (
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"example.org/agentready/internal/botauth"
)

// door meets each request before any handler of a server on which a site
// verifies. The directive's own position is too late: by then request_header may
// have changed what was signed, and forward_auth, an error route or a route
// without the directive may have passed on a client's Verified-Agent.
//
// Caddy has no hook there, so the door is a matcher that always matches, put
// first in the server's first route while the routes are compiled.
type door struct {
	app    *App
	server *caddyhttp.Server
	// configured are the first route's own matchers.
	configured caddyhttp.MatcherSets
}

// fitDoor has no effect from a named or an error route, which Caddy provisions
// after compiling the others. The handler then does the same work when it is reached.
func (a *App) fitDoor(server *caddyhttp.Server) {
	if len(server.Routes) == 0 || slices.ContainsFunc(a.bots.doors, func(d *door) bool { return d.server == server }) {
		return
	}
	d := &door{app: a, server: server, configured: server.Routes[0].MatcherSets}
	sets := caddyhttp.MatcherSets{{d}}
	if len(d.configured) > 0 {
		sets[0] = append(sets[0], d.configured[0]...)
		sets = append(sets, d.configured[1:]...)
	}
	server.Routes[0].MatcherSets = sets
	a.bots.doors = append(a.bots.doors, d)
}

// restoreRoutes shows those who read the routes what was configured. The compiled ones keep their door.
func (a *App) restoreRoutes() {
	for _, d := range a.bots.doors {
		d.server.Routes[0].MatcherSets = d.configured
	}
}

// MatchWithError implements caddyhttp.RequestMatcherWithError. The client's
// Verified-Agent goes whatever the Host: siteOf only estimates where the routes
// will take a request, and another block may lead to the same origin.
func (d *door) MatchWithError(r *http.Request) (bool, error) {
	replacer(r).Map(noAgent)
	verify := false
	if botauth.Signed(r.Header) {
		d.app.bind()
		verify = d.app.siteOf(r, func(h *Handler) bool { return h.WebBotAuth.verifies() }) != nil
	}
	d.app.admit(r, verify)
	return true, nil
}

var _ caddyhttp.RequestMatcherWithError = (*door)(nil)
