package crawl

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/rendered"
	"example.org/agentready/internal/search"
)

// renderedWatchGap spaces the looks that any traffic calls for at a rendered home page, so that the browser can exit.
const renderedWatchGap = 15 * time.Minute

// judgeRendered judges a shell by what its scripts show. It reports false if the shell must stand for itself.
func (c *Crawler) judgeRendered(ctx context.Context, pol *policy, v pageRequest, shell markdown.Page, header http.Header, f *finding) (bool, error) {
	if folder, _ := docsifyFiles(shell.HTML, f.address); c.cfg.Render == nil || folder != nil { // docsify's files are read as they are
		return false, nil
	}
	f.page.Shell = true
	page, err := c.cfg.Render(ctx, shell)
	if cause, ok := errors.AsType[*rendered.Error](err); ok {
		// Without a home page there would be no crawl, so its note is better than nothing.
		stored, _ := c.cfg.Store.Page(v.path)
		if !cause.Passing || v.home && (stored.Loads == "" || stored.Basis != c.basis) {
			return false, nil
		}
	}
	if err != nil {
		return true, &failure{path: v.path, cause: err}
	}

	// The shell's date is that of the last deploy, and its verdict that of every route.
	f.page.Skip, f.page.Digest, f.page.Modified, f.page.Loads = "", "", time.Time{}, page.Loads
	f.page.Title, f.page.Description, f.page.SiteName = "", "", ""
	f.doc, f.content = nil, search.Content{}
	switch {
	case page.NotFound && !v.home:
		f.skip(SoftNotFound)
		return true, nil
	case page.Redirected:
		c.judgeRedirect(pol, page.URL.String(), f)
		return true, nil
	}
	header = header.Clone()
	header.Set("Content-Type", page.ContentType)
	f.traits = pagekind.Read(page.HTML, header)
	f.page.NoSnippet = f.page.NoSnippet || f.traits.NoSnippet
	err = c.judgeContent(ctx, pol, v, page.Page, f)
	if !v.home && f.page.Listed() && f.page.Title == pol.homeTitle && f.doc != nil && len(f.doc.Headings) > 0 {
		f.page.Title = oneLine(f.doc.Headings[0].Text, maxTitle)
	}
	if reason := f.reason(); reason != SoftNotFound && reason != SignIn {
		c.followMarkup(pol, readMarkup(page.HTML, page.ContentType), f)
	}
	return true, err
}

// restAfterRendering leaves the machine, and the origin that the scripts ask, alone for as long as a rendering took.
func (p *pacer) restAfterRendering(took time.Duration) {
	if until := time.Now().Add(took); p.crawler.cfg.Rate == 0 && until.After(p.next) {
		p.next = until
	}
}

// Loads returns what the stored page at an escaped path was rendered from, if anything.
func (c *Crawler) Loads(path string) rendered.Loads {
	page, _ := c.cfg.Store.Page(path)
	return page.Loads
}
