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
// Caddy has no hook there, and a directive has one place in the order. So the
// door is a matcher set of its own, put first in the first route while the routes
// are compiled. Sets are alternatives, so by not matching it decides nothing.
type door struct {
	app   *App
	route *caddyhttp.Route
	// alone is set if the route has no matchers, and so must match everything.
	alone bool
}

// fitDoors covers the error routes too, where Caddy sends a request that it
// refuses before routing, as for an overlong method or a Host unlike its SNI.
//
// It has no effect from a named route, which Caddy provisions after compiling
// the others. The handler then does the same work when it is reached.
func (a *App) fitDoors(server *caddyhttp.Server) {
	a.fitDoor(server.Routes)
	if server.Errors != nil {
		a.fitDoor(server.Errors.Routes)
	}
}

func (a *App) fitDoor(routes caddyhttp.RouteList) {
	if len(routes) == 0 || slices.ContainsFunc(a.bots.doors, func(d *door) bool { return d.route == &routes[0] }) {
		return
	}
	first := &routes[0]
	d := &door{app: a, route: first, alone: len(first.MatcherSets)+len(first.MatcherSetsRaw) == 0}
	first.MatcherSets = slices.Insert(first.MatcherSets, 0, caddyhttp.MatcherSet{d})
	a.bots.doors = append(a.bots.doors, d)
}

// restoreRoutes shows those who read the routes what was configured. The compiled ones keep their door.
func (a *App) restoreRoutes() {
	for _, d := range a.bots.doors {
		d.route.MatcherSets = d.route.MatcherSets[1:]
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
	return d.alone, nil
}

var _ caddyhttp.RequestMatcherWithError = (*door)(nil)
