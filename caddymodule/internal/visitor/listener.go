package visitor

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// Listener is how a server is reached.
type Listener struct {
	// ip is unspecified or invalid unless the server is bound to one address.
	ip netip.Addr
	// ports has the one to advertise first. It is empty for a Unix socket.
	ports []int
	tls   bool
	// policies picks the TLS settings for a client. It is nil without TLS.
	policies func(*tls.ClientHelloInfo) (*tls.Config, error)
}

// NewListener reads the addresses and TLS policies of a server.
func NewListener(ctx caddy.Context, server *caddyhttp.Server, httpPort int) *Listener {
	l := new(Listener)
	for _, listen := range server.Listen {
		address, err := caddy.ParseNetworkAddress(listen)
		if err != nil || address.IsUnixNetwork() || address.IsFdNetwork() {
			continue
		}
		if ip, err := netip.ParseAddr(address.Host); err == nil && len(l.ports) == 0 {
			l.ip = ip
		}
		l.ports = append(l.ports, int(address.StartPort))
	}
	isHTTPPort := func(port int) bool { return port == cmp.Or(httpPort, caddyhttp.DefaultHTTPPort) }
	secure := slices.DeleteFunc(slices.Clone(l.ports), isHTTPPort)
	if len(server.TLSConnPolicies) > 0 && (len(secure) > 0 || len(l.ports) == 0) {
		l.tls, l.policies = true, server.TLSConnPolicies.TLSConfig(ctx).GetConfigForClient
		l.ports = append(secure, l.ports...)
	}
	if slices.Contains(l.ports, DefaultPort(l.Scheme())) {
		l.ports = slices.Insert(l.ports, 0, DefaultPort(l.Scheme()))
	}
	return l
}

// Scheme returns "http" or "https".
func (l *Listener) Scheme() string {
	if l.tls {
		return "https"
	}
	return "http"
}

// DefaultPort returns the port that a scheme implies.
func DefaultPort(scheme string) int {
	if scheme == "https" {
		return caddyhttp.DefaultHTTPSPort
	}
	return caddyhttp.DefaultHTTPPort
}

func (l *Listener) port() int {
	if len(l.ports) == 0 {
		return DefaultPort(l.Scheme())
	}
	return l.ports[0]
}

// HostFor returns the Host of a request for name that arrives at this listener.
func (l *Listener) HostFor(name string) string {
	return strings.TrimSuffix(net.JoinHostPort(name, strconv.Itoa(l.port())), ":"+strconv.Itoa(DefaultPort(l.Scheme())))
}

// OwnIP returns an address at which this machine reaches the listener.
func (l *Listener) OwnIP() netip.Addr {
	if l.ip.IsValid() && !l.ip.IsUnspecified() {
		return l.ip
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

func (l *Listener) localAddr() net.Addr {
	return &net.TCPAddr{IP: l.OwnIP().AsSlice(), Port: l.port()}
}

// wantsClientCertificate reports whether an anonymous visitor's handshake would fail. A
// request made in process has none, so the TLS policies must be asked.
func (l *Listener) wantsClientCertificate(serverName string) bool {
	if l.policies == nil {
		return false
	}
	config, err := l.policies(&tls.ClientHelloInfo{ServerName: serverName, Conn: anonymousConn{local: l.localAddr()}})
	return err != nil || config.ClientAuth == tls.RequireAnyClientCert || config.ClientAuth == tls.RequireAndVerifyClientCert
}

// anonymousConn gives connection matchers the addresses that they look at.
type anonymousConn struct {
	net.Conn
	local net.Addr
}

func (c anonymousConn) LocalAddr() net.Addr { return c.local }
func (anonymousConn) RemoteAddr() net.Addr  { return anonymousAddress }
