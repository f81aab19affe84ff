package netguard

import "net/netip"

// sharedAddresses are those of carrier-grade NAT (RFC 6598), which private overlay networks use too.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

// IsPublic reports whether a host at this address is on the internet, not on a private network.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap()
	return address.IsGlobalUnicast() && !address.IsPrivate() && !sharedAddresses.Contains(address)
}
