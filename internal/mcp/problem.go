package mcp

import (
	"errors"
	"fmt"
	"net/http"

	"example.org/agentready/internal/crawl"
)

// A problem is an error in words for the caller: what is wrong and what to do instead.
type problem struct {
	status int
	detail string
}

func (p *problem) Error() string { return p.detail }

func badRequest(format string, args ...any) *problem {
	return &problem{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

var errUnavailable = &problem{http.StatusServiceUnavailable, "The site cannot answer just now. Try again in a few seconds."}

// explain returns what the caller may be told of an error, and logs the rest.
func (s *Server) explain(tool string, err error) *problem {
	if known, ok := errors.AsType[*problem](err); ok {
		return known
	}
	if refusal, ok := errors.AsType[*crawl.Refusal](err); ok {
		return &problem{http.StatusBadRequest, s.explainRefusal(refusal.Reason)}
	}
	s.cfg.Logger.Debug("a tool call failed", "tool", tool, "error", err)
	return errUnavailable
}

func (s *Server) explainRefusal(reason crawl.Reason) string {
	const findOthers = " Use search or list_pages to find the pages that can be read."
	switch reason {
	case crawl.BadAddress:
		return "That is not an address this tool takes. Give a plain path such as /docs/start, or a URL from search or list_pages."
	case crawl.OtherSite:
		return "That address is on another site, or redirects to one. Only pages under " + s.url("/") + " are available here."
	case crawl.NotFound, crawl.SoftNotFound:
		return "There is no page at that address." + findOthers
	case crawl.NotLinked:
		return "Only what the site's sitemap lists or one of its pages links can be read here, and that address is not known to be either. " +
			"If the page has just been published, or the site is still being indexed, try again in a minute." + findOthers
	case crawl.NoIndex:
		return "That page asks not to be indexed, so it is not offered here. Fetch it directly if you can."
	case crawl.Refused, crawl.SignIn, crawl.Private:
		return "That page is not public, and this server has no way to sign in." + findOthers
	case crawl.ClosedInFront:
		return "That page is not known to be public at the site's proxy or CDN. Fetch it directly if you can."
	case crawl.Action:
		return "That address looks like an action, and this server only reads." + findOthers
	case crawl.NotHTML:
		return "That address is a file, not a web page. Fetch it directly if you can."
	case crawl.TooLarge:
		return "That page is too large to convert. Fetch it directly if you can."
	case crawl.NeedsScripts:
		return "That page is empty until a browser runs its scripts. Open it in a browser if you can."
	case crawl.Redirect:
		return "That address redirects too many times." + findOthers
	default:
		return "The site's owner has closed that page to automated readers." + findOthers
	}
}
