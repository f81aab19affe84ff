package site

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/product"
)

const (
	// maxRedirects is what RFC 9309 asks of a robots.txt reader.
	maxRedirects = 5
	// maxProbeBody is four times what crawlers read of a robots.txt.
	maxProbeBody = 2 << 20
)

// answer is the origin's answer for one address, after its redirects within the site.
type answer struct {
	url    *url.URL
	status int
	header http.Header
	// body is decoded. It is nil if it could not be, or is over maxProbeBody.
	body []byte
	// detour is set if a temporary redirect led here.
	detour bool
}

// getter makes one GET, following no redirect.
type getter func(ctx context.Context, target *url.URL, accept string) (*answer, error)

// outageError is an answer that says only to try again later.
type outageError struct {
	status     int
	retryAfter string
}

func (e *outageError) Error() string { return fmt.Sprintf("the origin answers %d", e.status) }

// follow gets target. It returns a redirect only if that leaves the site or never ends.
func (get getter) follow(ctx context.Context, target *url.URL, accept string) (*answer, error) {
	detour := false
	for hops := 0; ; hops++ {
		got, err := get(ctx, target, accept)
		if err != nil {
			return nil, err
		}
		got.url, got.detour = target, detour
		if httpfield.IsOutage(got.status) {
			return nil, &outageError{status: got.status, retryAfter: got.header.Get("Retry-After")}
		}
		next := got.location()
		if next == nil || hops == maxRedirects || !strings.EqualFold(next.Hostname(), target.Hostname()) {
			return got, nil
		}
		target, detour = next, detour || !httpfield.IsPermanentRedirect(got.status)
	}
}

// location returns where a redirect leads, or nil for any other answer.
func (a *answer) location() *url.URL {
	if !httpfield.IsRedirect(a.status) {
		return nil
	}
	next, err := a.url.Parse(a.header.Get("Location"))
	if err != nil || next.Scheme != "http" && next.Scheme != "https" {
		return nil
	}
	return next
}

// asStranger returns the getter that sees what an anonymous visitor would without the module.
func asStranger(transport http.RoundTripper) getter {
	return func(ctx context.Context, target *url.URL, accept string) (*answer, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
		if err != nil {
			return nil, err
		}
		req.Header.Set("Accept", accept)
		req.Header.Set("Accept-Encoding", "identity")
		req.Header.Set("User-Agent", product.UserAgent("probe"))
		res, err := transport.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		defer res.Body.Close()
		body, err := io.ReadAll(io.LimitReader(res.Body, maxProbeBody+1))
		if err != nil {
			return nil, err
		}
		return newAnswer(res.StatusCode, res.Header, body), nil
	}
}

// asClient returns the getter that sees what this request's client would without the module.
// Call it before passing the request on, which may edit its header.
func (req *Request) asClient(without ...string) getter {
	asked := req.HTTP.Header.Clone()
	for _, name := range without {
		delete(asked, name)
	}
	return func(ctx context.Context, target *url.URL, accept string) (*answer, error) {
		header := asked.Clone()
		httpfield.Override(header, httpfield.Whole(accept, ""))
		res, err := capture.Run(ctx, nil, capture.Policy{
			Header:   http.Header{},
			Limit:    maxProbeBody,
			Decide:   func(int, http.Header) capture.Action { return capture.Hold },
			Overflow: func(error, http.Header) capture.Action { return capture.Discard },
		}, func(w http.ResponseWriter) error {
			req.Visit(ctx, w, target, header)
			return nil
		})
		defer res.Release()
		if err != nil {
			return nil, err
		}
		return heldAnswer(res), nil
	}
}

// heldAnswer copies a captured response. One that no handler wrote counts as missing.
func heldAnswer(res *capture.Response) *answer {
	switch res.Action {
	case capture.Hold:
		return newAnswer(res.Status, res.Header(), append([]byte{}, res.Body()...))
	case capture.Discard:
		return &answer{status: res.Status, header: res.Header()}
	default:
		return &answer{status: http.StatusNotFound, header: res.Header()}
	}
}

func newAnswer(status int, header http.Header, body []byte) *answer {
	got := &answer{status: status, header: header}
	if len(body) <= maxProbeBody {
		got.body, _ = httpfield.Decode(body, httpfield.Codings(header), maxProbeBody)
	}
	return got
}
