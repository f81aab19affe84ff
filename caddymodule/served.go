package caddymodule

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"golang.org/x/net/http/httpguts"

	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/internal/httpfield"
)

// routing finds the site of a request that has reached a handler.
type routing struct {
	byHost map[string]*servedSite
	// rest takes every other host.
	rest *servedSite
}

func (t *routing) siteFor(r *http.Request) *servedSite {
	if len(t.byHost) > 1 || len(t.byHost) == 1 && t.rest.address == nil { // else there is one site
		if served := t.byHost[strings.ToLower(hostname(r.Host))]; served != nil {
			return served
		}
	}
	return t.rest
}

// servedSite is a site, and its place in Caddy.
type servedSite struct {
	placement
	site     *site.Site
	handler  *Handler
	listener *listener
	// address is nil for a wildcard or catch-all block without url, which may hold many tenants.
	address *url.URL
	// label names the site in logs and metrics.
	label       string
	lastCounted atomic.Pointer[counted]
}

// hostname returns a Host without its port and brackets, exactly as Caddy's host matcher reads it.
func hostname(host string) string {
	if strings.Contains(host, ":") { // the error for a missing port would be allocated
		if name, _, err := net.SplitHostPort(host); err == nil {
			return name
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")
}

// publicOrigin returns the scheme and host by which the request's client knows the site.
func (s *servedSite) publicOrigin(r *http.Request) (scheme, host string, forwarded bool) {
	if configured := s.handler.settings.url; configured != nil {
		return configured.Scheme, configured.Host, false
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
		if isHost(claimed) {
			host, forwarded = strings.ToLower(claimed), !strings.EqualFold(claimed, r.Host)
		}
	}
	return scheme, host, forwarded
}

// requestHost returns the request's Host, unless that names a literal site in a
// form that the server never gave it: the host matcher ignores ports.
func (s *servedSite) requestHost(r *http.Request) string {
	if s.address != nil && r.Host == s.address.Host {
		return r.Host
	}
	host := strings.ToLower(r.Host)
	if !isHost(host) {
		host = s.listener.hostFor(s.listener.ownIP().String())
	}
	if s.address == nil {
		return host
	}
	asked := url.URL{Host: host}
	port, _ := strconv.Atoi(asked.Port())
	if asked.Hostname() == s.address.Hostname() && (!strings.HasSuffix(host, ":") && asked.Port() == "" || slices.Contains(s.listener.ports, port)) {
		return host
	}
	return s.address.Host
}

// isHost reports whether host can stand in a URL, a header and Markdown as it is.
func isHost(host string) bool {
	return host != "" && len(host) <= maxHostLength && httpguts.ValidHostHeader(host) && !strings.ContainsAny(host, "!$%&'()*+,;=")
}

// maxHostLength is the longest DNS name, with a port.
const maxHostLength = 253 + len(":65535")

// localHost returns the Host under which a public address reaches this site here.
func (s *servedSite) localHost(public *url.URL) (host string, ok bool) {
	name := public.Hostname()
	if s.address != nil && !strings.EqualFold(name, s.address.Hostname()) {
		return "", false
	}
	if slices.ContainsFunc(s.hosts, func(pattern string) bool { return matchesHost(pattern, name) }) {
		return public.Host, true
	}
	// A proxy in front calls the site by another name than its url.
	if i := slices.IndexFunc(s.hosts, isLiteral); i >= 0 && s.address != nil {
		return s.listener.hostFor(s.hosts[i]), true
	}
	return "", false
}

// clientIP returns the client's address as Caddy judges it, trusted proxies considered.
func clientIP(r *http.Request) netip.Addr {
	text, _ := caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	address, _ := netip.ParseAddr(text) // a Unix socket's clients have none, and count as one
	return address
}
