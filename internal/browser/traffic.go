package browser

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/network"

	"example.org/agentready/internal/contentcoding"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/rendered"
)

// Limits for one page.
const (
	maxRequests = 500
	// maxDocuments ends a loop of redirects or reloads.
	maxDocuments = 10
	maxLoadBytes = 32 << 20
	// maxConnections is what a browser opens to one host.
	maxConnections = 6
	maxRefusals    = 8
	// maxLoadsBytes bounds Result.Loads, which the index keeps.
	maxLoadsBytes = 64 << 10
	// maxNoted bounds an address in a message.
	maxNoted = 200
)

// confinement heads every document. The sandbox stops popups, dialogs, downloads and forms.
var confinement = http.Header{
	"Content-Security-Policy": {"sandbox allow-scripts allow-same-origin; frame-src 'none'; object-src 'none'; font-src 'none'; media-src 'none'; manifest-src 'none'"},
	"X-Dns-Prefetch-Control":  {"off"},
	// This stops WebRTC in a sandboxed frame, which has its own process and so
	// escapes prepare.js. Other requests must come to us, to be judged and named.
	"Connection-Allowlist": {`("*://*:*");webrtc=block;redirects=allow`},
}

// standIn answers for every image. After a failure, apps swap an image for a placeholder or remove it.
var standIn = &answer{
	status: http.StatusOK,
	header: http.Header{"Content-Type": {"image/svg+xml"}, "Access-Control-Allow-Origin": {"*"}},
	body:   []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="300" height="150"/>`),
}

// outside reaches the allowed hosts.
var outside = &http.Transport{
	ForceAttemptHTTP2: true, TLSHandshakeTimeout: pageTimeout,
	IdleConnTimeout: 30 * time.Second, MaxIdleConns: 32, MaxResponseHeaderBytes: 256 << 10,
}

var errStream = errors.New("an event stream never ends")

type answer struct {
	status int
	header http.Header
	body   []byte
}

// traffic judges and answers the requests of one page.
type traffic struct {
	page        Page
	site        http.RoundTripper
	allowed     map[string]bool
	connections chan struct{}

	requests, documents atomic.Int32
	loaded              atomic.Int64
	// first is the page's address as the browser writes it.
	first atomic.Pointer[url.URL]
	// missing is set if the page moved to an address that the site does not have.
	missing atomic.Bool

	mu       sync.Mutex
	refusals Refusals
	loads    []string
	// failure is the first outage among the answers.
	failure error
}

func newTraffic(page Page, site http.RoundTripper, allowed map[string]bool) *traffic {
	return &traffic{page: page, site: site, allowed: allowed, connections: make(chan struct{}, maxConnections)}
}

// answer returns nil for a request that is refused or fails. An error ends the page.
func (t *traffic) answer(ctx context.Context, kind network.ResourceType, asked *network.Request) (*answer, *Error) {
	switch kind {
	case network.ResourceTypeImage:
		return standIn, nil
	case network.ResourceTypeDocument, network.ResourceTypeScript, network.ResourceTypeStylesheet,
		network.ResourceTypeXHR, network.ResourceTypeFetch, network.ResourceTypePreflight, network.ResourceTypeOther:
	default:
		return nil, nil
	}
	req, body, err := newRequest(ctx, asked)
	if err != nil {
		return nil, nil
	}
	if kind == network.ResourceTypeDocument {
		return t.document(req, body)
	}
	// A file of code may well be called logout.js.
	code := kind == network.ResourceTypeScript || kind == network.ResourceTypeStylesheet
	switch {
	case kind == network.ResourceTypeOther && req.URL.Path == "/favicon.ico", strings.Contains(req.Header.Get("Sec-Purpose"), "prefetch"):
		return nil, nil
	case !t.isOwn(req.URL) && !isAllowed(t.allowed, req.URL):
		if plainHost.MatchString(req.URL.Host) {
			t.note(&t.refusals.Hosts, req.URL.Host)
		}
		return nil, nil
	case !code && !onlyReads(req, body):
		t.note(&t.refusals.Writes, describe(req))
		return nil, nil
	}
	return t.load(req)
}

// document answers a navigation: the first with the shell, and later ones from the site.
func (t *traffic) document(req *http.Request, body []byte) (*answer, *Error) {
	n := t.documents.Add(1)
	if n == 1 && req.URL.Scheme != t.page.URL.Scheme {
		// Chromium tries https first, and takes a redirect back for an answer.
		return &answer{status: http.StatusTemporaryRedirect, header: http.Header{"Location": {t.page.URL.String()}}}, nil
	}
	if n > maxDocuments {
		return nil, &Error{Reason: TooManyRequests, Err: fmt.Errorf("more than %d redirects or reloads", maxDocuments)}
	}
	if t.first.CompareAndSwap(nil, req.URL) {
		header := confinement.Clone()
		header.Set("Content-Type", cmp.Or(t.page.ContentType, ContentType))
		return &answer{status: http.StatusOK, header: header, body: t.page.Shell}, nil
	}
	if !t.isOwn(req.URL) {
		return nil, leftFor(req.URL)
	}
	if !onlyReads(req, body) {
		return nil, &Error{Reason: LoadFailed, Err: fmt.Errorf("the page went on to %s, which might change something", describe(req))}
	}
	a, err := t.load(req)
	switch {
	case err != nil:
		return nil, err
	case a == nil:
		return nil, &Error{Reason: LoadFailed, Err: fmt.Errorf("%s got no answer", describe(req))}
	case httpfield.IsMissing(a.status):
		t.missing.Store(true)
		// A browser would put a page of its own in place of an empty one.
		a.status = http.StatusOK
		a.header.Set("Content-Type", cmp.Or(a.header.Get("Content-Type"), ContentType))
	case !httpfield.IsRedirect(a.status) && (a.status != http.StatusOK || !httpfield.IsHTML(a.header)):
		return nil, &Error{Reason: LoadFailed, Err: fmt.Errorf("%s answered %d, with no page", describe(req), a.status)}
	}
	// The site's own policy gives way, as the shell's is not applied either.
	maps.Copy(a.header, confinement)
	return a, nil
}

func leftFor(u *url.URL) *Error {
	return &Error{Reason: LeftSite, Err: fmt.Errorf("the page went on to %.*q", maxNoted, u.Scheme+"://"+u.Host)}
}

func (t *traffic) isOwn(u *url.URL) bool {
	first := t.first.Load()
	return first != nil && u.Host == first.Host && (u.Scheme == "http" || u.Scheme == "https")
}

// load sends a request that has been judged. A redirect goes back to the browser, whose next request is judged afresh.
func (t *traffic) load(req *http.Request) (*answer, *Error) {
	if t.requests.Add(1) > maxRequests {
		return nil, &Error{Reason: TooManyRequests, Err: fmt.Errorf("more than %d", maxRequests)}
	}
	select {
	case t.connections <- struct{}{}:
		defer func() { <-t.connections }()
	case <-req.Context().Done():
		return nil, nil
	}
	a, err := t.roundTrip(req)
	switch {
	case t.loaded.Load() > maxLoadBytes:
		return nil, &Error{Reason: TooLarge, Err: fmt.Errorf("the page loads more than %d MiB", maxLoadBytes>>20)}
	case errors.Is(err, errStream):
	case err != nil:
		t.fail(fmt.Errorf("%s: %w", describe(req), err))
	case httpfield.IsOutage(a.status):
		t.fail(fmt.Errorf("%s answered %d", describe(req), a.status))
	case a.status == http.StatusUnauthorized || a.status == http.StatusForbidden:
		t.note(&t.refusals.Denied, describe(req))
	case a.status < http.StatusMultipleChoices && t.isOwn(req.URL) && !httpfield.IsType(a.header, "text/css"):
		t.noteLoad(req.URL)
	}
	return a, nil
}

func (t *traffic) noteLoad(address *url.URL) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.loads = append(t.loads, strings.ReplaceAll(address.RequestURI(), " ", "%20"))
}

func (t *traffic) allLoads() rendered.Loads {
	t.mu.Lock()
	defer t.mu.Unlock()
	return rendered.Loads(strings.Join(slices.Compact(slices.Sorted(slices.Values(t.loads))), " "))
}

func (t *traffic) roundTrip(req *http.Request) (*answer, error) {
	var transport http.RoundTripper = outside
	if t.isOwn(req.URL) {
		transport = t.site
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if httpfield.IsType(resp.Header, "text/event-stream") {
		return nil, errStream
	}
	var body bytes.Buffer
	if req.Method != http.MethodHead {
		decoded, err := contentcoding.Decoder(resp.Body, contentcoding.Of(resp.Header))
		if err != nil {
			return nil, err
		}
		if _, err := body.ReadFrom(meter{decoded, &t.loaded}); err != nil {
			return nil, err
		}
	}
	header := resp.Header.Clone()
	for _, name := range []string{"Content-Encoding", "Content-Length", "Content-Disposition", "Alt-Svc", "Link"} {
		header.Del(name)
	}
	return &answer{status: resp.StatusCode, header: header, body: body.Bytes()}, nil
}

// meter counts the bytes of all of a page's answers as they come, and stops past the limit.
type meter struct {
	io.Reader
	total *atomic.Int64
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.total.Add(int64(n)) > maxLoadBytes {
		return n, bytes.ErrTooLarge
	}
	return n, err
}

func (t *traffic) note(list *[]string, item string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i, found := slices.BinarySearch(*list, item); !found && len(*list) < maxRefusals {
		// Cloned, or a host would keep its whole URL in the cache.
		*list = slices.Insert(slices.Clip(*list), i, strings.Clone(item))
	}
}

func (t *traffic) fail(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failure = cmp.Or(t.failure, err)
}

// report returns what has been refused so far, and the first outage.
func (t *traffic) report() (Refusals, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refusals, t.failure
}

// describe names a request for the log, without the query, where tokens are.
func describe(req *http.Request) string {
	return fmt.Sprintf("%.*s", maxNoted, req.Method+" "+req.URL.EscapedPath())
}

func newRequest(ctx context.Context, asked *network.Request) (*http.Request, []byte, error) {
	var body []byte
	for _, part := range asked.PostDataEntries {
		body = append(body, part.Bytes...)
	}
	req, err := http.NewRequestWithContext(ctx, asked.Method, asked.URL, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	req.URL.User = nil
	for name, value := range asked.Headers {
		if text, ok := value.(string); ok && !speaksForProxy(strings.ToLower(name)) {
			req.Header.Set(name, text)
		}
	}
	// The transport asks for what it can decode.
	req.Header.Del("Accept-Encoding")
	return req, body, nil
}

// speaksForProxy reports whether a header, in lower case, is one by which a
// front says who the client is. An origin that trusts us would believe it.
func speaksForProxy(name string) bool {
	name = strings.ReplaceAll(name, "_", "-")
	return strings.Contains(name, "forwarded") || strings.HasSuffix(name, "-ip") ||
		strings.HasPrefix(name, "remote-") || strings.HasPrefix(name, "x-original-") || name == "x-rewrite-url"
}
