package site

import (
	"context"
	"net/http"
	"net/url"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/twin"
	"example.org/agentready/internal/urlpath"
)

const madeUpTwin = "/" + twin.MadeUp

// routed says which of our paths get to this instance: one inside a route may see none.
type routed struct {
	llmsText, sitemap, wellKnown, agent bool
	// calls says that POSTs to the MCP server do.
	calls bool
	// twinsLost says that an earlier handler answers for .md URLs.
	twinsLost bool
}

func (r routed) any() bool { return r.llmsText || r.sitemap || r.wellKnown || r.agent }

// learnRouted asks once, since routes do not change under a configuration.
func (s *Site) learnRouted(ctx context.Context) (found routed, err error) {
	if known := s.routed.Load(); known != nil {
		return *known, nil
	}
	diverted := func(method, path string) (status int) {
		if err == nil {
			status, err = s.config.Diverted(ctx, method, path)
		}
		return status
	}
	reached := func(path string) bool { return diverted(http.MethodGet, path) == 0 }
	found = routed{llmsText: reached(urlpath.LLMsText), sitemap: reached(urlpath.Sitemap), wellKnown: reached(urlpath.ARD), agent: reached(urlpath.MCP)}
	found.calls = found.agent && s.index != nil && s.config.BuiltInMCP && diverted(http.MethodPost, urlpath.MCP) == 0
	// Matchers may leave out any page, so only an instance that has none can tell.
	twinStatus := 0
	if !s.config.Scoped && s.config.Markdown.ByURL() {
		twinStatus = diverted(http.MethodGet, madeUpTwin)
	}
	// A refusal may be the anonymous visitor's alone.
	found.twinsLost = httpfield.IsMissing(twinStatus) || httpfield.IsRedirect(twinStatus)
	warn := found.twinsLost || twinStatus != 0 && reached("/")
	if err != nil {
		return routed{}, err
	}
	if warn {
		s.config.Logger.Warn("a directive that runs before agent_ready answers for .md URLs; "+
			"put try_files or redir in a 'handle' block with the origin, or have its matcher treat a page and its .md URL alike",
			"path", madeUpTwin, "status", twinStatus)
	}
	s.routed.Store(&found)
	return found, nil
}

func (s *Site) twinsLost() bool {
	known := s.routed.Load()
	return known != nil && known.twinsLost
}

// hasTwin reports whether the page at an escaped path can be read at a .md URL.
func (s *Site) hasTwin(path string) bool {
	page, err := url.ParseRequestURI(path)
	return err == nil && !s.twinsLost() && !s.config.Markdown.Exclude(page.Path) && s.pages.Twin(page) != ""
}

// listsTwin reports whether a list may name a page by its .md URL: that is no
// other page's address, and robots.txt leaves it as open as the page.
func (s *Site) listsTwin(path string) bool {
	robots := s.own.robots.peek().merged
	return s.hasTwin(path) && !s.index.crawler().Lists(twin.OfAddress(path)) && (robots == nil || !robots.ClosesTwin(path))
}
