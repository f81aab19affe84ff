package caddymodule

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/fileserver"
	maphandler "github.com/caddyserver/caddy/v2/modules/caddyhttp/map"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/rewrite"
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
				return len(handler.HandleResponse) > 0 || // forward_auth
					slices.ContainsFunc(handler.Upstreams, func(u *reverseproxy.Upstream) bool { return namesClient(u.Dial) })
			case *maphandler.Handler:
				return namesClient(handler.Source)
			case *rewrite.Rewrite:
				return namesClient(handler.URI)
			case *fileserver.FileServer:
				return namesClient(handler.Root)
			case *caddyhttp.VarsMiddleware: // root
				return namesClient(fmt.Sprint(*handler))
			}
			return false
		})
	})
}

// namesClient reports whether a value has a placeholder for who is asking.
var namesClient = regexp.MustCompile(`\{http\.(request\.(header|cookie|remote|tls)|vars\.client_ip)`).MatchString

func matchesByClient(sets []caddyhttp.MatcherSet) bool {
	return slices.ContainsFunc(slices.Concat(sets...), func(matcher any) bool {
		switch matcher := matcher.(type) {
		case *caddyhttp.MatchHost, *caddyhttp.MatchPath, *caddyhttp.MatchPathRE, *caddyhttp.MatchQuery,
			*caddyhttp.MatchMethod, *caddyhttp.MatchProtocol, *fileserver.MatchFile:
			return false
		case *caddyhttp.MatchNot:
			return matchesByClient(matcher.MatcherSets)
		}
		return true
	})
}
