package caddymodule

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/encode"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"example.org/agentready/internal/httpfield"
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
	// patterns are their path_regexp matchers.
	patterns []*regexp.Regexp
	// edited is set if a handler before it may change a request's header or host.
	edited bool
	// madePublicAt are the places of those that let shared caches store a response, after it has said otherwise.
	madePublicAt []placement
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
		if !route.Terminal { // the request may come out of the route again, edited
			outer.edited, outer.madePublicAt = inner.edited, inner.madePublicAt
		}
	}
	return outer
}

// leaveRequests are further handlers that change neither the header nor the host of a request that they pass on.
var leaveRequests = []string{"authentication", "error", "file_server", "log_append", "map", "request_body", "rewrite", "static_response", "templates", "vars"}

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
	case *reverseproxy.Handler:
		at.edited = at.edited || len(handler.HandleResponse) > 0 // forward_auth
	case caddy.Module:
		at.edited = at.edited || !slices.Contains(leaveRequests, handler.CaddyModule().ID.Name())
	default:
		at.edited = true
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
		at.edited = at.edited || before.edited
		at.madePublicAt = slices.Concat(before.madePublicAt, at.madePublicAt)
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
			if matchPattern, ok := matcher.(*caddyhttp.MatchPathRE); ok && len(route.MatcherSets) == 1 {
				p.patterns = append(slices.Clip(p.patterns), regexp.MustCompile(matchPattern.Pattern)) // as Caddy has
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

var cachingField = regexp.MustCompile(`(?i)^(.*cache-control|surrogate-control|edge-control|x-accel-expires)$`)

// after returns the placement behind a header or request_header directive.
func (p placement) after(h *headers.Handler) placement {
	p.edited = p.edited || h.Request != nil
	if ops := h.Response; ops != nil && ops.HeaderOps != nil && (ops.Deferred || ops.Require != nil) && makesPublic(ops) {
		p.madePublicAt = append(slices.Clip(p.madePublicAt), placement{paths: p.paths, patterns: p.patterns})
	}
	return p
}

// makesPublic reports whether operations undo a Cache-Control of private.
func makesPublic(ops *headers.RespHeaderOps) bool {
	if ops.Require != nil {
		if wanted, ok := ops.Require.Headers["Cache-Control"]; ok && wanted == nil { // a default, which ours forestalls
			return false
		}
	}
	header := http.Header{"Cache-Control": {"private"}}
	ops.ApplyTo(header, caddy.NewReplacer())
	for name, lines := range header {
		if cachingField.MatchString(name) && !httpfield.Has(lines, "private") && !httpfield.Has(lines, "no-store") && !httpfield.Has(lines, "0") {
			return true
		}
	}
	return header["Cache-Control"] == nil
}

// madePublic reports whether that may happen at a decoded path. Other matchers than the path's are taken to match.
func (p placement) madePublic(path string) bool {
	return slices.ContainsFunc(p.madePublicAt, func(at placement) bool {
		return !slices.ContainsFunc(at.paths, func(matcher caddyhttp.MatchPath) bool { return !matchesPath(matcher, path) }) &&
			!slices.ContainsFunc(at.patterns, func(pattern *regexp.Regexp) bool { return !pattern.MatchString(path) })
	})
}

// folder returns one whose paths reach the handler, as far as its path matchers tell.
func (p placement) folder() string {
	for _, matcher := range slices.Backward(p.paths) {
		for _, pattern := range matcher {
			if folder, ok := strings.CutSuffix(pattern, "*"); ok && strings.HasPrefix(folder, "/") && !strings.ContainsAny(folder, "*?[{") {
				return strings.TrimSuffix(folder, "/") + "/"
			}
		}
	}
	return "/"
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
