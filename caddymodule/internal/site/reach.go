package site

import (
	"context"
	"net/http"
	"net/url"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/twin"
	"example.org/agentready/internal/urlpath"
)

// reach says which of our paths get to this instance: one inside a route may see none.
type reach struct {
	llmsText, sitemap, wellKnown, agent bool
	// calls says that POSTs to the MCP server do.
	calls bool
	// twinsLost says that an earlier handler answers for the twins of pages that do get here.
	twinsLost bool
}

func (r reach) any() bool { return r.llmsText || r.sitemap || r.wellKnown || r.agent }

// learnReach asks once, since routes do not change under a configuration.
func (s *Site) learnReach(ctx context.Context) (found reach, err error) {
	if known := s.reach.Load(); known != nil {
		return *known, nil
	}
	diverted := func(method, path string) (status int) {
		if err == nil {
			status, err = s.config.Diverted(ctx, method, path)
		}
		return status
	}
	reached := func(path string) bool { return diverted(http.MethodGet, path) == 0 }
	found = reach{llmsText: reached(urlpath.LLMsText), sitemap: reached(urlpath.Sitemap), wellKnown: reached(urlpath.ARD), agent: reached(urlpath.MCP)}
	found.calls = found.agent && s.index != nil && s.config.BuiltInMCP && diverted(http.MethodPost, urlpath.MCP) == 0
	twinStatus := 0
	if s.hasTwin("/") && reached("/") {
		twinStatus = diverted(http.MethodGet, twin.Of("/"))
	}
	if err != nil {
		return reach{}, err
	}
	// A refusal may be the stranger's alone.
	found.twinsLost = httpfield.IsMissing(twinStatus) || httpfield.IsRedirect(twinStatus)
	if twinStatus != 0 {
		s.config.Logger.Warn("a directive that runs before agent_ready answers for .md URLs; "+
			"put try_files or redir in a 'handle' block with the origin, or have its matcher treat a page and its .md URL alike",
			"path", twin.Of("/"), "status", twinStatus)
	}
	s.reach.Store(&found)
	return found, nil
}

func (s *Site) losesTwin(path string) bool {
	known := s.reach.Load()
	return known != nil && known.twinsLost && twin.Is(path)
}

// hasTwin reports whether the page at an escaped path can be read at a .md URL.
func (s *Site) hasTwin(path string) bool {
	page, err := url.ParseRequestURI(path)
	return err == nil && !s.config.Markdown.Exclude(page.Path) && s.pages.Twin(page) != ""
}
