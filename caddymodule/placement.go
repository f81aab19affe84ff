package caddymodule

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/encode"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"

	"example.org/agentready/internal/twin"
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
	// paths are the path matchers of the routes around it.
	paths []caddyhttp.MatchPath
	// requestEdits are those that handlers before it may have made.
	requestEdits []*headers.HeaderOps
	// fleetingFields are those that they set to a value that changes by the moment.
	fleetingFields []string
	// byClient is set if the site's routes may treat two anonymous clients differently.
	byClient bool
	// overridesCaching is set if a handler before it changes Cache-Control or Vary after it.
	overridesCaching bool
}

// placements finds every instance in a server's routes. Those in error routes
// are left out: by then the request has been answered or refused.
func placements(server *caddyhttp.Server) map[*Handler]placement {
	w := routeWalker{server: server, found: map[*Handler]placement{}}
	w.walk(server.Routes, placement{hosts: []string{anyHost}, byClient: routesByClient(server, server.Routes)})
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
		if route.Terminal && !outer.scoped && slices.Equal(outer.hosts, []string{anyHost}) { // a site block, which no other's routes follow
			inner.byClient = routesByClient(w.server, caddyhttp.RouteList{route})
		}
		for _, handler := range route.Handlers {
			inner = w.enter(handler, inner)
		}
		if len(route.MatcherSets) == 0 && route.Group == "" {
			outer.compressed, outer.shadowed = inner.compressed, inner.shadowed
		}
		if !route.Terminal { // the request may come out of the route again, edited
			outer.requestEdits, outer.fleetingFields, outer.overridesCaching = inner.requestEdits, inner.fleetingFields, inner.overridesCaching
		}
	}
	return outer
}

func (w *routeWalker) enter(handler caddyhttp.MiddlewareHandler, at placement) placement {
	switch handler := handler.(type) {
	case *encode.Encode:
		at.compressed = true
	case *headers.Handler:
		at = at.after(handler)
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
		at.requestEdits = slices.Concat(before.requestEdits, at.requestEdits)
		at.fleetingFields = slices.Concat(before.fleetingFields, at.fleetingFields)
		at.overridesCaching = at.overridesCaching || before.overridesCaching
		at.byClient = at.byClient || before.byClient
		at.paths = nil
	}
	w.found[handler] = at
}

// within returns the placement inside a route.
func (p placement) within(route caddyhttp.Route) placement {
	p.scoped = p.scoped || route.Group != ""
	var hosts []string
	var paths caddyhttp.MatchPath
	for _, set := range route.MatcherSets {
		setHosts := p.hosts
		for _, matcher := range set {
			if matchHost, ok := matcher.(*caddyhttp.MatchHost); ok {
				setHosts = *matchHost
			} else {
				p.scoped = true
			}
			if matchPath, ok := matcher.(*caddyhttp.MatchPath); ok {
				paths = append(paths, *matchPath...)
			}
		}
		for _, host := range setHosts {
			hosts = append(hosts, strings.ToLower(caddy.NewReplacer().ReplaceKnown(host, "")))
		}
	}
	if hosts != nil {
		p.hosts = hosts
	}
	if paths != nil {
		p.paths = append(slices.Clip(p.paths), paths)
	}
	return p
}

var cachingField = regexp.MustCompile(`(?i)^(.*cache-control|surrogate-control|vary)$`)

// after returns the placement behind a header or request_header directive.
func (p placement) after(h *headers.Handler) placement {
	if h.Request != nil {
		p = p.afterEdit(h.Request)
	}
	// With a requirement it is a default (?Cache-Control), which ours forestalls.
	if ops := h.Response; ops != nil && ops.HeaderOps != nil && ops.Deferred && ops.Require == nil {
		for _, name := range slices.AppendSeq(slices.Clone(ops.Delete), maps.Keys(ops.Set)) {
			p.overridesCaching = p.overridesCaching || cachingField.MatchString(name)
		}
	}
	return p
}

// missesTwin reports whether path is a twin that the routes send elsewhere than
// its page, as "path /docs /docs/*" does with /docs.md.
func (p placement) missesTwin(path string) bool {
	pages := twin.Pages(path)
	return len(pages) > 0 && slices.ContainsFunc(p.paths, func(matcher caddyhttp.MatchPath) bool {
		return matchesPath(matcher, pages[0]) && !matchesPath(matcher, path)
	})
}

// bareRequest carries what the path matcher needs of a request, the path aside.
var bareRequest = new(http.Request).WithContext(context.WithValue(context.Background(), caddy.ReplacerCtxKey, caddy.NewReplacer()))

// matchesPath matches a path that has no request, such as one of the crawl's.
func matchesPath(matcher caddyhttp.MatchPath, path string) bool {
	r := *bareRequest
	r.URL = &url.URL{Path: path}
	matches, err := matcher.MatchWithError(&r)
	return matches || err != nil
}

func isLiteral(host string) bool { return host != "" && !strings.ContainsAny(host, "*{") }

// matchesHost reports whether a host pattern covers a name, as the host matcher decides it.
func matchesHost(pattern, name string) bool {
	return pattern == anyHost || slices.EqualFunc(strings.Split(pattern, "."), strings.Split(name, "."),
		func(want, got string) bool { return want == "*" || strings.EqualFold(want, got) })
}
