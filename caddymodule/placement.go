package caddymodule

import (
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/encode"
)

// anyHost stands for a route that matches every host.
const anyHost = "*"

// placement is where a handler stands in its server's routes. A handler is not
// told this, so the routes are walked once they are all provisioned.
type placement struct {
	// hosts are the patterns of the nearest host matcher.
	hosts []string
	// scoped is set if some requests for those hosts do not reach the handler.
	scoped bool
	// compressed is set if an encode handler stands before it.
	compressed bool
	// shadowed is set if another instance takes all its requests first.
	shadowed bool
}

// placements finds every instance in a server's routes. Those in error routes
// are left out: by then the request has been answered or refused.
func placements(server *caddyhttp.Server) map[*Handler]placement {
	w := routeWalker{server: server, found: map[*Handler]placement{}}
	w.walk(server.Routes, placement{hosts: []string{anyHost}})
	return w.found
}

type routeWalker struct {
	server   *caddyhttp.Server
	found    map[*Handler]placement
	invoking []string
}

// walk returns what holds for the routes that follow these.
func (w *routeWalker) walk(routes caddyhttp.RouteList, outer placement) placement {
	for _, route := range routes {
		inner := outer.within(route)
		for _, handler := range route.Handlers {
			inner = w.enter(handler, inner)
		}
		if len(route.MatcherSets) == 0 && route.Group == "" {
			outer.compressed, outer.shadowed = inner.compressed, inner.shadowed
		}
	}
	return outer
}

func (w *routeWalker) enter(handler caddyhttp.MiddlewareHandler, at placement) placement {
	switch handler := handler.(type) {
	case *encode.Encode:
		at.compressed = true
	case *caddyhttp.Subroute:
		return w.walk(handler.Routes, at)
	case *caddyhttp.Invoke:
		if route := w.server.NamedRoutes[handler.Name]; route != nil && !slices.Contains(w.invoking, handler.Name) {
			w.invoking = append(w.invoking, handler.Name)
			at = w.walk(caddyhttp.RouteList{*route}, at)
			w.invoking = w.invoking[:len(w.invoking)-1]
		}
	case *Handler:
		w.record(handler, at)
		at.shadowed = true
	}
	return at
}

// record merges the places of a handler in a named route that several sites invoke.
func (w *routeWalker) record(handler *Handler, at placement) {
	if before, ok := w.found[handler]; ok {
		at.hosts = slices.Concat(before.hosts, at.hosts)
		at.scoped = at.scoped || before.scoped
		at.compressed = at.compressed || before.compressed
		at.shadowed = at.shadowed && before.shadowed
	}
	w.found[handler] = at
}

// within returns the placement inside a route.
func (p placement) within(route caddyhttp.Route) placement {
	p.scoped = p.scoped || route.Group != ""
	var hosts []string
	for _, set := range route.MatcherSets {
		setHosts := p.hosts
		for _, matcher := range set {
			if matchHost, ok := matcher.(*caddyhttp.MatchHost); ok {
				setHosts = *matchHost
			} else {
				p.scoped = true
			}
		}
		for _, host := range setHosts {
			hosts = append(hosts, strings.ToLower(caddy.NewReplacer().ReplaceKnown(host, "")))
		}
	}
	if hosts != nil {
		p.hosts = hosts
	}
	return p
}

func isLiteral(host string) bool { return host != "" && !strings.ContainsAny(host, "*{") }

// matchesHost reports whether a host pattern covers a name, as the host matcher decides it.
func matchesHost(pattern, name string) bool {
	return pattern == anyHost || slices.EqualFunc(strings.Split(pattern, "."), strings.Split(name, "."),
		func(want, got string) bool { return want == "*" || strings.EqualFold(want, got) })
}
