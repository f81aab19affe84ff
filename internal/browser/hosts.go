package browser

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/idna"
)

// plainHost is a name or an IP address, and perhaps a port. It is safe to suggest for a Caddyfile.
var plainHost = regexp.MustCompile(`^([a-z0-9_.-]{1,253}|\[[0-9a-f:.]{2,45}\])(:[1-9][0-9]{0,4})?$`)

// parseHosts returns hosts as a browser writes them.
func parseHosts(hosts []string) (map[string]bool, error) {
	set := map[string]bool{}
	for _, written := range hosts {
		host, err := idna.ToASCII(strings.ToLower(strings.TrimSpace(written)))
		if err != nil || !plainHost.MatchString(host) {
			return nil, fmt.Errorf("allow takes hosts such as cdn.example.com or localhost:9000, with no scheme, path or wildcard, not %q", written)
		}
		set[host] = true
	}
	return set, nil
}

// isAllowed reports whether an address is on one of the hosts. A browser leaves out the scheme's own port.
func isAllowed(hosts map[string]bool, u *url.URL) bool {
	switch u.Scheme {
	case "http":
		return hosts[u.Host] || hosts[u.Host+":80"]
	case "https":
		return hosts[u.Host] || hosts[u.Host+":443"]
	}
	return false
}
