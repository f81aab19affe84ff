package negotiate

import (
	"net/http"
	"net/url"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/twin"
)

// servePage streams the origin's response, adding only Vary and Link to a page.
func (h *Handler) servePage(w http.ResponseWriter, req *Request) error {
	defer hideDateBehindMarkdownTag(req.HTTP.Header)()
	res, err := capture.Run(req.HTTP.Context(), w, capture.Policy{
		Decide: func(status int, header http.Header) capture.Action {
			h.passPage(req, status, header)
			return capture.Forward
		},
	}, req.Server.Next)
	if res.Status == 0 {
		return req.passError(res, err)
	}
	if err == nil && res.Status == http.StatusOK {
		req.Decision.Sent = res.Sent
	}
	return err
}

// passPage readies a response for a client that did not ask for Markdown.
func (h *Handler) passPage(req *Request, status int, header http.Header) {
	req.passStatus(status)
	switch {
	case !h.markPage(req, status, header):
	case req.cacheIsUnsafe:
		req.decide(OutcomeFallback, reasonUnsafeCache)
	default:
		req.decide(OutcomeHTML, reasonNotAsked)
	}
}

// hideDateBehindMarkdownTag keeps a client that holds Markdown from getting a 304
// for HTML. The tag outranks the date (RFC 9110 section 13.2.2), but not at every origin.
func hideDateBehindMarkdownTag(header http.Header) (restore func()) {
	if !httpfield.HoldsMarkdown(header) {
		return func() {}
	}
	old := httpfield.Override(header, []httpfield.Field{{Name: "If-Modified-Since"}})
	return func() { httpfield.Restore(header, old) }
}

// markPage adds our fields to the HTML variant of a page, and reports whether it is one.
func (h *Handler) markPage(req *Request, status int, header http.Header) bool {
	linked := true
	switch {
	case status == http.StatusOK || status == http.StatusPartialContent:
		if !httpfield.IsPage(header) {
			return false
		}
	case status == http.StatusNotModified:
		if !revalidatesPage(req, header) {
			return false
		}
		// A 304's fields replace the stored ones (RFC 9111 section 3.2), the origin's links too.
		linked = header["Link"] != nil
	case httpfield.IsMissing(status) && httpfield.IsHTML(header):
		linked = false
	default:
		return false
	}
	if h.options.ByAccept() {
		if status == http.StatusNotModified {
			h.originVary.restore(header)
		} else {
			h.originVary.learn(header)
		}
		httpfield.AddVary(header, h.vary...)
	}
	if linked {
		alternate := ""
		if req.Site.OffersTwin(req.URL.EscapedPath()) {
			alternate = h.Twin(&req.URL)
		}
		addLink(header, alternate, `rel="alternate"; type="text/markdown"`, req.Site.Links(req.URL.EscapedPath()))
	}
	return true
}

// Twin returns the relative address of a page's Markdown, or "" if it has none.
func (h *Handler) Twin(page *url.URL) string {
	if !h.options.ByURL() || h.options.Exclude(twin.Of(page.Path)) {
		return ""
	}
	return twin.Target(page.EscapedPath(), page.RawQuery)
}

// addLink adds one Link line: to target, if there is one, and then the site's links.
func addLink(header http.Header, target, parameters, siteLinks string) {
	line := siteLinks
	switch {
	case target != "" && siteLinks != "":
		line = "<" + target + ">; " + parameters + ", " + siteLinks
	case target != "":
		line = "<" + target + ">; " + parameters
	case siteLinks == "":
		return
	}
	header["Link"] = append(header["Link"], line)
}

// revalidatesPage guesses what a 304 is about, since most have no Content-Type.
func revalidatesPage(req *Request, response http.Header) bool {
	if response["Content-Type"] != nil {
		return httpfield.IsPage(response)
	}
	return pagekind.MayWantPage(req.HTTP.Header, req.URL.Path)
}
