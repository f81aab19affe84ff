package visitor

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	proxyproto "github.com/pires/go-proxyproto"

	"example.org/agentready/internal/front"
	"example.org/agentready/internal/netguard"
	"example.org/agentready/negotiate"
)

// arrivedVar holds a request's *arrived, which the vars directive cannot make.
const arrivedVar = "agent_ready.arrived"

// arrived is the part of a request that handlers edit, before any has.
type arrived struct {
	header http.Header
	host   string
}

// KeepArrival copies them, unless that is done. Call it before any handler runs.
func KeepArrival(r *http.Request) {
	if ctx := r.Context(); caddyhttp.GetVar(ctx, arrivedVar) == nil {
		caddyhttp.SetVar(ctx, arrivedVar, &arrived{r.Header.Clone(), r.Host})
	}
}

// Client is the rest of Caddy as one client's request sees it. It implements negotiate.Server.
type Client struct {
	// Extend adds to the context of each request made for the client. It may be nil.
	Extend func(context.Context) context.Context

	site *Site
	r    *http.Request
	next caddyhttp.Handler
	// arrived has no Header until one is needed.
	arrived negotiate.Client
}

// Meet describes a request that has reached the site's handler, and the way by which it came.
func (s *Site) Meet(r *http.Request, next caddyhttp.Handler) (Client, front.Client) {
	peer, _ := netip.ParseAddrPort(OriginalRequest(r).RemoteAddr)
	way := front.Client{Header: r.Header, Peer: peer.Addr().WithZone(""), Address: ClientIP(r)}
	as := negotiate.Client{Host: r.Host, Peer: way.Peer, Address: way.Address, Changed: s.Edited} // a named route has no hook
	if kept, ok := caddyhttp.GetVar(r.Context(), arrivedVar).(*arrived); ok {
		as.Header, as.Host, as.Changed, way.Header = kept.header, kept.host, false, kept.header
	}
	if r.Context().Value(inProcessKey{}) == nil {
		way.Trusted, _ = caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
		way.Relayed = front.IsForwarded(r, way.Header) || cameByProxyProtocol(r) || !s.isAtOwnAddress(r, as.Host, way.Peer)
	}
	return Client{site: s, r: r, next: next, arrived: as}, way
}

// proxyConnKey holds a connection on a listener that accepts the PROXY protocol.
type proxyConnKey struct{}

// NoteConn is for Server.RegisterConnContext.
func NoteConn(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if proxied, ok := conn.(*proxyproto.Conn); ok {
		return context.WithValue(ctx, proxyConnKey{}, proxied)
	}
	return ctx
}

// cameByProxyProtocol shows a proxy that makes a connection look like the client's own.
func cameByProxyProtocol(r *http.Request) bool {
	conn, ok := r.Context().Value(proxyConnKey{}).(*proxyproto.Conn)
	return ok && conn.ProxyHeader() != nil
}

// isAtOwnAddress reports whether a request has the scheme, host and port of the
// site's address. A site without one has any.
func (s *Site) isAtOwnAddress(r *http.Request, host string, peer netip.Addr) bool {
	if s.Address == nil {
		return true
	}
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	port := DefaultPort(scheme)
	if named := s.Address.Port(); named != "" {
		port, _ = strconv.Atoi(named)
	}
	switch local := r.Context().Value(http.LocalAddrContextKey).(type) {
	case *net.TCPAddr:
		// A private peer that asks for another IP address than ours is a proxy there. A container sees its host's loopback so too.
		named := s.addressIP()
		own := local.AddrPort().Addr().Unmap().WithZone("")
		if local.Port != port || named.IsValid() && named != own && !netguard.IsPublic(peer) && (!named.IsLoopback() || own.IsLoopback()) {
			return false
		}
	case *net.UnixAddr: // only a proxy speaks to a socket
		return false
	}
	return scheme == s.Address.Scheme &&
		(host == s.Address.Host || strings.EqualFold(strings.TrimSuffix(host, ":"+strconv.Itoa(DefaultPort(scheme))), s.Address.Host))
}

// Next passes on the request itself: placeholders are bound to it, not to a clone.
func (c *Client) Next(w http.ResponseWriter) error {
	return c.next.ServeHTTP(w, c.r)
}

// StatusOf implements negotiate.Server.
func (c *Client) StatusOf(err error) int {
	if failure, ok := errors.AsType[caddyhttp.HandlerError](err); ok && failure.StatusCode != 0 {
		return failure.StatusCode
	}
	return http.StatusInternalServerError
}

const userPlaceholder = "http.auth.user.id"

// Client copies the header when it is first called, since later handlers edit it in place.
func (c *Client) Client() negotiate.Client {
	if c.arrived.Header == nil {
		c.arrived.Header = c.r.Header.Clone()
	}
	client := c.arrived
	user, _ := Replacer(c.r).GetString(userPlaceholder)
	client.Authenticated = user != ""
	return client
}

// Visit goes through the whole server, since authentication may stand anywhere
// in it and matches on the path that the client asked for.
func (c *Client) Visit(ctx context.Context, w http.ResponseWriter, target *url.URL, edit func(http.Header)) error {
	if c.arrived.Changed {
		return negotiate.ErrUnrepeatable
	}
	r, v := c.r, new(visit)
	ctx = context.WithValue(ctx, visitKey{}, v)
	if c.Extend != nil {
		ctx = c.Extend(ctx)
	}
	sub := negotiate.AsGET(r.WithContext(ctx), target, c.Client().Header)
	sub.Host, sub.RemoteAddr = c.arrived.Host, OriginalRequest(r).RemoteAddr
	edit(sub.Header)
	c.site.Server.ServeHTTP(w, sub)
	if user := v.user(); user != "" {
		Replacer(r).Set(userPlaceholder, user)
	}
	if !v.covered(c.site, target.Path) {
		return negotiate.ErrNotCovered
	}
	return nil
}

// addressIP returns the site's host if that is an IP address.
func (s *Site) addressIP() (ip netip.Addr) {
	// The error for a name would be allocated.
	if host := s.Address.Hostname(); strings.Contains(host, ":") || strings.Trim(host, "0123456789.") == "" {
		ip, _ = netip.ParseAddr(host)
	}
	return ip
}
