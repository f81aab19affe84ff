package crawl

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// doubtGap is the least time between two checks of a page that some clients are refused.
	doubtGap = 2 * time.Second
	// doubtPatience is how long a list waits for those checks.
	doubtPatience = time.Second
)

// doubts are the pages being checked because a client was refused them.
type doubts struct {
	mu      sync.Mutex
	pending map[string]chan struct{} // each closed when its check has ended
}

// Lists reports whether the page at an escaped path is in the index.
func (c *Crawler) Lists(path string) bool {
	page, ok := c.cfg.Store.Page(path)
	return ok && page.Listed()
}

// Page returns the zero Page for an escaped path that is not in the index.
func (c *Crawler) Page(path string) Page {
	if page, ok := c.cfg.Store.Page(path); ok && page.Listed() {
		return Page{Path: page.Path, Title: page.Title}
	}
	return Page{}
}

// Doubt is told that a client was not given the page at an escaped path. If that
// is in the index, it is quoted no more until it has been checked, which starts at once.
// It returns the path as the index spells it, or "".
func (c *Crawler) Doubt(asked string) string {
	path, _ := cleanAddress(pathURL(asked))
	pol := c.policy.get()
	if pol == nil || !c.Lists(path) {
		return ""
	}
	c.clients.withdraw(path)
	d := &c.doubts
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pending[path] != nil || len(d.pending) >= maxWaiting {
		return path
	}
	done := make(chan struct{})
	d.pending[path] = done
	flight := c.forClient(&c.clients.confirms, path, func(ctx context.Context) (*finding, error) { return nil, c.confirm(ctx, pol, path) })
	go func() {
		<-flight
		close(done)
		time.AfterFunc(doubtGap, func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			delete(d.pending, path)
		})
	}()
	return path
}

// AwaitDoubts waits a moment for the checks that Doubt has started.
func (c *Crawler) AwaitDoubts(ctx context.Context) {
	c.doubts.mu.Lock()
	pending := slices.Collect(maps.Values(c.doubts.pending))
	c.doubts.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, doubtPatience)
	defer cancel()
	for _, done := range pending {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}
