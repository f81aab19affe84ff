package site_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
)

var (
	guide  = page("Guide", "Oil the chain.")
	secret = page("Secret", "members: code 4471")
)

// workshop returns an origin's routes that are nothing but HTML.
func workshop() routes {
	return routes{
		"/":       serveHTML(page("Home", `Welcome. Read about <a href="/chain">chains</a> and <a href="/brakes">brakes</a>.`)),
		"/chain":  serveHTML(page("Chains", "Wipe the chain, then put one drop of oil on each roller.")),
		"/brakes": serveHTML(page("Brakes", "Replace the pads when their grooves are gone.")),
	}
}

// routes are handlers by exact path. "*" takes every other path; without it, those are 404.
type routes map[string]http.HandlerFunc

// origin is a site behind the module, which a test may change while it runs.
type origin struct {
	mu     sync.Mutex
	routes routes
}

// newOrigin returns an origin. It has a home page unless the routes give one or "*".
func newOrigin(with routes) *origin {
	o := &origin{routes: routes{}}
	if with["*"] == nil {
		o.routes["/"] = serveHTML(page("Home", "Welcome to the workshop."))
	}
	maps.Copy(o.routes, with)
	return o
}

func (o *origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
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

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // a Builder cannot fail
	_ = w.Close()
	return packed.String()
}
