package negotiate

import (
	"errors"
	"net/http"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/pagekind"
)

// negotiates reports whether to answer a page's own URL with Markdown.
func (h *Handler) negotiates(req *Request) bool {
	header := req.HTTP.Header
	if !h.options.ByAccept() || !mayNameMarkdown(header) || !parseAccept(header).prefersMarkdown() || httpfield.NoTransform(header) {
		return false
	}
	// Fetching a page drops ranges and validators, which a download must keep.
	partial := header["Range"] != nil || header["If-None-Match"] != nil || header["If-Modified-Since"] != nil
	if partial && !httpfield.HoldsMarkdown(header) && pagekind.IsAsset(req.URL.Path) {
		return false
	}
	req.cacheIsUnsafe = !h.options.SharedCache && !req.Site.Negotiates()
	return !req.cacheIsUnsafe
}

// serveNegotiated answers a page's own URL with Markdown, or else with what the origin said.
func (h *Handler) serveNegotiated(w http.ResponseWriter, req *Request) error {
	f := h.newFetch(w, req, req.URL)
	policy := f.negotiatedPolicy()
	res, err := f.next(w, policy)
	if res.Status == 0 && httpfield.IsMissing(req.statusOf(res, err)) && !req.client.Changed {
		// The server's error routes may yet make this a page or a redirect. They
		// run outside this handler, so only a new request can show their answer.
		if res, err = f.visit(w, policy); errors.Is(err, ErrNotCovered) {
			err = nil // the client's own request was
		}
	}
	return f.answerNegotiated(w, res, err)
}

// answerNegotiated finishes what a fetch under negotiatedPolicy began.
func (f *fetch) answerNegotiated(w http.ResponseWriter, res *capture.Response, err error) error {
	defer res.Release()
	switch {
	case res.Action == capture.Forward:
		return err
	case err != nil || res.Status == 0:
		return f.req.passError(res, err)
	case httpfield.IsMissing(res.Status):
		res.CommitHeader()
		f.answerMissing(w, res.Status, byAccept)
		return nil
	}
	doc, err := f.markdown(res)
	if err != nil {
		f.h.markPage(f.req, res.Status, res.Header())
		f.req.fallBack(err)
		_ = res.Forward() // a client that has gone is no error of the handler's
		return nil
	}
	res.Release()
	res.CommitHeader()
	f.writeMarkdown(w, doc, byAccept)
	return nil
}

func (f *fetch) negotiatedPolicy() capture.Policy {
	fallBack := func(cause error, header http.Header) capture.Action {
		f.h.markPage(f.req, http.StatusOK, header)
		f.req.fallBack(cause)
		return capture.Forward
	}
	return capture.Policy{
		Overflow: fallBack,
		Decide: func(status int, header http.Header) capture.Action {
			switch f.classify(status, header) {
			case answerPage:
				return capture.Hold
			case answerUnchanged, answerMissing:
				return capture.Discard
			default:
				f.req.passStatus(status)
				return capture.Forward
			}
		},
	}
}
