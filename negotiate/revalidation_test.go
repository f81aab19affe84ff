package negotiate_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/agentready/negotiate"
)

func TestCachedMarkdownIsNeverStale(t *testing.T) {
	t.Parallel()
	behind := newOrigin(routes{"/guide": serveHTML(guide, `ETag: "1"`)})
	s := observe(t, behind, negotiate.Options{})
	first := s.get("/guide", asMarkdown).markdown().cacheWas("miss")
	s.get("/guide", asMarkdown).is(first.body).cacheWas("revalidated")

	behind.set("/guide", serveHTML(page("Guide", "Rewritten"), `ETag: "2"`))
	s.get("/guide", asMarkdown).has("Rewritten")
	behind.set("/guide", serveStatus(http.StatusInternalServerError, "Broken"))
	s.get("/guide", asMarkdown).want(http.StatusInternalServerError, "")
	behind.set("/guide", nil)
	s.get("/guide", asMarkdown).want(http.StatusNotFound, "")
}

func TestWhenTheOriginIsNotAskedToRevalidate(t *testing.T) {
	t.Parallel()
	const tag = `ETag: "1"`
	cases := map[string]struct{ response, first, second []string }{
		"/date":        {response: []string{"Last-Modified: Mon, 07 Dec 2026 10:00:00 GMT"}},
		"/set-cookie":  {response: []string{tag, "Set-Cookie: a=1"}},
		"/private":     {response: []string{tag, "Cache-Control: private"}},
		"/no-store":    {response: []string{tag, "Cache-Control: no-store"}},
		"/vary-star":   {response: []string{tag, "Vary: *"}},
		"/vary":        {response: []string{tag, "Vary: accept-language"}, first: []string{"Accept-Language: de"}, second: []string{"Accept-Language: fr"}},
		"/tenant":      {response: []string{tag}, first: []string{"X-Tenant: a"}, second: []string{"X-Tenant: b"}},
		"/cookie":      {response: []string{tag}, second: []string{"Cookie: a=1"}},
		"/credentials": {response: []string{tag}, second: []string{"Authorization: Bearer x"}},
		"/was-member":  {response: []string{tag}, first: []string{"Cookie: a=1"}},
	}
	with := routes{}
	for path, c := range cases {
		with[path] = serveHTML(guide, c.response...)
	}
	behind := newOrigin(with)
	s := observe(t, behind, negotiate.Options{})
	for path, c := range cases {
		s.get(path, append(c.first, asMarkdown)...).markdown()
		s.get(path, append(c.second, asMarkdown)...).markdown().cacheWas("hit") // by the HTML's hash
		if asked := behind.last(t, path); asked["If-None-Match"] != nil || asked["If-Modified-Since"] != nil {
			t.Errorf("%s was revalidated: %v", path, asked)
		}
	}
}

func TestChurnDoesNotFlushTheCache(t *testing.T) {
	t.Parallel()
	var visits atomic.Int64
	cache := negotiate.NewCache(128 << 10)
	filler := strings.Repeat("Filler text. ", 300)
	s := observe(t, newOrigin(routes{
		"/guide": serveHTML(guide),
		"/clock": func(w http.ResponseWriter, r *http.Request) {
			serveHTML(page("Clock", fmt.Sprint(visits.Add(1), filler)))(w, r)
		},
	}), negotiate.Options{Cache: cache})

	s.get("/guide", asMarkdown)
	for i := range 100 {
		s.get("/clock", asMarkdown).has(fmt.Sprint(i+1, "Filler"))
	}
	s.get("/guide", asMarkdown).cacheWas("hit")
	for i := range 100 {
		s.get(fmt.Sprint("/clock?n=", i), asMarkdown)
	}
	s.get("/guide", asMarkdown).cacheWas("hit")
	if held := cache.Stats(); held.Bytes > 128<<10 {
		t.Errorf("the cache holds %+v", held)
	}
}
