package browser

import (
	"bytes"
	"crypto/sha256"
	"math"
	"regexp"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"example.org/agentready/internal/rendered"
)

const (
	resultLifetime  = rendered.Life
	failureLifetime = 30 * time.Second
	// Unknown pages have room of their own, so that they push out no known one.
	knownBytes   = 24 << 20
	unknownBytes = 8 << 20
	// entryBytes stands for an entry's bookkeeping and refusals.
	entryBytes = 4 << 10
)

// A key names a rendering. The shell is part of it, since it may hold what only one client was given.
type key struct {
	renderer *Renderer
	url      string
	shell    [sha256.Size]byte
}

var nonce = regexp.MustCompile(`\snonce=(?:"[\w+/=-]*"|'[\w+/=-]*')`)

// digest leaves out the nonces of a Content-Security-Policy, which make every copy of a shell differ.
func digest(shell []byte) [sha256.Size]byte {
	if bytes.Contains(shell, []byte("nonce=")) {
		shell = nonce.ReplaceAllLiteral(shell, nil)
	}
	return sha256.Sum256(shell)
}

// An outcome has a result or an error.
type outcome struct {
	result *Result
	err    *Error
}

func (o outcome) unpack() (*Result, error) {
	if o.err != nil {
		return nil, o.err
	}
	return o.result, nil
}

type entry struct {
	outcome
	size    int
	expires time.Time
}

// cache holds the recent outcomes of all sites.
type cache struct {
	mu             sync.Mutex
	known, unknown *shelf
}

// A shelf holds so many bytes of entries, and drops the least recently used.
type shelf struct {
	entries *simplelru.LRU[key, entry]
	free    int
}

func newCache() *cache {
	return &cache{known: newShelf(knownBytes), unknown: newShelf(unknownBytes)}
}

func newShelf(size int) *shelf {
	s := &shelf{free: size}
	// Only a count below one is an error.
	s.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ key, e entry) { s.free += e.size })
	return s
}

func (c *cache) get(k key) (outcome, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range [...]*shelf{c.known, c.unknown} {
		if e, ok := s.entries.Get(k); ok {
			if time.Now().Before(e.expires) {
				return e.outcome, true
			}
			s.entries.Remove(k)
		}
	}
	return outcome{}, false
}

func (c *cache) put(k key, o outcome, known bool) {
	e := entry{outcome: o, size: entryBytes + len(k.url)}
	switch {
	case o.err == nil:
		e.size += len(o.result.HTML) + len(o.result.Loads) + len(o.result.URL.String())
		e.expires = time.Now().Add(resultLifetime)
	case o.err.Reason == Busy, o.err.Reason == Unavailable:
		// These say nothing about the page.
		return
	default:
		e.expires = time.Now().Add(failureLifetime)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.unknown
	if known {
		s = c.known
	}
	s.entries.Remove(k)
	s.entries.Add(k, e)
	for s.free -= e.size; s.free < 0; {
		s.entries.RemoveOldest()
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known.entries.Purge()
	c.unknown.entries.Purge()
}
