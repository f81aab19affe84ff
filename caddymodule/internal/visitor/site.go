package visitor

import (
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"golang.org/x/net/http/httpguts"

	"example.org/agentready/caddymodule/internal/routes"
	"example.org/agentready/internal/httpfield"
)

// Site is how one site is reached on this server.
type Site struct {
	routes.Placement
	Server   *caddyhttp.Server
	Listener *Listener
	// Address is nil for a wildcard or catch-all block without url, which may hold many tenants.
	Address *url.URL
	// Configured says that Address is the url option's, and outranks a request's word.
	Configured bool
	// Excludes reports whether the exclude option lists a decoded path.
	Excludes func(path string) bool
	Logger   *slog.Logger
}

// Hostname returns a Host without its port and brackets, exactly as Caddy's host matcher reads it.
func Hostname(host string) string {
	if strings.Contains(host, ":") { // the error for a missing port would be allocated
		if name, _, err := net.SplitHostPort(host); err == nil {
			return name
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")
}

// PublicOrigin returns the scheme and host by which the request's client knows the site.
func (s *Site) PublicOrigin(r *http.Request) (scheme, host string, forwarded bool) {
	if s.Configured {
		return s.Address.Scheme, s.Address.Host, false
	}
	scheme, host = "http", s.requestHost(r)
	if r.TLS != nil {
		scheme = "https"
	}
	if trusted, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool); !trusted {
		return scheme, host, false
	}
	// The first proxy saw the client's scheme. Of hosts, only the last is not the client's own word.
	for proto := range httpfield.Members(r.Header["X-Forwarded-Proto"]) {
		if proto = strings.ToLower(proto); proto == "http" || proto == "https" {
			scheme = proto
		}
		break
	}
	for claimed := range httpfield.Members(r.Header["X-Forwarded-Host"]) {
		if IsHost(claimed) {
			host, forwarded = strings.ToLower(claimed), !strings.EqualFold(claimed, r.Host)
		}
	}
	return scheme, host, forwarded
}

// requestHost returns the request's Host, unless that names a literal site in a
// form that the server never gave it: the host matcher ignores ports.
func (s *Site) requestHost(r *http.Request) string {
	if s.Address != nil && r.Host == s.Address.Host {
		return r.Host
	}
	host := strings.ToLower(r.Host)
	if !IsHost(host) {
		host = s.Listener.HostFor(s.Listener.OwnIP().String())
	}
	if s.Address == nil {
		return host
	}
	asked := url.URL{Host: host}
	port, _ := strconv.Atoi(asked.Port())
	if asked.Hostname() == s.Address.Hostname() && (!strings.HasSuffix(host, ":") && asked.Port() == "" || slices.Contains(s.Listener.ports, port)) {
		return host
	}
	return s.Address.Host
}

// IsHost reports whether host can stand in a URL, a header and Markdown as it is.
func IsHost(host string) bool {
	return host != "" && len(host) <= maxHostLength && httpguts.ValidHostHeader(host) && !strings.ContainsAny(host, "!$%&'()*+,;=")
}

// maxHostLength is the longest DNS name, with a port.
const maxHostLength = 253 + len(":65535")

// LocalHost returns the Host under which a public address reaches this site here.
func (s *Site) LocalHost(public *url.URL) (host string, ok bool) {
	name := public.Hostname()
	if s.Address != nil && !strings.EqualFold(name, s.Address.Hostname()) {
		return "", false
	}
	if slices.ContainsFunc(s.Hosts, func(pattern string) bool { return routes.MatchesHost(pattern, name) }) {
		return public.Host, true
	}
	// A proxy in front calls the site by another name than its url.
	if i := slices.IndexFunc(s.Hosts, routes.IsLiteral); i >= 0 && s.Address != nil {
		return s.Listener.HostFor(s.Hosts[i]), true
	}
	return "", false
}

// ClientIP returns the client's address as Caddy judges it, trusted proxies considered.
func ClientIP(r *http.Request) netip.Addr {
	text, _ := caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	address, _ := netip.ParseAddr(text) // a Unix socket's clients have none, and count as one
	return address
}

// OriginalRequest has the method, URL and peer of a request before any rewrite.
func OriginalRequest(r *http.Request) http.Request {
	return r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
}

// Replacer holds a request's placeholders.
func Replacer(r *http.Request) *caddy.Replacer {
	return r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer)
}
