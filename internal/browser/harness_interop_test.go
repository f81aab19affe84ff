//go:build interop

package browser

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/agentready/internal/browser/browsertest"
	"example.org/agentready/internal/markdown"
)

// origin needs no server: only the transport that a test gives can answer for it.
const origin = "https://site.localhost"

// prose is enough text for a page to count as more than thin.
var prose = "<p>" + strings.Repeat("Some words to read. ", 12) + "</p>"

// own returns a Browser that no other test shares.
func own(t testing.TB, target string) *Browser {
	t.Helper()
	src, err := find(target)
	if err != nil {
		t.Fatal(err)
	}
	b := newBrowser(src)
	t.Cleanup(b.shutDown)
	return b
}

func localAndRemote(t *testing.T, test func(*testing.T, *Browser)) {
	t.Run("local", func(t *testing.T) { test(t, own(t, "")) })
	t.Run("remote", func(t *testing.T) { test(t, own(t, browsertest.Remote(t))) })
}

// A site is a transport that answers with a handler, and remembers what it was asked.
type site struct {
	handler http.Handler
	mu      sync.Mutex
	asked   []string
}

func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	s.asked = append(s.asked, r.Method+" "+r.URL.Path)
	s.mu.Unlock()
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w.Result(), nil
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.asked))
}

func reply(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// app is a shell that runs a module, in which show adds HTML to the page.
func app(script string) string {
	return `<!doctype html><body><main></main><script type="module">
const show = (html) => document.querySelector("main").insertAdjacentHTML("beforeend", html);
const prose = "` + prose + `";
` + script + `</script>`
}

func render(t testing.TB, b *Browser, path, shell string, s *site, allow ...string) (*Result, error) {
	t.Helper()
	if s == nil {
		s = &site{handler: http.NotFoundHandler()}
	}
	r, err := b.Renderer(Options{Allow: allow})
	if err != nil {
		t.Fatal(err)
	}
	return r.Render(context.Background(), Page{URL: mustParse(origin + path), Shell: []byte(shell), Known: true}, s)
}

func convert(t testing.TB, html []byte, path string) *markdown.Document {
	t.Helper()
	converter, err := markdown.New(markdown.Options{})
	if err != nil {
		t.Fatal(err)
	}
	doc, err := converter.Convert(markdown.Page{HTML: html, ContentType: ContentType, URL: mustParse(origin + path)})
	if err != nil {
		t.Fatalf("%v in\n%s", err, html)
	}
	return doc
}

func wantText(t testing.TB, result *Result, err error, texts ...string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	body := string(convert(t, result.HTML, result.URL.Path).Body)
	for _, text := range texts {
		if !strings.Contains(body, text) {
			t.Errorf("no %q in\n%s\nfrom\n%s", text, body, result.HTML)
		}
	}
}
