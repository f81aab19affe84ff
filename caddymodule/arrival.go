package caddymodule

import (
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"example.org/agentready/caddymodule/internal/routes"
	"example.org/agentready/internal/front"
)

// arrivedVar holds a request's *arrived, which the vars directive cannot make.
const arrivedVar = "agent_ready.arrived"

// arrived is the part of a request that handlers edit, before any has.
type arrived struct {
	header http.Header
	host   string
}

// entrance is what has to be done for one server before its routes run.
type entrance struct {
	hooks    routes.Hooks
	verifies bool
	// keepsArrival is set if some handler may edit a request on its way to ours.
	keepsArrival bool
}

// beforeRoutes runs for each request, and again before the error routes.
func (a *App) beforeRoutes(e *entrance, r *http.Request) {
	a.bind()
	if ctx := r.Context(); e.keepsArrival && caddyhttp.GetVar(ctx, arrivedVar) == nil {
		caddyhttp.SetVar(ctx, arrivedVar, &arrived{r.Header.Clone(), r.Host})
	}
	if e.verifies {
		a.verifyBeforeRoutes(r)
	}
}

// arrival describes the way by which a request came, as far as it shows.
func (s *servedSite) arrival(r *http.Request, as arrived) front.Client {
	peer, _ := netip.ParseAddrPort(originalRequest(r).RemoteAddr)
	client := front.Client{Header: as.header, Peer: peer.Addr().WithZone(""), Address: clientIP(r)}
	if r.Context().Value(inProcessKey{}) == nil {
		client.Trusted, _ = caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
		client.Relayed = front.IsForwarded(r, as.header) || !s.isAtOwnAddress(r, as.host)
	}
	return client
}

// isAtOwnAddress reports whether a request has the scheme, host and port of the
// site's address. A site without one has any.
func (s *servedSite) isAtOwnAddress(r *http.Request, host string) bool {
	if s.address == nil {
		return true
	}
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	port := defaultPort(scheme)
	if named := s.address.Port(); named != "" {
		port, _ = strconv.Atoi(named)
	}
	switch local := r.Context().Value(http.LocalAddrContextKey).(type) {
	case *net.TCPAddr:
		if local.Port != port {
			return false
		}
	case *net.UnixAddr: // only a proxy speaks to a socket
		return false
	}
	return scheme == s.address.Scheme && strings.EqualFold(strings.TrimSuffix(host, ":"+strconv.Itoa(defaultPort(scheme))), s.address.Host)
}
