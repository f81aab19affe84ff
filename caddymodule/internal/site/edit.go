package site

import (
	"hash/fnv"
	"net/http"
	"strconv"
	"strings"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/contentcoding"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/product"
	"example.org/agentready/internal/twin"
	"example.org/agentready/internal/urlpath"
	"example.org/agentready/internal/webmcp"
	"example.org/agentready/negotiate"
)

// servePage answers any path that is no document of ours. Only the webmcp and
// html_links options change a page's bytes.
func (s *Site) servePage(w http.ResponseWriter, req *Request) error {
	additions, wanted := s.additions(req)
	if !wanted {
		return s.pages.Serve(w, &req.Request)
	}
	e := &editor{ResponseWriter: w, req: req, additions: additions, tagSuffix: tagSuffix(additions)}
	asked := httpfield.Override(req.HTTP.Header, e.askUnedited())
	defer httpfield.Restore(req.HTTP.Header, asked)
	if e.withheld == "" {
		return e.serve(e)
	}
	res, err := capture.Run(req.HTTP.Context(), e, capture.Policy{Decide: e.discardIfClientHas}, e.serve)
	if res.Action == capture.Discard {
		delete(w.Header(), "Content-Length")
		w.WriteHeader(http.StatusNotModified)
	}
	return err
}

// additions returns what to add to the answer, should it be a page.
func (s *Site) additions(req *Request) (options webmcp.Options, wanted bool) {
	if !s.config.WebMCP && !s.config.HTMLLinks || !req.reads() || twin.Reserved(req.URL.Path) ||
		!pagekind.MayWantPage(req.HTTP.Header, req.URL.Path) || s.config.Markdown.Exclude(req.URL.Path) {
		return options, false
	}
	// Unlike a header, an edit is worth a short wait: a CDN may keep the page for a day.
	now := s.published.soon(req.HTTP.Context(), publishPatience)
	options.Script = s.config.WebMCP && now.indexed && now.routed.calls
	if s.config.HTMLLinks && req.OffersTwin(req.URL.EscapedPath()) {
		options.Twin = s.pages.Twin(&req.URL)
	}
	if s.config.HTMLLinks && now.hasLLMsText {
		options.LLMsText = urlpath.LLMsText
	}
	wanted = options != webmcp.Options{}
	if s.own != nil && !req.Forwarded { // a page is cached for all, and must not load a script from where one client says
		options.Origin = req.publicOrigin()
	}
	return options, wanted
}

// tagSuffix ends the ETag of an edited page, and changes with the edit.
func tagSuffix(options webmcp.Options) string {
	hash := fnv.New32a()
	for _, part := range [...]string{product.Version(), strconv.FormatBool(options.Script), options.Twin, options.LLMsText} {
		_, _ = hash.Write([]byte(part))
	}
	return "-ar" + strconv.FormatUint(uint64(hash.Sum32()), 36) + `"`
}

// editor adds markup to a page as it streams, and passes all else untouched.
type editor struct {
	http.ResponseWriter
	req       *Request
	additions webmcp.Options
	tagSuffix string

	// holdsEdited says that the client is revalidating an edited page.
	holdsEdited bool
	// withheld are the client's tags that the origin was not shown.
	withheld string
	decided  bool
	injector *webmcp.Injector
	// held is the status that waits for the page's new length, or 0.
	held int
}

// serve writes the answer to w, which leads to e.
func (e *editor) serve(w http.ResponseWriter) error {
	err := e.req.site.pages.Serve(w, &e.req.Request)
	if e.injector != nil {
		_ = e.injector.Close() // a client that has gone is no error of the handler's
	}
	return err
}

// askUnedited returns the overrides that put the client's request in the origin's terms.
func (e *editor) askUnedited() []httpfield.Field {
	overrides := []httpfield.Field{httpfield.Unencoded()}
	request := e.req.HTTP.Header
	switch tags := strings.Join(request["If-None-Match"], ", "); {
	case strings.Contains(tags, e.tagSuffix):
		e.holdsEdited = true
		overrides = append(overrides, httpfield.Field{Name: "If-None-Match", Lines: []string{strings.ReplaceAll(tags, e.tagSuffix, `"`)}})
	case tags != "" && strings.HasPrefix(request.Get("Accept"), "text/html") && !httpfield.HoldsMarkdown(request):
		// A browser's copy from before this edit must not be confirmed.
		e.withheld = tags
		overrides = append(overrides, httpfield.Field{Name: "If-None-Match"}, httpfield.Field{Name: "If-Modified-Since"})
	}
	return overrides
}

func (e *editor) WriteHeader(status int) {
	if e.decided {
		return
	}
	e.decided = status >= http.StatusOK || status == http.StatusSwitchingProtocols
	header := e.Header()
	switch {
	case status == http.StatusNotModified && e.holdsEdited:
		e.markTag(header)
	case status == http.StatusOK && e.concerns(header):
		e.markTag(header)
		if e.edit(header) {
			e.held = status
			return
		}
	}
	e.ResponseWriter.WriteHeader(status)
}

func (e *editor) concerns(header http.Header) bool {
	return httpfield.IsPage(header) && !httpfield.NoTransform(header) && e.req.Decision.Outcome != negotiate.OutcomePassed
}

// discardIfClientHas cuts off what is nothing to edit, where the origin would have confirmed the client's copy.
func (e *editor) discardIfClientHas(status int, header http.Header) capture.Action {
	if status == http.StatusOK && !e.concerns(header) && e.clientHas(header.Get("Etag")) {
		return capture.Discard
	}
	return capture.Forward
}

// clientHas compares a tag with those withheld, weakly (RFC 9110, section 13.1.2).
func (e *editor) clientHas(tag string) bool {
	for held := range strings.SplitSeq(e.withheld, ",") {
		if tag != "" && strings.TrimPrefix(strings.TrimSpace(held), "W/") == strings.TrimPrefix(tag, "W/") {
			return true
		}
	}
	return false
}

func (e *editor) markTag(header http.Header) {
	if tag := header.Get("Etag"); tag != "" {
		header["Etag"] = []string{strings.TrimSuffix(tag, `"`) + e.tagSuffix}
	}
}

// edit starts editing a page, and reports whether its header must wait for its first bytes.
func (e *editor) edit(header http.Header) bool {
	if !httpfield.IsType(header, "text/html") {
		return false
	}
	if len(contentcoding.Of(header)) > 0 {
		e.warn("the origin compresses it even when asked not to; turn that off and let 'encode' compress")
		return false
	}
	snippet := webmcp.NewSnippet(e.additions, header)
	if why := snippet.Blocked(); why != "" {
		e.warn(why)
	}
	if snippet.Empty() {
		return false
	}
	// A range would be of the origin's bytes.
	header["Accept-Ranges"] = []string{"none"}
	httpfield.DropDigests(header)
	if e.req.HTTP.Method == http.MethodHead {
		delete(header, "Content-Length") // only the body can tell whether it is edited
		return false
	}
	e.injector = webmcp.NewInjector(e.ResponseWriter, snippet, e.sendHeader)
	return true
}

func (e *editor) warn(why string) {
	site := e.req.site
	site.editWarning.Do(func() { site.config.Logger.Warn("a page cannot be edited", "path", e.req.URL.Path, "why", why) })
}

func (e *editor) sendHeader(added int, known bool) {
	if length, err := strconv.Atoi(e.Header().Get("Content-Length")); err == nil && known {
		e.Header()["Content-Length"] = []string{strconv.Itoa(length + added)}
	} else {
		delete(e.Header(), "Content-Length")
	}
	e.ResponseWriter.WriteHeader(e.held)
	e.held = 0
}

func (e *editor) Write(p []byte) (int, error) {
	e.WriteHeader(http.StatusOK)
	if e.injector != nil {
		return e.injector.Write(p)
	}
	return e.ResponseWriter.Write(p)
}

// FlushError is what http.ResponseController calls.
func (e *editor) FlushError() error {
	e.WriteHeader(http.StatusOK)
	if e.injector != nil {
		if err := e.injector.Flush(); err != nil || e.held != 0 {
			return err
		}
	}
	return http.NewResponseController(e.ResponseWriter).Flush()
}

func (e *editor) Unwrap() http.ResponseWriter { return e.ResponseWriter }
