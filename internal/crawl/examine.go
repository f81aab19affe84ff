package crawl

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/markdownfile"
	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/search"
)

// A pageRequest says how to ask for a page.
type pageRequest struct {
	path string
	home bool
	// known is the stored page, to revalidate and to spare a conversion. If it
	// is zero, a page that is found comes with its document.
	known search.Page
	// byDate allows revalidation by date, which can miss a change.
	byDate bool
	// anew asks even for a diverted path.
	anew bool
}

// A finding is what a request for a page found.
type finding struct {
	page search.Page
	// address is the one that answered.
	address *url.URL
	// unchanged means that the stored content stands; doc and content are then unset.
	unchanged bool
	// unproven means that only a date says so.
	unproven bool
	doc      *markdown.Document
	content  search.Content
	traits   pagekind.Traits
	// leadsOn says that the page has gained a link that a pass may want.
	leadsOn bool
	// alias and private are of use for the home page.
	alias   string
	private bool
}

func (f *finding) reason() Reason     { return Reason(f.page.Skip) }
func (f *finding) skip(reason Reason) { f.page.Skip = string(reason) }

// contends reports whether a page is fit for the index, though another may stand in for it.
func contends(page search.Page) bool {
	return page.Listed() || Reason(page.Skip) == Duplicate || Reason(page.Skip) == NotCanonical || Reason(page.Skip) == NotInSitemap
}

// A response is the part of an answer that judging needs.
type response struct {
	status int
	header http.Header
	body   []byte
	// unread says why a 200's body was not read.
	unread Reason
}

// examine asks for a page and judges it alone. Whether another page stands in
// for it is the caller's to say.
func (c *Crawler) examine(ctx context.Context, request requester, pol *policy, v pageRequest) (*finding, error) {
	stored, _ := c.cfg.Store.Page(v.path)
	divertible := c.mayDivert(pol, v, stored)
	if stored.Diverted && divertible && !v.anew {
		return c.replay(stored), nil
	}
	if v.known.Basis != c.basis || !contends(v.known) || v.known.Home != v.home || v.known.Shell {
		v.known = search.Page{}
	}
	header := http.Header{"Accept": {httpfield.AcceptPage}}
	if v.known.ETag != "" {
		header.Set("If-None-Match", v.known.ETag)
	} else if v.byDate && !v.known.Modified.IsZero() {
		header.Set("If-Modified-Since", v.known.Modified.Format(http.TimeFormat))
	}
	conditional := len(header) > 1

	f := &finding{page: search.Page{Path: v.path, Home: v.home, Basis: c.basis}, address: c.pageURL(v.path)}
	f.page.WasPage = wasPage(stored)
	holding, release := context.WithCancel(ctx)
	defer release()
	var resp response
	read := func(r *http.Response, sent time.Time) (err error) {
		f.page.Checked = sent
		resp, err = c.readResponse(holding, f.address, r)
		if r.StatusCode == http.StatusNotModified && !conditional {
			return errors.New("status 304 to a request without validators")
		}
		return err
	}
	err := request(ctx, f.address, header.Clone(), read)
	if err == nil && v.home && httpfield.IsRedirect(resp.status) {
		if to := c.homeWithSession(pol, f, resp.header.Get("Location")); to != nil {
			f.address = to
			err = request(ctx, to, header, read)
		}
	}
	if err != nil {
		return nil, err
	}

	switch status := resp.status; {
	case status == http.StatusOK, status == http.StatusNotModified:
		err = c.judgePage(ctx, pol, v, resp, f)
	case httpfield.IsRedirect(status):
		c.judgeRedirect(pol, resp.header.Get("Location"), f)
		f.page.Diverted = divertible && !httpfield.IsPermanentRedirect(status)
	case httpfield.IsMissing(status), status < 400:
		f.skip(NotFound)
	default:
		f.skip(Refused)
	}
	return f, err
}

// homeWithSession returns where a home page redirects, if that is itself with a
// session's ID. Without that page there are no links to follow.
func (c *Crawler) homeWithSession(pol *policy, f *finding, location string) *url.URL {
	to, err := f.address.Parse(location)
	if err != nil || to.RawQuery == f.address.RawQuery {
		return nil
	}
	address := *f.address
	address.RawQuery = to.RawQuery
	if path, own := c.ownPath(pol, to); !own || path != f.page.Path || !pol.robots.Allowed(address.RequestURI()) {
		return nil
	}
	return &address
}

// readResponse counts the body as held until ctx ends.
func (c *Crawler) readResponse(ctx context.Context, address *url.URL, r *http.Response) (response, error) {
	resp := response{status: r.StatusCode, header: r.Header}
	if r.StatusCode != http.StatusOK {
		return resp, nil
	}
	limit := c.cfg.MaxSize
	if markdownfile.Is(address.Path, r.Header) {
		limit = min(limit, markdownfile.MaxSize)
	} else if !httpfield.IsHTML(r.Header) {
		resp.unread = NotHTML
		return resp, nil
	}
	err := capture.ErrTooLarge
	if r.ContentLength <= limit {
		resp.body, err = capture.ReadAll(ctx, c, r.Body, limit)
	}
	if errors.Is(err, capture.ErrTooLarge) {
		resp.unread, err = TooLarge, nil
	}
	return resp, err
}

// save stores a finding, and confirms the page's text or withdraws its confirmation.
func (c *Crawler) save(f *finding) error {
	page, store := f.page, c.cfg.Store
	page.WasPage = wasPage(page) // now, or the next check would find a change and open the index to store it
	if page.Home && page.Digest != "" {
		c.noteHome(page)
	}
	old, stored := store.Page(page.Path)
	if stored && old.Checked.Before(c.born) {
		defer c.listing.invalidate()
	}
	if stored && old.Listed() && !contends(page) { // other pages may have quoted it
		c.clients.forgetAll()
	}
	var err error
	if f.unchanged {
		err = store.Touch(page)
	} else {
		if !page.Listed() && !page.Home {
			page.Title, page.Description = "", ""
		}
		err = store.Put(page, f.content)
	}
	if !page.Listed() || err != nil {
		c.clients.withdraw(page.Path)
	} else if !f.unproven {
		c.clients.confirm(page)
	}
	return err
}
