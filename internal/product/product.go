// Package product names this software to the servers and clients it talks to.
package product

import (
	"runtime/debug"
	"strings"
	"sync"
)

// Name is the product token, as it appears in User-Agent and robots.txt.
const Name = "agentready"

const modulePath = "example.org/agentready"

// stamped is set by release builds through the linker's -X flag.
var stamped string

// Version returns the release this binary was built from, without a leading "v".
var Version = sync.OnceValue(func() string {
	if stamped != "" {
		return strings.TrimPrefix(stamped, "v")
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == modulePath && strings.HasPrefix(module.Version, "v") {
				return strings.TrimPrefix(module.Version, "v")
			}
		}
	}
	return "0.0.0-dev"
})

// UserAgent returns the User-Agent for requests made in the given role, such as "scanner".
func UserAgent(role string) string {
	return Name + "/" + Version() + " (" + role + ")"
}

// VisitorIP is the address from which the module's own requests seem to come. It
// was the 6to4 relays' (RFC 7526), so no real client has it. Loopback would pass a
// rule for private ranges, and Python calls the addresses for documentation private too.
const VisitorIP = "192.88.99.1"
