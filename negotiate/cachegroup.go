package negotiate

import (
	"sync"

	"example.org/agentready/internal/memory"
)

// cacheGroup bounds several caches together. The largest pays for any excess,
// so a busy site cannot flush a quiet one.
type cacheGroup struct {
	capacity int64

	// mu is taken before a cache's own.
	mu sync.Mutex
	// sizes has the caches that hold anything.
	sizes map[*Cache]int64
	total int64
}

func newCacheGroup(capacity int64) *cacheGroup {
	return &cacheGroup{capacity: capacity, sizes: map[*Cache]int64{}}
}

var processCaches = sync.OnceValue(func() *cacheGroup { return newCacheGroup(memory.Process().Cached) })

// settle follows each change in a cache's size.
func (g *cacheGroup) settle(changed *Cache) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.note(changed)
	for g.total > g.capacity {
		largest, most := changed, g.sizes[changed]
		for c, size := range g.sizes {
			if size > most {
				largest, most = c, size
			}
		}
		largest.mu.Lock()
		largest.evict()
		largest.mu.Unlock()
		g.note(largest)
	}
}

func (g *cacheGroup) note(c *Cache) {
	size := c.Stats().Bytes
	g.total += size - g.sizes[c]
	if g.sizes[c] = size; size == 0 {
		delete(g.sizes, c)
	}
}
