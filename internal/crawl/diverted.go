package crawl

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/search"
)

// A link that acts nearly always answers with a temporary redirect, whatever
// its name. So a path that does is called diverted and is not asked for again:
// its stored answer stands.

// mayDivert reports whether nothing but a link says that a path is a page.
func (c *Crawler) mayDivert(pol *policy, v pageRequest, stored search.Page) bool {
	return !v.home && !wasPage(stored) && !pol.sitemaps.lists(v.path) && !slices.Contains(c.starts, v.path)
}

// wasPage reports whether a path has ever answered with a page fit for the index.
func wasPage(stored search.Page) bool { return stored.WasPage || stored.Path != "" && contends(stored) }

// replay returns the stored answer of a diverted path.
func (c *Crawler) replay(stored search.Page) *finding {
	stored.Basis, stored.Checked = c.basis, time.Now()
	return &finding{page: stored, address: c.pageURL(stored.Path), unchanged: true}
}

// ledBack reports whether a diverted path sent its visitor back, as an action
// does, and not on to a login or another page. Even a refresh leaves it alone,
// since deploy scripts call that unattended.
func (c *Crawler) ledBack(page search.Page) bool {
	if Reason(page.Skip) != Redirect {
		return Reason(page.Skip) != SignIn && Reason(page.Skip) != OtherSite
	}
	target, _ := c.cfg.Store.Page(page.Target)
	links, _ := c.cfg.Store.Links(page.Target) // the pass reports a store that fails
	below, isAbove := strings.CutPrefix(page.Path, strings.TrimSuffix(page.Target, "/")+"/")
	return target.Home || isAbove && below != "" || strings.Contains(page.Target, "?") ||
		slices.ContainsFunc(links, func(stored string) bool { return storedLink(stored).target == page.Path })
}

// noteDiverted stores a diverted path at once, or a reload could lose it. If the
// home page has begun to lead to the same place, the whole site is under
// maintenance, and the answer says nothing of this path.
func (p *pass) noteDiverted(ctx context.Context, found *finding) error {
	c, page := p.crawler, &found.page
	if err := c.save(found); err != nil {
		return err
	}
	place := page.Skip + page.Target
	if p.ordinaryPlaces[place] || page.Target == c.cfg.Home || page.Target != "" && page.Target == p.visited[c.cfg.Home].redirect || c.closed(p.policy, c.cfg.Home) != "" {
		return nil
	}
	home := p.examine(ctx, pageRequest{path: c.cfg.Home, home: true})
	if home != nil && home.page.Skip+home.page.Target == place {
		page.Diverted = false
		return c.save(found)
	}
	p.ordinaryPlaces[place] = true
	return nil
}
