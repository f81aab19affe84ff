package negotiate

import (
	"maps"
	"net/http"
	"net/url"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/twin"
)

// fetch is one request to the origin for a page to convert.
type fetch struct {
	h   *Handler
	req *Request
	// url is the page's public address, which for a twin is not the request's.
	url url.URL
	key pageKey
	// outer is the client's response header, as the handlers before us left it.
	outer http.Header
	// accept is what the origin is asked for.
	accept string
	head   bool
	// personal is set if the origin may be answering this client alone.
	personal bool
	// own is the origin's status for the twin's own URL. A 200 may be only a catch-all page.
	own int
	// source is the hand-written Markdown for the page, if any.
	source *sourceFile
	// asker is zero if the page must be fetched whole.
	asker asker
	// held is the cached conversion that a 304 would confirm. It is taken
	// before asking, since a 304 cannot be retried.
	held *variant
	// unrendered is the reason why a shell's note goes out in place of its rendering, or "".
	unrendered string
	// answersAll says that the origin gave its shell for a missing page, as it would for any other spelling.
	answersAll bool
}

func (h *Handler) newFetch(w http.ResponseWriter, req *Request, page url.URL) *fetch {
	page.RawQuery = twin.EscapeQuery(page.RawQuery)
	f := &fetch{
		h: h, req: req, url: page, outer: w.Header(),
		key:      pageKey{url: page.String(), rules: h.rules, index: req.Site.Index(), renders: req.Renderer != nil},
		accept:   originAccept(req.client.Header),
		head:     req.HTTP.Method == http.MethodHead,
		personal: req.client.Authenticated || httpfield.HasCredentials(req.HTTP),
		source:   h.findSource(&page),
	}
	if !f.personal && f.source == nil && !req.client.Changed {
		f.asker = askerOf(req.client)
		if held := h.options.Cache.find(f.key, f.mayConfirm); held != nil && f.keep(held.conversion) {
			f.held = held
		}
	}
	return f
}

// overrides turn the client's request header into the one for the origin.
func (f *fetch) overrides() []httpfield.Field {
	if f.held != nil {
		return httpfield.Whole(f.accept, f.held.validator.etag)
	}
	return httpfield.Whole(f.accept, "")
}

// next fetches the page by passing the client's own request on.
func (f *fetch) next(w http.ResponseWriter, policy capture.Policy) (*capture.Response, error) {
	defer httpfield.AskWhole(f.req.HTTP, f.overrides())()
	// The origin's fields go straight into the client's header, which spares copying them.
	f.outer = maps.Clone(f.outer)
	res, err := f.run(w, policy, f.req.Server.Next)
	if err != nil && res.Action == capture.Hold {
		clear(w.Header())
		maps.Copy(w.Header(), f.outer)
	}
	return res, err
}

// visit fetches the page by a new request through the whole server.
func (f *fetch) visit(w http.ResponseWriter, policy capture.Policy) (*capture.Response, error) {
	policy.Header = http.Header{}
	decide := policy.Decide
	policy.Decide = func(status int, header http.Header) capture.Action {
		f.inheritOuter(header)
		return decide(status, header)
	}
	return f.run(w, policy, func(w http.ResponseWriter) error {
		return f.req.Server.Visit(f.req.HTTP.Context(), w, &f.url, func(header http.Header) { httpfield.Override(header, f.overrides()) })
	})
}

// inheritOuter keeps the fields that the server set for the client's own address alone.
func (f *fetch) inheritOuter(header http.Header) {
	for name, lines := range f.outer {
		if _, set := header[name]; !set && name != "Server" { // a proxy removes Server on purpose
			header[name] = lines
		}
	}
}

func (f *fetch) run(w http.ResponseWriter, policy capture.Policy, serve func(http.ResponseWriter) error) (*capture.Response, error) {
	policy.Limit, policy.Site = f.h.options.MaxSize, f.h.site()
	policy.HeadOnly = f.head
	res, err := capture.Run(f.req.HTTP.Context(), w, policy, serve)
	if err == nil && res.Action == capture.Hold && !res.Whole() {
		err = capture.ErrIncomplete
	}
	// Authentication may have taken place further down the chain.
	f.personal = f.personal || f.req.Server.Client().Authenticated
	return res, err
}

// answer is the kind of response that a fetch got.
type answer int

const (
	answerOther     answer = iota // to relay
	answerPage                    // to convert
	answerUnchanged               // the held conversion is current
	answerMissing
)

func (f *fetch) classify(status int, header http.Header) answer {
	switch {
	case f.held != nil && f.held.validator.confirmedBy(status, header):
		return answerUnchanged
	case httpfield.IsMissing(status):
		// An API's error document is not ours to replace.
		if header["Content-Type"] == nil || httpfield.IsHTML(header) || httpfield.IsType(header, "text/plain") {
			return answerMissing
		}
	case status == http.StatusOK && httpfield.IsPage(header):
		return answerPage
	}
	return answerOther
}
