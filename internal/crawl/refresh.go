package crawl

import (
	"context"
	"time"
)

// refreshPatience is how long RefreshPage waits for a pass to weigh the page.
const refreshPatience = 10 * time.Second

// RefreshPage brings one page up to date now, even one whose link redirected.
// For a page that is new it reads the sitemaps and the pages above it. The error is as Read's.
func (c *Crawler) RefreshPage(ctx context.Context, address string) (Trail, error) {
	trail, err := c.Trail(address)
	if err != nil {
		return trail, err
	}
	wait, cancel := context.WithTimeout(ctx, refreshPatience)
	defer cancel()
	c.renewRobots(wait)
	pol := c.policy.await(wait, func(pol *policy) bool { return pol.sitemaps != nil })
	if pol == nil {
		return trail, errBusy
	}
	if c.closed(pol, trail.Path) != "" {
		return c.Trail(address)
	}
	found, err := await(ctx, c.forClient(&c.clients.reads, "refresh "+trail.Path, func(ctx context.Context) (*finding, error) {
		if _, stored := c.cfg.Store.Page(trail.Path); stored {
			return c.recheck(ctx, c.request, pol, pageRequest{path: trail.Path, anew: true})
		}
		c.extendSitemaps(ctx, c.request, pol)
		if above, ok := c.pageAbove(trail.Path); ok && !above.Home {
			c.lookAtPage(ctx, c.request, pol, above.Path)
		}
		return nil, nil
	}))
	if err != nil {
		return trail, err
	}
	if found == nil || found.leadsOn || !trail.Indexed {
		asked := time.Now()
		c.cfg.Turns.Hurry()
		c.wake()
		c.policy.await(wait, func(pol *policy) bool { return !pol.walked.Before(asked) })
	}
	return c.Trail(address)
}
