package crawl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/robots"
	"example.org/agentready/internal/search"
)

// A site is an origin, reached in process as Caddy's is. Tests run it under
// synctest, so that hours pass at once.
type site struct {
	t           testing.TB
	store       *search.Store
	conversions atomic.Int32

	mu       sync.Mutex
	routes   map[string]http.HandlerFunc // by unescaped path; "*" is any other, and "!" overrules all
	requests []request
}

type request struct {
	uri    string
	at     time.Time
	status int
}

func withSite(t *testing.T, test func(*testing.T, *site)) {
	synctest.Test(t, func(t *testing.T) { test(t, newSite(t, "")) })
}

func newSite(t testing.TB, dir string) *site {
	store, err := search.Open(dir, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return &site{t: t, store: store, routes: map[string]http.HandlerFunc{"*": http.NotFound}}
}

func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != "example.com" {
		s.t.Errorf("asked another host: %s", r.URL)
	}
	s.mu.Lock()
	var handler http.HandlerFunc
	for _, route := range []string{"*", r.URL.Path, "!"} {
		if s.routes[route] != nil {
			handler = s.routes[route]
		}
	}
	s.mu.Unlock()
	at, recorder := time.Now(), httptest.NewRecorder()
	handler(recorder, r)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request{r.URL.RequestURI(), at, recorder.Code})
	return recorder.Result(), nil
}

func (s *site) set(path string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[path] = handler
}

// taken returns the requests since it was last called.
func (s *site) taken() []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func only(requests []request, prefix string) []request {
	return slices.DeleteFunc(slices.Clone(requests), func(r request) bool { return !strings.HasPrefix(r.uri, prefix) })
}

// serve answers with a status, a body, and headers as "Name: value".
func serve(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		if status == http.StatusOK {
			modified, _ := http.ParseTime(w.Header().Get("Last-Modified"))
			http.ServeContent(w, r, "", modified, strings.NewReader(body))
			return
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func document(title, head, body string) string {
	return "<!doctype html><html><head><title>" + title + "</title>" + head + "</head><body><main>" + body + "</main></body></html>"
}

func page(title, text string, headers ...string) http.HandlerFunc {
	return serve(http.StatusOK, document(title, "", "<p>"+text+"</p>"), headers...)
}

func withHead(title, head string) http.HandlerFunc {
	return serve(http.StatusOK, document(title, head, "<p>About "+title+".</p>"))
}

func canonical(title, href string) http.HandlerFunc {
	return withHead(title, `<link rel="canonical" href="`+href+`">`)
}

func redirectTo(to string) http.HandlerFunc { return serve(http.StatusFound, "", "Location: "+to) }

func plain(text string) http.HandlerFunc {
	return serve(http.StatusOK, text, "Content-Type: text/plain")
}

func links(hrefs ...string) string {
	var html strings.Builder
	for _, href := range hrefs {
		fmt.Fprintf(&html, `<a href="%s">link</a> `, href)
	}
	return html.String()
}

func urlset(urls ...string) http.HandlerFunc {
	return serve(http.StatusOK, "<urlset><url><loc>"+strings.Join(urls, "</loc></url><url><loc>")+"</loc></url></urlset>",
		"Content-Type: application/xml")
}

// fill gives the site a home page that links to n pages, /p/0 and on.
func (s *site) fill(n int, headers ...string) {
	var hrefs []string
	for i := range n {
		hrefs = append(hrefs, fmt.Sprint("/p/", i))
		s.set(hrefs[i], page(fmt.Sprint("Page ", i), fmt.Sprintf("A kettle called k%d.", i), headers...))
	}
	s.set("/", page("Home", "Welcome. "+links(hrefs...)))
}

func (s *site) config(options ...func(*Config)) Config {
	converter, err := markdown.New(markdown.Options{})
	if err != nil {
		s.t.Fatal(err)
	}
	cfg := Config{
		Origin: &url.URL{Scheme: "https", Host: "example.com"}, Transport: s, Store: s.store,
		Convert: func(_ context.Context, page markdown.Page) (*markdown.Document, error) {
			s.conversions.Add(1)
			return converter.Convert(page)
		},
		MaxSize: 8 << 20, Interval: 24 * time.Hour, Logger: slog.New(slog.DiscardHandler),
	}
	for _, option := range options {
		option(&cfg)
	}
	cfg.Robots = s.robots(New(cfg))
	return cfg
}

// robots reads robots.txt, and remembers the answer as a site does.
func (s *site) robots(c *Crawler) func(context.Context) (*robots.File, error) {
	var file *robots.File
	var err error
	var expires time.Time
	turn := make(chan struct{}, 1) // a mutex would stop synctest's clock
	return func(ctx context.Context) (*robots.File, error) {
		turn <- struct{}{}
		defer func() { <-turn }()
		if time.Now().After(expires) {
			file, expires = new(robots.File), time.Now().Add(confirmationLife-time.Second)
			err = errors.Unwrap(c.fetchFile(context.WithoutCancel(ctx), c.request, c.pageURL("/robots.txt"), func(body io.Reader) error {
				text, err := io.ReadAll(body)
				file = robots.Parse(text)
				return err
			}))
			if err != nil {
				expires = time.Now().Add(firstRetry - time.Millisecond)
			}
		}
		return file, err
	}
}

func excluding(prefix string) func(*Config) {
	return func(cfg *Config) { cfg.Exclude = func(path string) bool { return strings.HasPrefix(path, prefix) } }
}

type running struct {
	*Crawler
	t    testing.TB
	stop func()
}

func (s *site) start(options ...func(*Config)) running {
	c := New(s.config(options...))
	stop := c.Start(context.Background())
	s.t.Cleanup(stop)
	return running{c, s.t, stop}
}

// crawl starts a crawler and lets it do all that it can at once.
func (s *site) crawl(options ...func(*Config)) running {
	c := s.start(options...)
	synctest.Wait()
	return c
}

func elapse(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (c running) paths() []string {
	var paths []string
	for _, page := range c.Listing().Pages {
		paths = append(paths, page.Path)
	}
	return paths
}

func (c running) wantPages(want ...string) {
	c.t.Helper()
	if got := c.paths(); !slices.Equal(got, want) {
		c.t.Errorf("pages %q, want %q; status %+v", got, want, c.Status())
	}
}

func (c running) find(query string) []Result {
	c.t.Helper()
	found, err := c.Search(c.t.Context(), search.Query{Text: query}, 10)
	if err != nil {
		c.t.Error(err)
	}
	return found.Results
}

// read returns the path that was read, or why none was.
func (c running) read(address string) string {
	reading, err := c.Read(c.t.Context(), address, anyPath)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return string(refusal.Reason)
	} else if err != nil {
		return err.Error()
	}
	return reading.Path
}

func anyPath(string) error { return nil }
