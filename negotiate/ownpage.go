package negotiate

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/contentcoding"
	"example.org/agentready/internal/htmltext"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/twin"
	"example.org/agentready/internal/words"
)

// serveOwnPage answers a .md URL at which the origin has a real page, as forges
// and wikis do, or a route that ignores the extension. That page keeps its
// address, and is not asked for again: it may be one that can be read only once.
func (h *Handler) serveOwnPage(w http.ResponseWriter, req *Request, own *capture.Response, page url.URL) error {
	header := own.Header()
	convertible := httpfield.IsPage(header)
	h.varyOnDestination(header)
	switch accept := parseAccept(req.client.Header); {
	case convertible && h.negotiates(req):
		return h.newFetch(w, req, req.URL).answerNegotiated(w, own, nil)
	case convertible && (accept.prefersMarkdown() || !strings.Contains(req.client.Header.Get("Accept"), "text/html")) && h.answersAlike(w, req, own, page):
		// It is the page of which this is the twin, and the client has not asked for HTML.
		f := h.newFetch(w, req, page)
		if doc, err := f.markdown(own); err == nil {
			own.CommitHeader()
			f.writeMarkdown(w, doc, byURL)
			return nil
		}
	}
	h.passPage(req, own.Status, header)
	_ = own.Forward() // a client that has gone is no error of the handler's
	return nil
}

// madeUpBeside returns an address in the same folder that only a catch-all answers.
func madeUpBeside(address url.URL) url.URL {
	escaped := address.EscapedPath()
	address.RawPath = escaped[:strings.LastIndexByte(escaped, '/')+1] + twin.MadeUp
	address.Path, _ = url.PathUnescape(address.RawPath) // cut from a valid path
	return address
}

var titleElement = regexp.MustCompile(`(?is)<title[^>]*>[^<]*`)

// answersAlike reports whether the origin gives this client the held page at another address too.
func (h *Handler) answersAlike(w http.ResponseWriter, req *Request, own *capture.Response, other url.URL) bool {
	madeUp, ownSum := strings.HasSuffix(other.Path, twin.MadeUp), sumOf(own.Header(), own.Body())
	if last := h.catchAll.Load(); madeUp && last != nil && *last == ownSum {
		return true
	}
	f := h.newFetch(w, req, other)
	f.held = nil
	res, err := f.visit(nil, capture.Policy{
		Overflow: func(error, http.Header) capture.Action { return capture.Discard },
		Decide: func(status int, header http.Header) capture.Action {
			if f.classify(status, header) == answerOther || status != http.StatusOK {
				return capture.Discard
			}
			return capture.Hold
		},
	})
	defer res.Release()
	switch {
	case res.Action != capture.Hold || err != nil && !madeUp:
		return false
	case sumOf(res.Header(), res.Body()) == ownSum:
		if madeUp {
			h.catchAll.Store(&ownSum)
		}
		return true
	}
	leave, err := f.enterQueue(own.Header(), own.Body())
	if err != nil {
		return false
	}
	defer leave()
	a, b := h.textOf(own), h.textOf(res)
	inAddresses := words.InText([]byte(req.URL.Path + " " + other.Path))
	ownWords, otherWords := words.InHTML(a).Without(inAddresses), words.InHTML(b).Without(inAddresses)
	if string(titleElement.Find(a)) == string(titleElement.Find(b)) {
		return ownWords.Covers(otherWords) && otherWords.Covers(ownWords)
	}
	// A page for missing pages may repeat the address in its title, but then says nothing else of its own.
	return len(ownWords.Without(otherWords)) == 0
}

// textOf returns a held page in UTF-8, or nothing if it cannot be decoded.
func (h *Handler) textOf(res *capture.Response) []byte {
	body, _ := contentcoding.Decode(res.Body(), contentcoding.Of(res.Header()), h.options.MaxSize)
	return htmltext.Decode(body, httpfield.ContentType(res.Header()))
}
