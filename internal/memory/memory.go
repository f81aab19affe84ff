// Package memory shares the process's memory limit among the stages of an
// answer's life, and each stage's part among the sites.
package memory

import (
	"math"
	"runtime/debug"
	"sync"
)

// ample is the limit past which work in flight gains nothing from more memory.
const ample = 2 << 30

// Shares are the bytes that each stage may take in the whole process.
type Shares struct {
	// Held is for the bodies that we read whole.
	Held int64
	// SmallParses and LargeParses are for conversions under way.
	SmallParses, LargeParses int64
	// Cached is for all sites' conversion caches together.
	Cached int64
	// Sending is for Markdown on its way to clients.
	Sending int64
}

// SharesOf divides a memory limit. A fifth is left to the server and the garbage collector.
func SharesOf(limit int64) Shares {
	if limit == math.MaxInt64 { // none is set
		limit = ample
	}
	working := min(limit, ample)
	return Shares{
		Held: working / 8, SmallParses: working / 32, LargeParses: working / 16 * 7,
		Cached: limit / 16, Sending: working / 8,
	}
}

// Process returns the shares of the runtime's limit. Caddy sets that before it
// loads a configuration, from GOMEMLIMIT, the cgroup or the machine.
var Process = sync.OnceValue(func() Shares { return SharesOf(debug.SetMemoryLimit(-1)) })

// Site is any comparable value that is the same for all of one site's work.
type Site any
