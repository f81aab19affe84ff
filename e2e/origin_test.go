package e2e

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"

	"example.org/agentready/internal/front"
)

// origin is a site behind Caddy, which a test may change while it runs.
type origin struct {
	address string

	mu       sync.Mutex
	routes   routes
	requests []*http.Request
}

// routes are handlers by exact path. "*" takes every other path; without it, those are 404.
type routes map[string]http.HandlerFunc

// startOrigin starts an origin. It has a home page unless the routes give one or "*".
func startOrigin(t testing.TB, with routes) *origin {
	t.Helper()
	o := &origin{routes: routes{}}
	if with["*"] == nil {
		o.routes["/"] = serveHTML(page("Home", "Welcome to the workshop."))
	}
	maps.Copy(o.routes, with)
	listener := httptest.NewServer(o)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	o.address = listener.Listener.Addr().String()
	return o
}

func (o *origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
	o.requests = append(o.requests, r.Clone(r.Context()))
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

// asked returns the requests for a path: the module's own if byModule, else those made for clients.
func (o *origin) asked(path string, byModule bool) []*http.Request {
	o.mu.Lock()
	defer o.mu.Unlock()
	var requests []*http.Request
	for _, r := range o.requests {
		// Every client of the tests has a User-Agent. The module sends none when it only traces a
		// path through the routes, and a handler before it, such as forward_auth, passes that on.
		// What it asks through a front may have a client's.
		own := r.UserAgent() == "" || strings.HasPrefix(r.UserAgent(), "agentready/") || front.IsOwn(r.Header)
		if r.URL.Path == path && own == byModule {
			requests = append(requests, r)
		}
	}
	return requests
}

// last returns the latest request for a path that was made for a client.
func (o *origin) last(t testing.TB, path string) *http.Request {
	t.Helper()
	requests := o.asked(path, false)
	if len(requests) == 0 {
		t.Fatalf("the origin was not asked for %s", path)
	}
	return requests[len(requests)-1]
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

// startResolver starts a resolver that calls the given records validated, and knows no others.
func startResolver(t testing.TB, records ...string) (address string) {
	t.Helper()
	var zone []dns.RR
	for _, text := range records {
		record, err := dns.NewRR(text)
		if err != nil {
			t.Fatal(err)
		}
		zone = append(zone, record)
	}
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	started := make(chan struct{})
	resolver := &dns.Server{PacketConn: conn, ReadTimeout: time.Minute, NotifyStartedFunc: func() { close(started) }}
	resolver.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		answer := new(dns.Msg).SetReply(query)
		answer.RecursionAvailable, answer.AuthenticatedData = true, true
		for _, record := range zone {
			if h := record.Header(); h.Name == query.Question[0].Name && h.Rrtype == query.Question[0].Qtype {
				answer.Answer = append(answer.Answer, record)
			}
		}
		_ = w.WriteMsg(answer)
	})
	go func() { _ = resolver.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { _ = resolver.Shutdown() })
	return conn.LocalAddr().String()
}
