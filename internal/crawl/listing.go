package crawl

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// Page is a page in the index.
type Page struct {
	// Path is escaped.
	Path, Title string
	// Description is empty until the page has been seen under this configuration.
	Description string
	// Modified is zero unless the origin gave a believable date.
	Modified time.Time
	// Mirror says that the page names one on another site as its original.
	Mirror bool
}

// Listing is the index's pages at one moment. It must not be modified.
type Listing struct {
	// Version differs between a crawler's listings.
	Version uint64
	// Pages are sorted by path.
	Pages []Page
}

type listingCache struct {
	mu      sync.Mutex
	current *Listing
	store   uint64
	policy  *policy
	// stale says that a page's description may now be shown.
	stale bool
}

func (l *listingCache) invalidate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stale = true
}

// Listing returns the pages in the index. It returns the same value until they change.
func (c *Crawler) Listing() *Listing {
	cache := &c.listing
	cache.mu.Lock()
	defer cache.mu.Unlock()
	version, pol := c.cfg.Store.Version(), c.policy.get()
	if cache.current != nil && !cache.stale && cache.store == version && cache.policy == pol {
		return cache.current
	}
	var pages []Page
	for _, page := range c.cfg.Store.Pages() {
		if page.Listed() && c.closed(pol, page.Path) == "" {
			if page.Checked.Before(c.born) {
				page.Description = ""
			}
			pages = append(pages, Page{page.Path, page.Title, page.Description, page.Modified, page.Mirror})
		}
	}
	if cache.current == nil {
		cache.current = &Listing{Version: 1, Pages: pages}
	} else if !slices.Equal(pages, cache.current.Pages) {
		cache.current = &Listing{Version: cache.current.Version + 1, Pages: pages}
	}
	cache.store, cache.policy, cache.stale = version, pol, false
	return cache.current
}

// List returns the pages under a prefix, which is the start of a path or of an
// address on this site. The error is a *Refusal.
func (c *Crawler) List(prefix string) ([]Page, error) {
	address, err := c.parseAddress(prefix)
	if err != nil {
		return nil, err
	}
	pages := c.Listing().Pages
	start, _ := slices.BinarySearchFunc(pages, address.path, func(page Page, path string) int { return strings.Compare(page.Path, path) })
	pages = pages[start:]
	end, _ := slices.BinarySearchFunc(pages, address.path, func(page Page, prefix string) int {
		if strings.HasPrefix(page.Path, prefix) {
			return -1
		}
		return 1
	})
	return pages[:end], nil
}
