package mcp

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// sharedAddresses are those of carrier-grade NAT (RFC 6598), which private overlay networks use too.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

// allowsOrigin reports whether the script that made a request, if any, may read
// the answer. What a client on the internet is told is public. A client on a
// private network may be inside an intranet, which an outside page must not
// read through that client's browser.
func (s *Server) allowsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" || origin == s.url("") || r.Header.Get("Sec-Fetch-Site") == "same-origin" || isPublic(s.cfg.ClientIP(r)) {
		return true
	}
	page, err := url.Parse(origin)
	if err != nil {
		return false
	}
	// A tool on the client's own machine, such as an MCP inspector.
	address, err := netip.ParseAddr(page.Hostname())
	return strings.EqualFold(page.Hostname(), "localhost") || err == nil && address.IsLoopback()
}

func isPublic(address netip.Addr) bool {
	address = address.Unmap()
	return address.IsGlobalUnicast() && !address.IsPrivate() && !sharedAddresses.Contains(address)
}
