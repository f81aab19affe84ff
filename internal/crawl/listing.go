package crawl

import (
	"slices"
	"strings"
	"sync"
	"time"

	"example.org/agentready/internal/guess"
	"example.org/agentready/internal/search"
)

// Page is a page in the index.
type Page struct {
	// Path is escaped.
	Path, Title string
	// Description is empty until the page has been seen under this configuration.
	// So is Summary, which is the page's lead where it has no description.
	Description, Summary string
	// Language is a tag such as de or pt-BR, or empty.
	Language string
	// Modified is zero unless the origin gave a believable date.
	Modified time.Time
	// Mirror says that the page names one on another site as its original.
	Mirror bool

	checked bool
}

// Listing is the index's pages at one moment. It must not be modified.
type Listing struct {
	// Version differs between a crawler's listings.
	Version uint64
	// Pages are sorted by path.
	Pages []Page

	guesses func() *guess.Index
}

type listingCache struct {
	mu      sync.Mutex
	current *Listing
	made    uint64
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

// Listing returns the pages in the index. It returns the same value until they or their links change.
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
			listed := Page{Path: page.Path, Title: page.Title, Language: page.Language, Modified: page.Modified, Mirror: page.Mirror}
			if listed.checked = !page.Checked.Before(c.born); listed.checked {
				listed.Description, listed.Summary = page.Description, page.Summary()
			}
			pages = append(pages, listed)
		}
	}
	if old := cache.current; old == nil || cache.store != version || !slices.Equal(pages, old.Pages) {
		cache.made++
		cache.current = &Listing{Version: cache.made, Pages: pages, guesses: sync.OnceValue(func() *guess.Index { return guessesFor(pages) })}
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
	return c.Listing().Under(address.path), nil
}

// Under returns the pages whose path has an escaped prefix.
func (l *Listing) Under(prefix string) []Page {
	start, _ := slices.BinarySearchFunc(l.Pages, prefix, func(page Page, path string) int { return strings.Compare(page.Path, path) })
	pages := l.Pages[start:]
	end, _ := slices.BinarySearchFunc(pages, prefix, func(page Page, prefix string) int {
		if strings.HasPrefix(page.Path, prefix) {
			return -1
		}
		return 1
	})
	return pages[:end]
}

// Folder returns a decoded folder's path as the index spells it, or "" if no page lies in it.
func (c *Crawler) Folder(plain string) string {
	if folder := escapePath(plain, subDelimiters); len(c.Listing().Under(folder)) > 0 {
		return folder
	}
	return ""
}

// Navigation returns a listed page's links, as the store does. Their headings
// are left out until the page has been seen under this configuration.
func (c *Crawler) Navigation(path string) []search.Link {
	page, _ := c.cfg.Store.Page(path)
	links := c.cfg.Store.Navigation(path)
	for i := range links {
		if page.Checked.Before(c.born) {
			links[i].Group = ""
		}
	}
	return links
}

// Lead returns a page's lead as if a search had found it, for the same checks.
func (c *Crawler) Lead(path string) Result {
	page, _ := c.cfg.Store.Page(path)
	return Result{Path: path, Snippet: page.Summary(), Source: page.Source, Loads: page.Loads}
}
