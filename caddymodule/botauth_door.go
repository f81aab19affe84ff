package caddymodule

import (
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// door meets each request before any handler of a server.
// The directive's own position is too late: by then request_header may
// have changed what was signed, and forward_auth, an error route or a route
// without the directive may have passed on a client's Verified-Agent.
//
// Caddy has no hook there, and a directive has one place in the order. So the
// door is a matcher set of its own, put first in the first route while the routes
// are compiled. Sets are alternatives, so by not matching it decides nothing.
type door struct {
	run   func(*http.Request)
	route *caddyhttp.Route
	// alone is set if the route has no matchers, and so must match everything.
	alone bool
}

// fitDoors covers the error routes too, where Caddy sends a request that it
// refuses before routing, as for an overlong method or a Host unlike its SNI.
//
// It has no effect from a named route, which Caddy provisions after compiling
// the others. The handler then does the same work when it is reached.
func (a *App) fitDoors(server *caddyhttp.Server, run func(*http.Request)) {
	a.fitDoor(server.Routes, run)
	if server.Errors != nil {
		a.fitDoor(server.Errors.Routes, run)
	}
}

func (a *App) fitDoor(routes caddyhttp.RouteList, run func(*http.Request)) {
	if len(routes) == 0 || slices.ContainsFunc(a.bots.doors, func(d *door) bool { return d.route == &routes[0] }) {
		return
	}
	first := &routes[0]
	d := &door{run: run, route: first, alone: len(first.MatcherSets)+len(first.MatcherSetsRaw) == 0}
	first.MatcherSets = slices.Insert(first.MatcherSets, 0, caddyhttp.MatcherSet{d})
	a.bots.doors = append(a.bots.doors, d)
}

// restoreRoutes shows those who read the routes what was configured. The compiled ones keep their door.
func (a *App) restoreRoutes() {
	for _, d := range a.bots.doors {
		d.route.MatcherSets = d.route.MatcherSets[1:]
	}
}

// MatchWithError implements caddyhttp.RequestMatcherWithError.
func (d *door) MatchWithError(r *http.Request) (bool, error) {
	d.run(r)
	return d.alone, nil
}

var _ caddyhttp.RequestMatcherWithError = (*door)(nil)
