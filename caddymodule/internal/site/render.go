package site

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.org/agentready/internal/browser"
	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/rendered"
)

const (
	// A failure to render is logged once in renderWarningGap for each reason and list of refused hosts.
	renderWarningGap  = 10 * time.Minute
	maxRenderWarnings = 64
)

// RenderConfig says how a site's shells are rendered.
type RenderConfig struct {
	Browser *browser.Browser
	// Options must be valid.
	browser.Options
	// Exclude reports whether the operator keeps a decoded path from agents.
	Exclude func(path string) bool
}

// renderer renders one site's shells, for the anonymous visitor.
type renderer struct {
	site   *Site
	pages  *browser.Renderer
	warned *lru.Cache[string, time.Time]
}

func (s *Site) newRenderer() *renderer {
	if s.config.Render == nil {
		return nil
	}
	r := &renderer{site: s}
	r.pages, _ = s.config.Render.Browser.Renderer(s.config.Render.Options) // checked when it was loaded
	r.warned, _ = lru.New[string, time.Time](maxRenderWarnings)            // fails only for no size
	return r
}

var errExcluded = errors.New("exclude lists this path")

// RoundTrip answers the requests of a page's scripts.
func (r *renderer) RoundTrip(req *http.Request) (*http.Response, error) {
	if r.site.config.Render.Exclude(req.URL.Path) {
		return nil, errExcluded
	}
	return r.site.config.Origin.RoundTrip(req)
}

// render returns a rendering that all clients share. The error is ctx's, or a *rendered.Error.
func (r *renderer) render(ctx context.Context, shell markdown.Page, known bool) (rendered.Page, error) {
	// The clients of a trusted proxy may know the site by another address.
	address := *shell.URL
	if own := r.site.config.Address; own != nil {
		address.Scheme, address.Host = own.Scheme, own.Host
	}
	result, err := r.pages.Render(ctx, browser.Page{URL: &address, Shell: shell.HTML, ContentType: shell.ContentType, Known: known}, r)
	if err == nil && result.Redirected && r.site.config.Render.Exclude(result.URL.Path) {
		err = &browser.Error{Reason: browser.LoadFailed, Err: fmt.Errorf("the page went on to %s: %w", result.URL.EscapedPath(), errExcluded)}
	}
	if failure, ok := errors.AsType[*browser.Error](err); ok {
		err = r.failed(shell.URL.EscapedPath(), failure)
	}
	if err != nil {
		return rendered.Page{}, err
	}
	final := *result.URL
	final.Scheme, final.Host = shell.URL.Scheme, shell.URL.Host
	return rendered.Page{
		Page:       markdown.Page{HTML: result.HTML, ContentType: browser.ContentType, URL: &final, Rendered: true},
		Redirected: result.Redirected, NotFound: result.NotFound, Loads: result.Loads,
	}, nil
}

func (r *renderer) failed(path string, cause *browser.Error) *rendered.Error {
	failure := &rendered.Error{Reason: string(cause.Reason), Err: cause}
	switch cause.Reason {
	case browser.Busy, browser.Unavailable, browser.Crashed, browser.Timeout:
		failure.Passing = true
	case browser.LoadFailed:
		failure.Passing = !errors.Is(cause, errExcluded)
	default:
	}
	r.warn(fmt.Sprint(cause.Reason, cause.Hosts, failure.Passing), path, failure)
	return failure
}

func (r *renderer) warn(kind, path string, failure *rendered.Error) {
	if last, _ := r.warned.Get(kind); time.Since(last) > renderWarningGap {
		r.warned.Add(kind, time.Now())
		r.site.config.Logger.Warn("a page that needs JavaScript was not rendered", "path", path, "reason", failure.Reason, "error", failure.Error())
	}
}

// Render implements negotiate.Renderer.
func (req *Request) Render(ctx context.Context, shell markdown.Page) (rendered.Page, error) {
	s, target := req.site, shell.URL.RequestURI()
	page, err := s.renderer.render(ctx, shell, target == s.homePath() || s.listedPage(target).Path != "")
	if err != nil {
		return page, err
	}
	if err := req.mayLoad(ctx, page.Loads); err != nil {
		failure := &rendered.Error{Reason: reasonClientRefused, Err: err}
		if ctx.Err() == nil {
			s.renderer.warn(failure.Reason, shell.URL.EscapedPath(), failure)
		}
		return rendered.Page{}, failure
	}
	return page, nil
}

// convert converts a page that this client was given, and renders it if it is a shell.
func (req *Request) convert(ctx context.Context, page markdown.Page) (*markdown.Document, error) {
	doc, err := req.site.convert(ctx, page)
	if err != nil || !doc.Shell || req.site.renderer == nil {
		return doc, err
	}
	shown, err := req.Render(ctx, page)
	if err != nil {
		return doc, ctx.Err()
	}
	return req.site.convert(ctx, shown.Page)
}
