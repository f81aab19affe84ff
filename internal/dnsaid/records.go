// Package dnsaid writes and looks up the DNS records by which agents find a
// site (DNS for AI Discovery, draft-mozleywilliams-dnsop-dnsaid).
package dnsaid

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/idna"
)

const (
	indexLabel = "_index._agents."
	mcpLabel   = "_mcp._agents."
	a2aLabel   = "_a2a._agents."
)

// SigningStep says what has to follow publishing the records.
const SigningStep = "Turn on DNSSEC at your DNS host and give its DS record to your registrar: an unsigned answer does not count."

// TypeNote is for DNS hosts whose forms lack SVCB.
const TypeNote = "If your DNS host has no SVCB type, use HTTPS with the same data."

// InDNS reports whether host is a name that a zone could hold, as an IP
// address or a name under localhost (RFC 6761, section 6.3) is not.
func InDNS(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	_, err := netip.ParseAddr(host)
	return err != nil && host != "" && host != "localhost" && !strings.HasSuffix(host, ".localhost")
}

// Records returns the zone file lines to publish for site. The line for an MCP
// server is included only if the site has one.
func Records(site *url.URL, mcp bool) (string, error) {
	if !InDNS(site.Hostname()) {
		return "", fmt.Errorf("%q has no DNS zone: give the site's public name, such as example.com", site.Hostname())
	}
	host, err := idna.Lookup.ToASCII(strings.TrimSuffix(site.Hostname(), "."))
	if err != nil {
		return "", fmt.Errorf("%q is not a host name: %w", site.Hostname(), err)
	}
	// The records promise h2, so they name the TLS port even for a site
	// that is seen here over plain HTTP.
	port := "443"
	if site.Scheme == "https" && site.Port() != "" {
		port = site.Port()
	}
	line := func(label, alpn string) string {
		return fmt.Sprintf("%s%s. 3600 IN SVCB 1 %s. alpn=%q port=%s\n", label, host, host, alpn, port)
	}
	records := line(indexLabel, "h2")
	if mcp {
		records += line(mcpLabel, "mcp,h2")
	}
	return records, nil
}
