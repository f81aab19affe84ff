package negotiate_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"example.org/agentready/negotiate"
)

var guide = page("Guide", `Oil the chain, then see <a href="../tyres?size=28">the tyres</a>.`)

// routes are handlers by exact path. "*" takes every other path; without it, those are 404.
type routes map[string]http.HandlerFunc

// origin is the wrapped handler, which a test may change while it runs.
type origin struct {
	mu     sync.Mutex
	routes routes
	asked  map[string]http.Header
}

// newOrigin returns an origin. It has a home page unless the routes give one or "*".
func newOrigin(with routes) *origin {
	o := &origin{routes: routes{}, asked: map[string]http.Header{}}
	if with["*"] == nil {
		o.routes["/"] = serveHTML(page("Home", "Welcome to the workshop."))
	}
	maps.Copy(o.routes, with)
	return o
}

func (o *origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
	o.asked[r.URL.Path] = r.Header.Clone()
	handler := o.routes[r.URL.Path]
	if handler == nil {
		handler = o.routes["*"]
	}
	o.mu.Unlock()
	if handler == nil {
		handler = serveStatus(http.StatusNotFound, page("Not found", strings.Repeat("Nothing is here. ", 500)))
	}
	handler(w, r)
}

// set replaces a path's handler; nil removes it.
func (o *origin) set(path string, handler http.HandlerFunc) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.routes[path] = handler
}

// last returns the header of the latest request for a path.
func (o *origin) last(t *testing.T, path string) http.Header {
	t.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.asked[path] == nil {
		t.Fatalf("the origin was not asked for %s", path)
	}
	return o.asked[path]
}

// page returns an HTML page whose main content is a heading and a paragraph.
func page(title, paragraph string) string {
	return fmt.Sprintf(`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>%[1]s</title><meta name="description" content="About %[1]s"></head>
<body><nav><a href="/">Start</a></nav><main><h1>%[1]s</h1><p>%[2]s</p></main></body></html>
`, title, paragraph)
}

func setFields(w http.ResponseWriter, headers []string) {
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		w.Header().Add(name, value)
	}
}

// serveFile answers as a file server does, conditions and ranges included.
func serveFile(contentType, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		setFields(w, headers)
		modified, _ := http.ParseTime(w.Header().Get("Last-Modified"))
		http.ServeContent(w, r, "", modified, strings.NewReader(body))
	}
}

func serveHTML(body string, headers ...string) http.HandlerFunc {
	return serveFile("text/html; charset=utf-8", body, headers...)
}

func serveStatus(status int, html string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		setFields(w, headers)
		if w.Header().Get("Content-Type") == "" {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, html)
	}
}

func serveRedirect(status int, location string) http.HandlerFunc {
	return serveStatus(status, "", "Location: "+location)
}

func serveInChunks(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		for i := range 4 {
			_, _ = io.WriteString(w, body[i*len(body)/4:(i+1)*len(body)/4])
			_ = http.NewResponseController(w).Flush()
		}
	}
}

func compress(t testing.TB, coding, text string) string {
	t.Helper()
	var packed bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&packed)
	case "deflate":
		w = zlib.NewWriter(&packed)
	case "br":
		w = brotli.NewWriter(&packed)
	case "zstd":
		w, _ = zstd.NewWriter(&packed)
	}
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		t.Fatal("compressing failed")
	}
	return packed.String()
}

func newHandler(t *testing.T, options negotiate.Options) *negotiate.Handler {
	t.Helper()
	h, err := negotiate.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// wrap serves the origin through the middleware.
func wrap(t *testing.T, behind http.Handler, options negotiate.Options) client {
	t.Helper()
	return listen(t, newHandler(t, options).Wrap(behind))
}

// observe is wrap for tests of the Decision, which only Serve gives. It has no .md URLs.
func observe(t *testing.T, behind http.Handler, options negotiate.Options) client {
	t.Helper()
	h, decisions := newHandler(t, options), make(chan negotiate.Decision, 1)
	c := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		around := surroundings{behind, r, r.Header.Clone()}
		req := &negotiate.Request{HTTP: r, URL: *r.URL, Server: around, Site: around}
		req.URL.Scheme, req.URL.Host = "http", r.Host
		defer func() { decisions <- req.Decision }()
		if err := h.Serve(w, req); err != nil {
			t.Error(err)
		}
	}))
	c.decisions = decisions
	return c
}

// surroundings are a Server of one handler, and a Site that offers nothing else.
type surroundings struct {
	next    http.Handler
	r       *http.Request
	arrived http.Header
}

func (s surroundings) Next(w http.ResponseWriter) error {
	s.next.ServeHTTP(w, s.r)
	return nil
}

func (surroundings) Visit(context.Context, http.ResponseWriter, *url.URL, func(http.Header)) error {
	return negotiate.ErrUnrepeatable
}

func (s surroundings) Client() negotiate.Client {
	return negotiate.Client{Header: s.arrived, Host: s.r.Host}
}
func (surroundings) StatusOf(error) int          { return http.StatusBadGateway }
func (surroundings) Index() string               { return "" }
func (surroundings) Links(string) string         { return "" }
func (surroundings) ContentSignal(string) string { return "" }
func (surroundings) OffersTwin(string) bool      { return false }
func (surroundings) Negotiates() bool            { return true }
func (surroundings) Guess() negotiate.Guess      { return negotiate.Guess{} }
