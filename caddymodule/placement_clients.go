package caddymodule

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/fileserver"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/logging"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"
)

// routesByClient reports whether routes look at more than a request's address.
// Two clients may then reach different origins or get different fields, and one
// origin's ETag says nothing of the other's page.
func routesByClient(server *caddyhttp.Server, routes caddyhttp.RouteList) bool {
	return slices.ContainsFunc(routes, func(route caddyhttp.Route) bool {
		return matchesByClient(route.MatcherSets) || slices.ContainsFunc(route.Handlers, func(handler caddyhttp.MiddlewareHandler) bool {
			switch handler := handler.(type) {
			case *caddyhttp.Subroute:
				return routesByClient(server, handler.Routes)
			case *caddyhttp.Invoke:
				// One level deep, since named routes may invoke each other.
				if server == nil || server.NamedRoutes[handler.Name] == nil {
					return true
				}
				return routesByClient(nil, caddyhttp.RouteList{*server.NamedRoutes[handler.Name]})
			case *reverseproxy.Handler:
				// Fields that tell the origin who is asking are usual, and its Vary answers for them.
				return len(handler.HandleResponse) > 0 || // forward_auth
					namesClient(handler.Upstreams, handler.DynamicUpstreams, handler.Transport, handler.Rewrite, hostEdit(handler.Headers))
			case *headers.Handler:
				return namesClient(hostEdit(handler))
			case *Handler, *logging.LogAppend, *caddyhttp.StaticResponse:
				return false
			}
			return namesClient(handler)
		})
	})
}

var clientPlaceholder = regexp.MustCompile(`\{http\.(request\.(header|cookie|remote|tls)|vars\.client_ip)`)

// namesClient reports whether any setting has a placeholder for who is asking.
func namesClient(settings ...any) bool {
	text, err := json.Marshal(settings)
	return err != nil || clientPlaceholder.Match(text)
}

// hostEdit returns what h sets the request's Host to, if anything.
func hostEdit(h *headers.Handler) []string {
	if h == nil || h.Request == nil {
		return nil
	}
	return hostSetBy(h.Request)
}

func matchesByClient(sets []caddyhttp.MatcherSet) bool {
	return slices.ContainsFunc(slices.Concat(sets...), func(matcher any) bool {
		switch matcher := matcher.(type) {
		case *caddyhttp.MatchHost, *caddyhttp.MatchPath, *caddyhttp.MatchPathRE, *caddyhttp.MatchQuery,
			*caddyhttp.MatchMethod, *caddyhttp.MatchProtocol, *fileserver.MatchFile:
			return namesClient(matcher)
		case *caddyhttp.MatchNot:
			return matchesByClient(matcher.MatcherSets)
		}
		return true
	})
}
