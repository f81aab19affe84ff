package routes

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// Hooks run a function on each request before any handler of a server.
//
// Caddy has no such place, and a directive has one position in the order. So a
// hook is a matcher set of its own, put first in the first route while the routes
// are compiled. Sets are alternatives, so by not matching it decides nothing.
// It outlasts Restore only because Caddy compiles a copy of each route, which
// Caddy does not promise: ProveRemoved tests it.
type Hooks []*hook

type hook struct {
	run     func(*http.Request)
	server  *caddyhttp.Server
	route   *caddyhttp.Route
	onError bool
	// alone is set if the route has no matchers, and so must match everything.
	alone bool
}

// Add hooks a server, once, from the Provision of one of its handlers. It covers
// the error routes too, where Caddy sends a request that it refuses before
// routing, as for an overlong method or a Host unlike its SNI.
//
// Routes that are already compiled get no hook. From a named route, which Caddy
// provisions last, that is all of them.
func (hs *Hooks) Add(server *caddyhttp.Server, run func(*http.Request)) {
	hs.add(server.Routes, &hook{run: run, server: server})
	if server.Errors != nil {
		hs.add(server.Errors.Routes, &hook{run: run, server: server, onError: true})
	}
}

func (hs *Hooks) add(routes caddyhttp.RouteList, h *hook) {
	// Caddy clears a raw field once it has loaded the modules in it.
	compiled := !slices.ContainsFunc(routes, func(r caddyhttp.Route) bool { return r.HandlersRaw != nil })
	if compiled || slices.ContainsFunc(*hs, func(other *hook) bool { return other.route == &routes[0] }) {
		return
	}
	h.route = &routes[0]
	h.alone = len(h.route.MatcherSets)+len(h.route.MatcherSetsRaw) == 0
	h.route.MatcherSets = slices.Insert(h.route.MatcherSets, 0, caddyhttp.MatcherSet{h})
	*hs = append(*hs, h)
}

// Restore shows those who read the routes what was configured. The compiled ones keep their hook.
func (hs Hooks) Restore() {
	for _, h := range hs {
		h.route.MatcherSets = h.route.MatcherSets[1:]
	}
}

// MatchWithError implements caddyhttp.RequestMatcherWithError.
func (h *hook) MatchWithError(r *http.Request) (bool, error) {
	h.run(r)
	if passedOn, ok := r.Context().Value(trialKey{}).(*http.Header); ok {
		*passedOn = r.Header
		caddyhttp.SetVar(r.Context(), caddyhttp.LogSkipVar, true)
		panic(http.ErrAbortHandler) // an error would run the error routes' handlers
	}
	return h.alone, nil
}

// trialKey marks a request that ends at the first hook, and holds the place for its header.
type trialKey struct{}

// ProveRemoved sends a request with the fields to each hook, through the compiled
// routes, and fails unless it arrives and loses them. Call it after Restore.
func (hs Hooks) ProveRemoved(fields ...string) error {
	for _, h := range hs {
		passedOn := h.try(fields)
		if passedOn == nil || slices.ContainsFunc(fields, func(name string) bool { return passedOn.Get(name) != "" }) {
			return fmt.Errorf("on %s, a client's own %s header would reach the routes", strings.Join(h.server.Listen, ", "), fields[0])
		}
	}
	return nil
}

// try returns the header that the hook leaves, or nil if the request missed it.
func (h *hook) try(fields []string) (passedOn http.Header) {
	// Cancelled, so that a request which misses the hook gets to no origin.
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), trialKey{}, &passedOn))
	cancel()
	r, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/", http.NoBody) // constants
	if h.onError {
		r.Method = strings.Repeat("X", 1000)
	}
	for _, name := range fields {
		r.Header.Set(name, "forged")
	}
	defer func() { _ = recover() }() // the hook's; after any other, passedOn is nil
	h.server.ServeHTTP(httptest.NewRecorder(), r)
	return passedOn
}
