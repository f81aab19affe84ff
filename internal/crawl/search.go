package crawl

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"example.org/agentready/internal/search"
)

const (
	// confirmTimeout is how long a search waits for the origin before it answers without snippets.
	confirmTimeout = 3 * time.Second
	// confirmRounds is how often a search starts over because its pages had changed.
	confirmRounds = 3
)

// Result is a page that matches a query. Heading, Anchor and Snippet are empty
// if the page could not be confirmed as public.
type Result struct {
	// Path is escaped.
	Path, Title string
	// Heading and Anchor name the best section, if it has them.
	Heading, Anchor string
	Snippet         string
	// Source is what SourceOf gives for the answer that they are from.
	Source string
}

// Search returns the best pages for a query, at most limit, of those that keep accepts.
func (c *Crawler) Search(ctx context.Context, query string, limit int, keep func(path string) bool) ([]Result, error) {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	c.renewRobots(ctx)
	var hits []search.Hit
	for round := 0; ; round++ {
		pol := c.policy.get()
		var err error
		if hits, err = c.cfg.Store.Search(query, func(path string) bool { return c.closed(pol, path) == "" && keep(path) }); err != nil {
			return nil, err
		}
		hits = hits[:min(len(hits), limit)]
		if round == confirmRounds || !c.confirmAll(ctx, hits) {
			break
		}
	}

	results := make([]Result, len(hits))
	for i, hit := range hits {
		results[i] = Result{Path: hit.Page.Path, Title: hit.Page.Title, Source: hit.Page.Source}
		if confirmed, _ := c.clients.state(hit.Page); confirmed {
			results[i].Heading, results[i].Anchor, results[i].Snippet = hit.Heading, hit.Anchor, hit.Snippet
		}
	}
	return results, nil
}

// confirmAll asks the origin for the hits that need it, and reports whether any turned out changed.
func (c *Crawler) confirmAll(ctx context.Context, hits []search.Hit) (changed bool) {
	var flights []<-chan singleflight.Result
	for _, hit := range hits {
		if _, ask := c.clients.state(hit.Page); !ask || ctx.Err() != nil || !c.clients.active() {
			continue
		}
		pol := c.policy.await(ctx, func(*policy) bool { return true })
		if pol == nil {
			break
		}
		if c.closed(pol, hit.Page.Path) != "" { // robots.txt has only just been read
			return true
		}
		flights = append(flights, c.forClient(&c.clients.confirms, hit.Page.Path, func(ctx context.Context) (*finding, error) {
			return nil, c.confirm(ctx, pol, hit.Page.Path)
		}))
	}
	for _, flight := range flights {
		_, _ = await(ctx, flight) // the outcome is in the store and the confirmations
	}
	for _, hit := range hits {
		if now, ok := c.cfg.Store.Page(hit.Page.Path); !ok || !now.Listed() || now.Digest != hit.Page.Digest || now.NoSnippet != hit.Page.NoSnippet {
			return true
		}
	}
	return false
}

func (c *Crawler) confirm(ctx context.Context, pol *policy, path string) error {
	stored, ok := c.cfg.Store.Page(path)
	if _, ask := c.clients.state(stored); !ok || !stored.Listed() || !ask {
		return nil // settled while this waited its turn
	}
	_, err := c.recheck(ctx, c.request, pol, pageRequest{path: path, known: stored})
	if err != nil {
		c.clients.noteFailure(path)
	}
	return err
}
