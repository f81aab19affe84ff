package negotiate

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.org/agentready/internal/memory"
)

func TestCachesShareOneBound(t *testing.T) {
	const capacity = 1 << 20
	group := newCacheGroup(capacity)
	add := func(c *Cache, page int) {
		c.store(pageKey{url: fmt.Sprint(page)}, &variant{conversion: &conversion{markdown: make([]byte, 4<<10)}})
	}
	caches := []*Cache{group.newCache(0)}
	add(caches[0], 0)
	for range 50 {
		busy := group.newCache(0)
		caches = append(caches, busy)
		for page := range 300 {
			add(busy, page)
		}
		var total int64
		for _, c := range caches {
			total += c.Stats().Bytes
		}
		if total > capacity || total < capacity/2 {
			t.Fatalf("%d caches hold %d bytes", len(caches), total)
		}
	}
	for i, c := range caches {
		if c.Stats().Pages == 0 {
			t.Errorf("cache %d was flushed", i)
		}
		c.Purge()
	}
	if group.total != 0 || len(group.sizes) != 0 {
		t.Errorf("after the purges the group has %d bytes in %d caches", group.total, len(group.sizes))
	}
}

// longPage has 100 KB of Markdown, and an ETag.
func longPage(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Etag", `"1"`)
	if r.Header.Get("If-None-Match") == `"1"` {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", "text/html")
	_, _ = io.WriteString(w, "<h1>Spokes</h1><p>"+strings.Repeat("Pluck it. ", 10_000))
}

// slowReader has something else happen while its body is on the way.
type slowReader struct {
	*httptest.ResponseRecorder
	meanwhile func()
}

func (s slowReader) Write(p []byte) (int, error) {
	s.meanwhile()
	return s.ResponseRecorder.Write(p)
}

func readSlowly(h *Handler, path string, meanwhile func()) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, path, nil)
	r.Header.Set("Accept", "text/markdown")
	w := slowReader{httptest.NewRecorder(), meanwhile}
	h.Wrap(http.HandlerFunc(longPage)).ServeHTTP(w, r)
	return w.ResponseRecorder
}

func TestMarkdownCountsUntilItIsRead(t *testing.T) {
	h, _ := New(Options{})
	h.sending = memory.NewBudget(200 << 10) // room for one page
	want := func(path, contentType string, meanwhile func()) {
		t.Helper()
		if got := readSlowly(h, path, meanwhile); !strings.HasPrefix(got.Header().Get("Content-Type"), contentType) || got.Body.Len() < 99_000 {
			t.Errorf("%s gave %d bytes and %v, want %s", path, got.Body.Len(), got.Header(), contentType)
		}
	}
	want("/warm", "text/markdown", func() {})
	want("/a", "text/markdown", func() {
		want("/a", "text/markdown", func() {}) // the same bytes
		want("/cold", "text/html", func() {})
		want("/warm", "text/html", func() {})
	})
	want("/cold", "text/markdown", func() {})
	if used := h.sending.Used(); used != 0 {
		t.Errorf("%d bytes were not given back", used)
	}
}

// halver is a coding that keeps half of a body.
type halver struct{ calls int }

func (*halver) Coding([]string, http.Header, int) string { return "half" }

func (c *halver) Compress(_ string, _ http.Header, body []byte) []byte {
	c.calls++
	return bytes.Clone(body[:len(body)/2])
}

func TestMarkdownIsCompressedOnceAndCounted(t *testing.T) {
	compressor := new(halver)
	h, _ := New(Options{Compressor: compressor})
	for range 3 {
		got := readSlowly(h, "/", func() {
			if used := h.sending.Used(); used < 150_000 {
				t.Errorf("%d bytes count as on their way", used)
			}
		})
		if got.Header().Get("Content-Encoding") != "half" || got.Body.Len() > 51_000 {
			t.Errorf("got %d bytes and %v", got.Body.Len(), got.Header())
		}
	}
	if cached := h.options.Cache.Stats().Bytes; compressor.calls != 1 || cached < 150_000 {
		t.Errorf("compressed %d times, and the cache counts %d bytes", compressor.calls, cached)
	}
}
