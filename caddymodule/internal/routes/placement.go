// Package routes is the only code that reads or edits Caddy's routes.
package routes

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

// AnyHost stands for a route that matches every host.
const AnyHost = "*"

// Placement is where a handler stands in its server's routes. A handler is not
// told this, so the routes are walked once they are all provisioned.
type Placement struct {
	// Hosts are the patterns of the nearest host matcher.
	Hosts []string
	// Scoped is set if some requests for those hosts do not reach the handler.
	Scoped bool
	// Compressed is set if an encode handler stands before it.
	Compressed bool
	// Encoder is that handler, if it gets all our answers and none between the two may read them.
	Encoder *Encoder
	// Shadowed is set if another instance takes all its requests first.
	Shadowed bool
	// paths are the path matchers of the routes around it.
	paths []caddyhttp.MatchPath
	// patterns are their path_regexp matchers.
	patterns []*regexp.Regexp
	// Edited is set if a handler before it may change a request's header or host.
	Edited bool
	// madePublicAt are the places of those that let shared caches store a response, after it has said otherwise.
	madePublicAt []Placement
	// upstreams are the transports of the proxies for its first host.
	upstreams []*http.Transport
}

// Find returns the place of every instance in a server's routes. Those in error routes
// are left out: by then the request has been answered or refused.
func Find(server *caddyhttp.Server, isOurs func(caddyhttp.MiddlewareHandler) bool) map[caddyhttp.MiddlewareHandler]Placement {
	w := routeWalker{server: server, isOurs: isOurs, found: map[caddyhttp.MiddlewareHandler]Placement{}, upstreams: map[string][]*http.Transport{}}
	w.walk(server.Routes, Placement{Hosts: []string{AnyHost}})
	for handler, at := range w.found {
		at.upstreams = w.upstreams[at.Hosts[0]]
		w.found[handler] = at
	}
	return w.found
}

type routeWalker struct {
	server   *caddyhttp.Server
	found    map[caddyhttp.MiddlewareHandler]Placement
	isOurs   func(caddyhttp.MiddlewareHandler) bool
	invoking []string
	// upstreams are the proxies' transports, by host pattern.
	upstreams map[string][]*http.Transport
}

// walk returns what holds for the routes that follow these.
func (w *routeWalker) walk(routes caddyhttp.RouteList, outer Placement) Placement {
	for _, route := range routes {
		inner := outer.within(route)
		for _, handler := range route.Handlers {
			inner = w.enter(handler, inner)
		}
		if len(route.MatcherSets) == 0 && route.Group == "" {
			outer.Compressed, outer.Encoder, outer.Shadowed = inner.Compressed, inner.Encoder, inner.Shadowed
		}
		if !route.Terminal && outer.Encoder != inner.Encoder {
			outer.Encoder = nil
		}
		if !route.Terminal { // the request may come out of the route again, edited
			outer.Edited, outer.madePublicAt = inner.Edited, inner.madePublicAt
		}
	}
	return outer
}

// leaveRequests are further handlers that change neither the header nor the host of a request that they pass on.
var leaveRequests = []string{"authentication", "error", "file_server", "log_append", "map", "request_body", "rewrite", "static_response", "templates", "vars"}

// leaveBodies are handlers that read no response's body from the handlers after them.
var leaveBodies = []string{
	"authentication", "error", "file_server", "headers", "invoke", "log_append", "map", "push", "request_body",
	"reverse_proxy", "rewrite", "static_response", "subroute", "tracing", "vars",
}

func (w *routeWalker) enter(handler caddyhttp.MiddlewareHandler, at Placement) Placement {
	if w.isOurs(handler) {
		w.record(handler, at)
		at.Shadowed = true
		return at
	}
	if module, ok := handler.(caddy.Module); !ok || !slices.Contains(leaveBodies, module.CaddyModule().ID.Name()) {
		at.Encoder = nil
	}
	switch handler := handler.(type) {
	case *encode.Encode:
		at.Compressed, at.Encoder = true, &Encoder{handler}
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
	case *reverseproxy.Handler:
		at.Edited = at.Edited || len(handler.HandleResponse) > 0 // forward_auth
		if transport, ok := handler.Transport.(*reverseproxy.HTTPTransport); ok && transport.Transport != nil {
			for _, host := range at.Hosts {
				w.upstreams[host] = append(w.upstreams[host], transport.Transport)
			}
		}
	case caddy.Module:
		at.Edited = at.Edited || !slices.Contains(leaveRequests, handler.CaddyModule().ID.Name())
	default:
		at.Edited = true
	}
	return at
}

// record merges the places of a handler in a named route that several sites invoke.
func (w *routeWalker) record(handler caddyhttp.MiddlewareHandler, at Placement) {
	if before, ok := w.found[handler]; ok {
		at.Hosts = slices.Concat(before.Hosts, at.Hosts)
		at.Scoped = at.Scoped || before.Scoped
		at.Compressed = at.Compressed || before.Compressed
		at.Shadowed = at.Shadowed && before.Shadowed
		at.Edited = at.Edited || before.Edited
		at.madePublicAt = slices.Concat(before.madePublicAt, at.madePublicAt)
		at.paths = nil
		if at.Encoder != before.Encoder {
			at.Encoder = nil
		}
	}
	w.found[handler] = at
}

// within returns the placement inside a route.
func (p Placement) within(route caddyhttp.Route) Placement {
	p.Scoped = p.Scoped || route.Group != ""
	var hosts []string
	var paths caddyhttp.MatchPath
	for _, set := range route.MatcherSets {
		setHosts := p.Hosts
		for _, matcher := range set {
			if matchHost, ok := matcher.(*caddyhttp.MatchHost); ok {
				setHosts = *matchHost
			} else {
				p.Scoped = true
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
		p.Hosts = hosts
	}
	if paths != nil {
		p.paths = append(slices.Clip(p.paths), paths)
	}
	return p
}

var cachingField = regexp.MustCompile(`(?i)^(.*cache-control|surrogate-control|edge-control|x-accel-expires)$`)

// after returns the placement behind a header or request_header directive.
func (p Placement) after(h *headers.Handler) Placement {
	if h.Request != nil { // Accept-Encoding may no longer be the client's
		p.Edited, p.Encoder = true, nil
	}
	if ops := h.Response; ops != nil && ops.HeaderOps != nil && (ops.Deferred || ops.Require != nil) && makesPublic(ops) {
		p.madePublicAt = append(slices.Clip(p.madePublicAt), Placement{paths: p.paths, patterns: p.patterns})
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

// MadePublic reports whether that may happen at a decoded path. Other matchers than the path's are taken to match.
func (p Placement) MadePublic(path string) bool {
	return slices.ContainsFunc(p.madePublicAt, func(at Placement) bool {
		return !slices.ContainsFunc(at.paths, func(matcher caddyhttp.MatchPath) bool { return !MatchesPath(matcher, path) }) &&
			!slices.ContainsFunc(at.patterns, func(pattern *regexp.Regexp) bool { return !pattern.MatchString(path) })
	})
}

// CloseIdleConnections has the site's proxies close the connections that no request is using.
func (p Placement) CloseIdleConnections() {
	for _, transport := range p.upstreams {
		transport.CloseIdleConnections()
	}
}

// Folder returns one whose paths reach the handler, as far as its path matchers tell.
func (p Placement) Folder() string {
	for _, matcher := range slices.Backward(p.paths) {
		for _, pattern := range matcher {
			if folder, ok := strings.CutSuffix(pattern, "*"); ok && strings.HasPrefix(folder, "/") && !strings.ContainsAny(folder, "*?[{") {
				return strings.TrimSuffix(folder, "/") + "/"
			}
		}
	}
	return "/"
}

// MissesTwin reports whether path is a twin that the routes send elsewhere than
// its page, as "path /docs /docs/*" does with /docs.md.
func (p Placement) MissesTwin(path string) bool {
	pages := twin.Pages(path)
	return len(pages) > 0 && slices.ContainsFunc(p.paths, func(matcher caddyhttp.MatchPath) bool {
		return MatchesPath(matcher, pages[0]) && !MatchesPath(matcher, path)
	})
}

// bareRequest carries what the path matcher needs of a request, the path aside.
var bareRequest = new(http.Request).WithContext(context.WithValue(context.Background(), caddy.ReplacerCtxKey, caddy.NewReplacer()))

// MatchesPath matches a path that has no request, such as one of the crawl's.
func MatchesPath(matcher caddyhttp.MatchPath, path string) bool {
	r := *bareRequest
	r.URL = &url.URL{Path: path}
	matches, err := matcher.MatchWithError(&r)
	return matches || err != nil
}

// IsLiteral reports whether a host pattern names one host.
func IsLiteral(host string) bool { return host != "" && !strings.ContainsAny(host, "*{") }

// MatchesHost reports whether a host pattern covers a name, as the host matcher decides it.
func MatchesHost(pattern, name string) bool {
	return pattern == AnyHost || slices.EqualFunc(strings.Split(pattern, "."), strings.Split(name, "."),
		func(want, got string) bool { return want == "*" || strings.EqualFold(want, got) })
}
