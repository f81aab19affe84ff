package front

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/netguard"
)

// Fields that start like these are added on the way to a server.
var (
	proxyFields = newPrefixes(
		"X-Forwarded-", "X-Original-", "Forwarded", "Via", "X-Real-Ip", "X-Client-Ip", "X-Varnish", "X-Envoy-", "Tailscale-", "Fly-",
	)
	cdnFields = newPrefixes("Cdn-", "Cf-", "Cloudfront-", "X-Amz-Cf-", "Fastly-", "Akamai-", "True-Client-Ip", "X-Azure-", "X-Sucuri-", "Incap-")
	// addressFields name the client, for whom the proxy asks.
	addressFields = []string{"X-Forwarded-For", "X-Real-Ip", "X-Client-Ip", "Cf-Connecting-Ip", "True-Client-Ip", "Fastly-Client-Ip", "Fly-Client-Ip"}
)

// IsForwarded reports whether a request shows that a proxy or CDN passed it on.
// Left to its defaults nginx adds no field, but speaks HTTP/1.0, which no agent does.
func IsForwarded(r *http.Request, header http.Header) bool {
	return !r.ProtoAtLeast(1, 1) || hasField(header, proxyFields, cdnFields)
}

// prefixes are the starts of fields' names, by their first letter, since every request's are looked up.
type prefixes [256][]string

func newPrefixes(starts ...string) *prefixes {
	byLetter := new(prefixes)
	for _, start := range starts {
		byLetter[start[0]] = append(byLetter[start[0]], start)
	}
	return byLetter
}

func hasField(header http.Header, lists ...*prefixes) bool {
	for name := range header {
		for _, starts := range lists {
			if name != "" && slices.ContainsFunc(starts[name[0]], func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
				return true
			}
		}
	}
	return false
}

// Client is how a request arrived.
type Client struct {
	// Relayed says that it has a proxy's fields, or names another scheme, host or port than the site's address.
	Relayed bool
	// Trusted says that it comes from a trusted proxy.
	Trusted bool
	// Header is the request's, as it arrived.
	Header http.Header
	// Peer is the other end of the connection, and Address the client's as the server judges it.
	Peer, Address netip.Addr
}

// LooksFronted reports whether the request may have come through a front.
func (c Client) LooksFronted() bool { return c.Relayed || c.Trusted }

// network is where a front says that its client is.
type network string

const (
	networkUntold  network = ""
	networkPrivate network = "private"
	networkPublic  network = "public"
)

// network is private only if every address named for the client is, since a
// client can add addresses of its own but cannot take the front's away.
func (c Client) network() network {
	told := networkUntold
	note := func(text string) {
		text = strings.Trim(text, `" `)
		address, err := netip.ParseAddr(strings.Trim(text, "[]"))
		if withPort, portErr := netip.ParseAddrPort(text); portErr == nil {
			address, err = withPort.Addr(), nil
		}
		if err != nil || netguard.IsPublic(address) {
			told = networkPublic
		} else if told == networkUntold {
			told = networkPrivate
		}
	}
	for _, name := range addressFields {
		for address := range httpfield.Members(c.Header[name]) {
			note(address)
		}
	}
	for element := range httpfield.Members(c.Header["Forwarded"]) { // RFC 7239
		for pair := range httpfield.Split(element, ';') {
			if name, address, _ := strings.Cut(pair, "="); strings.EqualFold(name, "for") {
				note(address)
			}
		}
	}
	if c.Address.IsValid() && c.Address != c.Peer {
		note(c.Address.String())
	}
	return told
}

func (c Client) isPrivate() bool {
	told := c.network()
	return told == networkPrivate || told == networkUntold && !netguard.IsPublic(c.Peer)
}
