package negotiate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"
)

const (
	// maxVariants is how many versions of one page are kept, so that a page
	// that differs on each request displaces only itself.
	maxVariants = 4
	// probationShare is the part of a full cache left to pages asked for only
	// once, so that a run of made-up query strings cannot flush the rest.
	probationShare = 4
	// The overheads approximate what the runtime spends around the bytes kept.
	variantOverhead = 512
	fieldOverhead   = 96
)

// pageKey is all that a conversion depends on, the HTML aside.
type pageKey struct {
	url, rules, index string
	renders           bool
}

// sum identifies a response's bytes. Its seeds never leave the process, so
// nobody can aim at a collision, and it is many times quicker than SHA-256.
type sum [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func sumOf(header http.Header, body []byte) (s sum) {
	for i, seed := range seeds {
		var hash maphash.Hash
		hash.SetSeed(seed)
		for _, name := range [...]string{"Content-Type", "Content-Encoding"} {
			for _, line := range header[name] {
				_, _ = hash.WriteString(line)
			}
			_ = hash.WriteByte('\n')
		}
		_, _ = hash.Write(body)
		s[i] = hash.Sum64()
	}
	return s
}

// variant is one version of a page. It is immutable.
type variant struct {
	sum        sum
	conversion *conversion
	validator  *validator // nil if the origin cannot be asked to confirm it
}

// entry is a page's variants, the last used first.
type entry struct {
	variants []*variant
	size     int64
}

// segment is a list of pages, the least recently used first, and their size.
type segment struct {
	pages *simplelru.LRU[pageKey, entry]
	size  int64
}

func newSegment() *segment {
	s := new(segment)
	s.pages, _ = simplelru.NewLRU(math.MaxInt, func(_ pageKey, e entry) { s.size -= e.size }) // fails only for no size
	return s
}

// Cache holds conversions, bounded in bytes. It is safe for concurrent use.
type Cache struct {
	capacity int64
	group    *cacheGroup
	flights  singleflight.Group

	mu sync.Mutex
	// A page enters on probation, and is protected once it has been of use.
	probation, protected *segment
	hits, misses         uint64
}

// CacheStats describe a Cache's use.
type CacheStats struct {
	Pages    int    `json:"pages"`
	Bytes    int64  `json:"bytes"`
	Capacity int64  `json:"capacity_bytes"`
	Hits     uint64 `json:"hits"`
	Misses   uint64 `json:"misses"`
}

// NewCache returns a cache of about capacity bytes at most. Zero means DefaultCacheSize.
// All caches together keep within a share of the process's memory limit. Purge one that is no longer wanted.
func NewCache(capacity int64) *Cache { return processCaches().newCache(capacity) }

func (g *cacheGroup) newCache(capacity int64) *Cache {
	return &Cache{capacity: min(cmp.Or(capacity, DefaultCacheSize), g.capacity), group: g, probation: newSegment(), protected: newSegment()}
}

// Stats returns the cache's present use.
func (c *Cache) Stats() CacheStats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return CacheStats{
		Pages: c.probation.pages.Len() + c.protected.pages.Len(), Bytes: c.probation.size + c.protected.size,
		Capacity: c.capacity, Hits: c.hits, Misses: c.misses,
	}
}

// Purge forgets every conversion.
func (c *Cache) Purge() {
	defer c.group.settle(c)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.probation.pages.Purge()
	c.protected.pages.Purge()
}

// obtain returns the conversion of the HTML with the given sum, and how it was
// come by. Of concurrent callers with the same HTML, only one converts.
func (c *Cache) obtain(ctx context.Context, key pageKey, sum sum, convert func() (*conversion, error)) (*conversion, string, error) {
	hasSum := func(v *variant) bool { return v.sum == sum }
	if v := c.find(key, hasSum); v != nil {
		c.count(key, cacheHit)
		return v.conversion, cacheHit, nil
	}
	for {
		result := cacheMerged
		shared, err, _ := c.flights.Do(fmt.Sprint(sum, key), func() (any, error) {
			if v := c.find(key, hasSum); v != nil { // a flight has just landed
				return v.conversion, nil
			}
			result = cacheMiss
			doc, err := convert()
			if err == nil {
				c.store(key, &variant{sum: sum, conversion: doc})
			}
			return doc, err
		})
		if errors.Is(err, context.Canceled) && ctx.Err() == nil {
			continue // the client that was converting for us has gone
		}
		c.count(key, result)
		doc, _ := shared.(*conversion)
		return doc, result, err
	}
}

// find returns the first of a page's variants that matches, and puts it first.
func (c *Cache) find(key pageKey, matches func(*variant) bool) *variant {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, _ := c.lookUp(key)
	i := slices.IndexFunc(e.variants, matches)
	if i < 0 {
		return nil
	}
	found := e.variants[i]
	copy(e.variants[1:], e.variants[:i])
	e.variants[0] = found
	return found
}

// count records a request's result, and protects a page that was of use.
func (c *Cache) count(key pageKey, result string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if result == cacheMiss {
		c.misses++
		return
	}
	c.hits++
	if e, in := c.lookUp(key); in == c.probation && e.size > 0 {
		c.probation.pages.Remove(key)
		c.add(c.protected, key, e)
	}
}

// store keeps a variant, in place of any with the same HTML.
func (c *Cache) store(key pageKey, v *variant) {
	c.update(key, func(old []*variant) []*variant {
		return append([]*variant{v}, slices.DeleteFunc(old, func(other *variant) bool { return other.sum == v.sum })...)
	})
}

// recount follows the growth of one of a page's conversions.
func (c *Cache) recount(key pageKey) {
	c.update(key, func(old []*variant) []*variant { return old })
}

// update keeps as many of a page's changed variants as fit.
func (c *Cache) update(key pageKey, change func([]*variant) []*variant) {
	defer c.group.settle(c)
	c.mu.Lock()
	defer c.mu.Unlock()
	old, in := c.lookUp(key)
	in.pages.Remove(key)
	var e entry
	for i, kept := range change(old.variants) {
		size := int64(variantOverhead+len(key.url)+kept.validator.size()) + kept.conversion.size()
		// One page never takes more than the probation's share, unless it is a single variant.
		fits := e.size+size <= c.capacity/probationShare || i == 0 && size <= c.capacity
		if fits && len(e.variants) < maxVariants {
			e.variants = append(e.variants, kept)
			e.size += size
		}
	}
	if e.size > 0 {
		c.add(in, key, e)
	}
}

// lookUp returns a page's entry, which may be empty, and the segment it belongs in.
func (c *Cache) lookUp(key pageKey) (entry, *segment) {
	if e, ok := c.protected.pages.Get(key); ok {
		return e, c.protected
	}
	e, _ := c.probation.pages.Get(key)
	return e, c.probation
}

func (c *Cache) add(to *segment, key pageKey, e entry) {
	to.pages.Add(key, e)
	to.size += e.size
	for c.probation.size+c.protected.size > c.capacity {
		c.evict()
	}
}

// evict drops one page. Its measure is the cache's size, since the group may hold it below its capacity.
func (c *Cache) evict() {
	crowded := c.probation.size > (c.probation.size+c.protected.size)/probationShare && c.probation.pages.Len() > 1
	if crowded || c.protected.size == 0 {
		c.probation.pages.RemoveOldest()
	} else {
		c.protected.pages.RemoveOldest()
	}
}
