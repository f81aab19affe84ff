package crawl

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.org/agentready/internal/product"
	"example.org/agentready/internal/redirect"
	"example.org/agentready/internal/urlpath"
)

// homeGrace is how long a home page that stops answering is taken for an
// outage, after the interval. A proxy that has lost its upstream may answer 404.
const homeGrace = 24 * time.Hour

// prepare learns the site's rules, stores the home page and fills the frontier.
func (p *pass) prepare(ctx context.Context) error {
	c := p.crawler
	p.pace.hurry = true // until the tools can work and the first sitemap has been asked for
	file, err := c.cfg.Robots(ctx)
	if err != nil {
		return &failure{path: urlpath.Robots, cause: err} // RFC 9309: nothing is allowed while robots.txt fails
	}
	p.policy = &policy{robots: file.For(product.Name), robotsFile: file}
	p.pace.crawlDelay = p.policy.robots.CrawlDelay

	chain, home, err := p.fetchHome(ctx)
	if err != nil {
		return err
	}
	p.policy.alias, p.policy.homePrivate, p.policy.homePassword = home.alias, home.private, home.traits.Password
	p.policy.homeTitle = home.page.Title
	for _, found := range chain {
		if err := c.save(found); err != nil {
			return err
		}
		p.count(found.page)
	}
	c.markReady()
	if err := p.removeUnless(func(path string) bool { return c.closed(p.policy, path) == "" }); err != nil {
		return err
	}
	p.policy.missing = c.fetchMissing(ctx, p.pace.request, p.policy)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	early := *p.policy
	c.policy.update(func(previous *policy) *policy {
		if previous != nil {
			early.sitemaps, early.walked = previous.sitemaps, previous.walked
		}
		return &early
	})

	read := early.sitemaps
	if !p.round.sitemapsRead {
		if read = p.readSitemaps(ctx, file.Sitemaps); ctx.Err() != nil {
			return ctx.Err()
		}
		// It may be the middle of a deploy, and following links would publish what the owner left out.
		if read.present && !read.binding() && early.sitemaps.namedPages() {
			read.err = errEmptied
			p.noteFailure(errEmptied)
		}
		p.round.sitemapsRead = read.found && read.err == nil
		c.amendPolicy(func(pol *policy) { pol.sitemaps = read })
	}
	p.pace.hurry, p.policy.sitemaps = false, read
	for _, found := range chain {
		p.learn(found.page.Path)
	}
	p.enqueue(read)
	p.follow(lead{path: home.page.Path}, home.content.Links)
	c.updateStatus(func(s *Status) {
		if s.Source = "links"; read.binding() {
			s.Source = "sitemap"
		}
	})
	return nil
}

// enqueue queues what the sitemaps list. While one fails, the stored pages stand
// in for it, or those that vanish would stay for as long as it does.
func (p *pass) enqueue(read *sitemaps) {
	p.left.addAll(read.left)
	pages := slices.DeleteFunc(slices.Clone(p.crawler.starts), func(path string) bool { return slices.Contains(read.further, path) })
	for _, path := range slices.Concat(pages, read.ordered) {
		if p.learn(path); p.admits(path) { // robots.txt may have changed since
			p.seen[path], p.frontier.first = "", append(p.frontier.first, lead{path: path})
		}
	}
	if read.err == nil {
		return
	}
	for _, page := range p.crawler.cfg.Store.Pages() {
		if page.Listed() && !read.lists(page.Path) {
			p.frontier.first = append(p.frontier.first, lead{path: page.Path})
		}
	}
}

// fetchHome returns the findings from the home path to the page it leads to, and the last of them.
func (p *pass) fetchHome(ctx context.Context) (chain []*finding, home *finding, err error) {
	c := p.crawler
	home = new(finding)
	err = redirect.Follow(c.cfg.Home, func(path string) (string, error) {
		if !p.admits(path) {
			return "", nil
		}
		if home, err = c.examine(ctx, p.pace.request, p.policy, pageRequest{path: path, home: true}); err != nil {
			return "", err
		}
		if chain = append(chain, home); home.page.Target != "" {
			c.trails.note(link{linkPlain, home.page.Target}, path)
		}
		old, _ := c.cfg.Store.Page(path)
		vanished := home.reason() == NotFound && old.Path != "" && Reason(old.Skip) != NotFound
		if vanished && !p.round.forced && time.Since(old.Checked) < c.cfg.Interval+homeGrace {
			return "", fmt.Errorf("GET %s: the home page is missing, which is taken for an outage", path)
		}
		return home.page.Target, nil
	})
	return chain, home, unlessEndless(err)
}
