package crawl

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/safelink"
	"example.org/agentready/internal/twin"
)

// rulesTimeout is how long a read waits for robots.txt and the sitemaps after a start.
const rulesTimeout = 5 * time.Second

// Reading is a page as it is now.
type Reading struct {
	// Path is escaped, and is where any redirects led.
	Path string
	// Fragment is the one asked for, unescaped.
	Fragment string
	// Document may be shared with other readers, and must not be modified.
	Document *markdown.Document
}

// Read fetches a page that the crawl may read. The address is a path or a URL
// on this site, of the page or its Markdown twin. The error is a *Refusal,
// ErrBusy, ctx's, or the origin's failure, whose text is not for the public.
func (c *Crawler) Read(ctx context.Context, address string) (*Reading, error) {
	asked, err := c.parseAddress(address)
	if err != nil {
		return nil, err
	}
	if c.closed(nil, asked.path) != "" {
		return nil, &Refusal{Excluded}
	}
	paths := c.candidates(asked.path)
	known := len(paths) > 0 && c.isKnown(paths[0])
	wait, cancel := context.WithTimeout(ctx, rulesTimeout)
	defer cancel()
	c.renewRobots(wait)
	pol := c.policy.await(wait, func(pol *policy) bool { return known || pol.sitemaps != nil })
	if pol == nil {
		return nil, ErrBusy
	}

	err = &Refusal{NotFound}
	for _, path := range paths {
		var found *finding
		if found, err = c.readPath(ctx, pol, path); err == nil {
			return &Reading{Path: found.page.Path, Fragment: asked.fragment, Document: found.doc}, nil
		}
		refusal, _ := errors.AsType[*Refusal](err)
		if refusal == nil || refusal.Reason != NotFound && refusal.Reason != SoftNotFound && refusal.Reason != NotInSitemap {
			break
		}
	}
	return nil, err
}

// candidates returns the pages that a path may mean: the one in the index if there is one.
func (c *Crawler) candidates(path string) []string {
	paths := []string{path}
	if c.isKnown(path) {
		return paths
	}
	if twin.Is(path) {
		paths = twin.Pages(path)
	}
	if i := slices.IndexFunc(paths, c.isKnown); i >= 0 {
		return paths[i : i+1]
	}
	return paths
}

func (c *Crawler) isKnown(path string) bool {
	page, ok := c.cfg.Store.Page(path)
	return path == "/" || ok && page.Listed()
}

func (c *Crawler) readPath(ctx context.Context, pol *policy, path string) (*finding, error) {
	if reason := c.closed(pol, path); reason != "" {
		return nil, &Refusal{reason}
	}
	vouchedFor := func(path string) bool { return c.isKnown(path) || pol.sitemaps.lists(path) }
	otherSlash, cut := strings.CutSuffix(path, "/")
	if !cut {
		otherSlash += "/"
	}
	switch {
	case vouchedFor(path):
	case pol.sitemaps == nil:
		return nil, ErrBusy
	case !pol.sitemaps.binding():
	case vouchedFor(otherSlash):
		path = otherSlash
	case pol.sitemaps.err != nil:
		return nil, ErrBusy
	default:
		return nil, &Refusal{NotInSitemap}
	}

	for range maxRedirects + 1 {
		if reason := c.closed(pol, path); reason != "" {
			return nil, &Refusal{reason}
		}
		if safelink.Acts(path) && !vouchedFor(path) {
			return nil, &Refusal{Action}
		}
		found, err := c.readOnce(ctx, pol, path)
		switch {
		case err != nil:
			return nil, err
		case contends(found.page), found.reason() == CopyOfOutside:
			return found, nil
		case found.reason() != Redirect:
			return nil, &Refusal{found.reason()}
		}
		path = found.page.Target
	}
	return nil, &Refusal{Redirect}
}

func (c *Crawler) readOnce(ctx context.Context, pol *policy, path string) (*finding, error) {
	flight := c.onDemand(&c.demand.reads, path, func(ctx context.Context) (*finding, error) {
		return c.recheck(ctx, c.request, pol, visit{path: path})
	})
	select {
	case result := <-flight:
		found, _ := result.Val.(*finding)
		return found, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
