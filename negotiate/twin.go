package negotiate

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/twin"
)

// serveTwin answers a .md URL: with the origin's own file or page, else with the Markdown of the page that it is the twin of.
func (h *Handler) serveTwin(w http.ResponseWriter, req *Request) error {
	pages, bare := h.pagesOf(req.URL), twin.IsBare(req.URL.Path)
	if len(pages) == 0 && !bare {
		return req.pass(w, reasonExcluded)
	}
	own, ownErr := h.askForFile(w, req)
	defer own.Release()
	status := req.statusOf(own, ownErr)
	if own.Action == capture.Forward {
		return ownErr
	}
	if httpfield.IsOutage(status) {
		return req.passError(own, ownErr)
	}
	if !bare && ownErr == nil && status == http.StatusOK && own.Whole() && !h.answersAlike(w, req, own, madeUpBeside(req.URL)) {
		return h.serveOwnPage(w, req, own, pages[0])
	}
	missing := http.StatusNotFound
	for _, page := range pages {
		f := h.newFetch(w, req, page)
		f.own = status
		pageStatus, answered, err := f.tryPage(w)
		if answered {
			return err
		}
		if pageStatus == http.StatusGone {
			missing = pageStatus
		}
	}

	// There is no such page, so the origin's answer for the .md URL stands.
	f := h.newFetch(w, req, req.URL)
	switch forShow := isForShow(req.client.Header); {
	case forShow && httpfield.IsMissing(status) && own.Action == capture.Hold && own.Whole():
		req.passStatus(status)
		h.varyOnDestination(own.Header())
		_ = own.Forward() // a client that has gone is no error of the handler's
		return nil
	case forShow && own.Status == 0:
		h.varyOnDestination(own.Header())
		return req.passError(own, ownErr)
	case status == 0, httpfield.IsMissing(status):
		own.CommitHeader()
		h.varyOnDestination(w.Header())
		f.answerMissing(w, max(status, missing), byURL)
		return nil
	case bare && !forShow && f.redirectToMeant(w, req.Site.Guess(), byURL): // past a catch-all page, or a rule against dot files
		return nil
	case ownErr != nil:
		return req.passError(own, ownErr)
	case status == http.StatusOK && own.Whole() && h.negotiates(req):
		return h.serveOwnPage(w, req, own, req.URL)
	default:
		h.passPage(req, status, own.Header())
		_ = own.Forward() // a client that has gone is no error of the handler's
		return nil
	}
}

// pagesOf returns the addresses of the pages that a twin may stand for.
func (h *Handler) pagesOf(twinURL url.URL) []url.URL {
	var pages []url.URL
	for _, escaped := range twin.Pages(twinURL.EscapedPath()) {
		page := twinURL
		page.RawPath = escaped
		page.Path, _ = url.PathUnescape(escaped) // cut from a valid path
		if h.options.Exclude(page.Path) {
			break // a later name may be the same page
		}
		pages = append(pages, page)
	}
	return pages
}

// askForFile passes the request on as it is, and forwards the answer if it is the origin's own file.
func (h *Handler) askForFile(w http.ResponseWriter, req *Request) (*capture.Response, error) {
	defer hideDateBehindMarkdownTag(req.HTTP.Header)()
	head := req.HTTP.Method == http.MethodHead
	defer httpfield.AskWhole(req.HTTP, nil)() // a page here may have to be converted
	return capture.Run(req.HTTP.Context(), w, capture.Policy{
		HeadOnly: head,
		Header:   w.Header().Clone(),
		Limit:    h.options.MaxSize,
		Site:     h.site(),
		Decide: func(status int, header http.Header) capture.Action {
			req.passStatus(status)
			switch {
			case httpfield.IsMissing(status) && !isForShow(req.client.Header):
				return capture.Discard
			case status < http.StatusMultipleChoices && !httpfield.IsHTML(header),
				status == http.StatusNotModified, status == http.StatusRequestedRangeNotSatisfiable:
				req.decide(OutcomePassed, reasonOriginFile)
				return capture.Forward
			case status == http.StatusOK && isForShow(req.client.Header):
				// A person gets the origin's page, be it a file in a code forge or an app's shell.
				h.passPage(req, status, header)
				h.varyOnDestination(header)
				return capture.Forward
			case httpfield.IsOutage(status), httpfield.IsRedirect(status) && leadsToMarkdown(header):
				return capture.Forward
			default:
				// A catch-all page, a guessed redirect, a rule against .md files: or the real answer.
				return capture.Hold
			}
		},
	}, req.Server.Next)
}

const fetchDestination = "Sec-Fetch-Dest"

// isForShow reports whether a browser will show the answer: in a window, in a
// frame, or through a script that navigates, as Turbo and service workers do.
func isForShow(request http.Header) bool {
	switch request.Get(fetchDestination) {
	case "document", "iframe", "frame":
		return true
	case "empty":
		return strings.HasPrefix(request.Get("Accept"), "text/html")
	}
	return false
}

func (h *Handler) varyOnDestination(header http.Header) {
	if h.options.ByAccept() {
		httpfield.AddVary(header, fetchDestination)
	}
}

func leadsToMarkdown(header http.Header) bool {
	location, err := url.Parse(header.Get("Location"))
	return err == nil && strings.HasSuffix(location.Path, ".md")
}

// tryPage answers a twin's request from this page, unless there is no such page.
func (f *fetch) tryPage(w http.ResponseWriter) (status int, answered bool, err error) {
	var unconverted error
	res, err := f.visit(w, capture.Policy{
		Overflow: func(cause error, _ http.Header) capture.Action {
			unconverted = cause
			return capture.Discard
		},
		Decide: func(status int, header http.Header) capture.Action {
			switch kind := f.classify(status, header); {
			case kind == answerPage:
				return capture.Hold
			case kind != answerOther, status < http.StatusMultipleChoices, httpfield.IsMissing(status),
				httpfield.IsRedirect(status) && (f.ownOutranks(status) || !f.redirectTwin(status, header)):
				return capture.Discard
			default:
				f.req.passStatus(status)
				f.limitLifetime(header)
				return capture.Forward
			}
		},
	})
	defer res.Release()
	switch {
	case res.Action == capture.Forward:
		return res.Status, true, nil
	case errors.Is(err, ErrNotCovered):
		return res.Status, false, nil
	case errors.Is(err, ErrClosedInFront), errors.Is(err, ErrUnrepeatable):
		f.redirectToPage(w, err)
	case err != nil:
		return res.Status, true, f.req.passError(res, err)
	case unconverted != nil:
		f.redirectToPage(w, unconverted)
	case res.Action == capture.Hold, f.classify(res.Status, res.Header()) == answerUnchanged:
		doc, err := f.markdown(res)
		res.Release()
		if err != nil {
			f.redirectToPage(w, err)
			break
		}
		res.CommitHeader()
		if f.own == http.StatusOK {
			f.h.varyOnDestination(w.Header())
		}
		f.writeMarkdown(w, doc, byURL)
	default:
		return res.Status, false, nil
	}
	return res.Status, true, nil
}

// ownOutranks reports whether the origin's answer for the .md URL itself, a page
// or a login that returns there, beats the page's redirect.
func (f *fetch) ownOutranks(redirect int) bool {
	temporary := func(status int) bool { return httpfield.IsRedirect(status) && !httpfield.IsPermanentRedirect(status) }
	return temporary(redirect) && (f.own == http.StatusOK || temporary(f.own) && f.url.Path != "/")
}

// redirectTwin points a page's redirect at the twin of the page it moved to. A
// temporary one is left alone, as it may lead to a login, unless it takes the home
// page to a language or a version. It reports false if the redirect leads to
// another of this same twin's pages.
func (f *fetch) redirectTwin(status int, header http.Header) bool {
	target, err := f.url.Parse(header.Get("Location"))
	if err != nil || !strings.EqualFold(target.Host, f.url.Host) || pagekind.IsAsset(target.Path) || f.h.options.Exclude(target.Path) {
		return true
	}
	if !httpfield.IsPermanentRedirect(status) && (f.url.Path != "/" || pagekind.IsSignIn(target.Path)) {
		return true
	}
	moved := f.h.Twin(target)
	switch {
	case moved == "":
		return true
	case target.Scheme != f.url.Scheme:
		moved = target.Scheme + "://" + target.Host + moved
	case moved == f.req.URL.RequestURI():
		return false
	}
	header.Set("Location", moved)
	return true
}

// redirectToPage is the fallback of a .md URL, which must not serve HTML itself.
func (f *fetch) redirectToPage(w http.ResponseWriter, cause error) {
	f.req.fallBack(cause)
	location := f.url.RequestURI()
	if strings.HasPrefix(location, "//") { // that would name another host
		location = f.url.String()
	}
	w.Header().Set("Location", location)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(http.StatusTemporaryRedirect)
}

// maxTwinAge is how long a .md URL may be cached, in seconds: whoever purges a
// page from a CDN does not purge its twin.
const maxTwinAge = 300

func (f *fetch) limitLifetime(header http.Header) {
	httpfield.LimitLifetime(header, maxTwinAge)
	if f.personal {
		httpfield.MakePrivate(header)
	}
}
