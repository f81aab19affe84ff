package crawl

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/redirect"
	"example.org/agentready/internal/twin"
)

// rulesTimeout is how long a read waits for robots.txt and the sitemaps.
const rulesTimeout = 5 * time.Second

// Reading is a page as it is now.
type Reading struct {
	// Path is escaped, and is where any redirects led.
	Path string
	// Address is the one that answered, which for the home page may differ.
	Address *url.URL
	// Fragment is the one asked for, unescaped.
	Fragment string
	// Document may be shared with other readers, and must not be modified.
	Document *markdown.Document
	// Source is what SourceOf gives for the answer that it was converted from.
	Source string
}

// Read fetches a page that the crawl may read. The address is a path or a URL
// on this site, of the page or its Markdown twin. Each path that it leads to is put to
// mayAsk first. The error is mayAsk's, a *Refusal, errBusy, ctx's, or the origin's failure, whose text is not for the public.
func (c *Crawler) Read(ctx context.Context, address string, mayAsk func(path string) error) (*Reading, error) {
	asked, err := c.parseAddress(address)
	if err != nil {
		return nil, err
	}
	if reason := c.closed(nil, asked.path); reason != "" {
		return nil, &Refusal{reason}
	}
	paths := c.candidates(asked.path)
	known := len(paths) > 0 && c.isKnown(paths[0])
	wait, cancel := context.WithTimeout(ctx, rulesTimeout)
	defer cancel()
	c.renewRobots(wait)
	pol := c.policy.await(wait, func(pol *policy) bool { return known || pol.sitemaps != nil })
	if pol == nil {
		return nil, errBusy
	}
	admitted := func(path string) bool { _, err := c.admit(pol, path); return !isRefusal(err, NotInSitemap) }
	if len(paths) > 0 && !slices.ContainsFunc(paths, admitted) {
		c.rereadSitemaps(wait)
		pol = cmp.Or(c.policy.get(), pol)
	}

	err = &Refusal{NotFound}
	for _, path := range paths {
		var found *finding
		if found, err = c.readPath(ctx, pol, path, mayAsk); err == nil {
			return &Reading{Path: found.page.Path, Address: found.address, Fragment: asked.fragment, Document: found.doc, Source: found.page.Source}, nil
		}
		if !isRefusal(err, NotFound, SoftNotFound, NotInSitemap) {
			break
		}
	}
	return nil, err
}

func isRefusal(err error, reasons ...Reason) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && slices.Contains(reasons, refusal.Reason)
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
	return path == "/" || c.Lists(path)
}

// admit returns the path to ask for, which differs from the given one by a
// final slash at most, or why there is none.
func (c *Crawler) admit(pol *policy, path string) (string, error) {
	if reason := c.closed(pol, path); reason != "" {
		return "", &Refusal{reason}
	}
	otherSlash, cut := strings.CutSuffix(path, "/")
	if !cut {
		otherSlash += "/"
	}
	switch {
	case c.isNamed(pol, path), pol.sitemaps != nil && !pol.sitemaps.binding():
		return path, nil
	case pol.sitemaps != nil && c.isNamed(pol, otherSlash):
		return otherSlash, nil
	case pol.sitemaps == nil || pol.sitemaps.err != nil:
		return "", errBusy
	}
	return "", &Refusal{NotInSitemap}
}

// isNamed reports whether the index or a sitemap has the path.
func (c *Crawler) isNamed(pol *policy, path string) bool {
	return c.isKnown(path) || pol.sitemaps.lists(path)
}

func (c *Crawler) readPath(ctx context.Context, pol *policy, path string, mayAsk func(string) error) (*finding, error) {
	path, err := c.admit(pol, path)
	if err != nil {
		return nil, err
	}
	var found *finding
	err = redirect.Follow(path, func(path string) (next string, err error) {
		if reason := c.closed(pol, path); reason != "" {
			return "", &Refusal{reason}
		}
		if pagekind.IsAction(plainPath(path)) && !c.isNamed(pol, path) {
			return "", &Refusal{Action}
		}
		if err := mayAsk(path); err != nil {
			return "", err
		}
		switch found, err = c.readOnce(ctx, pol, path); {
		case err != nil, contends(found.page), found.reason() == CopyOfOutside:
			return "", err
		case found.reason() != Redirect:
			return "", &Refusal{found.reason()}
		}
		return found.page.Target, nil
	})
	if errors.Is(err, redirect.ErrTooMany) {
		return nil, &Refusal{Redirect}
	}
	return found, err
}

func (c *Crawler) readOnce(ctx context.Context, pol *policy, path string) (*finding, error) {
	return await(ctx, c.forClient(&c.clients.reads, path, func(ctx context.Context) (*finding, error) {
		return c.recheck(ctx, c.request, pol, pageRequest{path: path})
	}))
}
