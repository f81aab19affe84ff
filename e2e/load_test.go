package e2e

import (
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Requests a second swing widely on a shared machine. So each benchmark loads
// two servers at once, and compares the requests that each serves per second of
// its own processor time.

// article returns a page of 100 KB, shaped like a real one: so many sections of
// content, and the rest scripts, styles, icons and menus.
func article(sections int) string {
	var html strings.Builder
	html.WriteString(`<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Wheel building</title><style>`)
	for i := range 250 {
		fmt.Fprintf(&html, ".c%d{margin:%dpx auto;color:#%06x;display:flex;gap:.5rem}", i, i%9, i*4099)
	}
	html.WriteString(`</style></head><body><header class="site-header"><nav class="menu"><ul>`)
	for i := range 90 {
		fmt.Fprintf(&html, `<li class="menu-item c%[1]d"><a class="menu-link" href="/section/%[1]d" data-track="nav-%[1]d">`+
			`<svg viewBox="0 0 24 24"><path d="M4 6h16M4 12h16M4 18h%[1]d"/></svg>Section %[1]d</a></li>`, i)
	}
	html.WriteString(`</ul></nav></header><main><article><h1>Wheel building</h1><p>Edition EDITION.</p>`)
	for i := range sections {
		fmt.Fprintf(&html, `<h2 id="step-%[1]d">Step %[1]d</h2>`, i)
		for j := range 3 {
			fmt.Fprintf(&html, `<p class="c%d">Turn each nipple a quarter of a turn, working round from the valve, and <em>check the tension</em> as you go. `+
				`A wheel that is true but unevenly tensioned will not stay true; see <a href="/notes/%d-%d">the note on spoke %[3]d</a>.</p>`, j, i, j)
		}
		html.WriteString(`<ul><li>Pluck the spoke.</li><li>Compare its note with the next one's.</li></ul>`)
	}
	html.WriteString(`</article></main><footer class="site-footer"><p>All rights reserved.</p></footer><script>window.state=[`)
	for i := 0; html.Len() < 100_000; i++ {
		fmt.Fprintf(&html, `{"id":%d,"slug":"part-%[1]d","stock":true,"tags":["rim","hub","spoke"]},`, i)
	}
	html.WriteString(`]</script></body></html>`)
	return html.String()
}

// startLoadOrigin serves the article with an ETag at /tagged, without one at
// /untagged, and in a new edition each time at /changing. Its Markdown is 22 KB.
// That of /brief is 6 KB, the share that pages on the web have on average, and that of
// /repetitive and /varied 66 KB.
func startLoadOrigin(b *testing.B) *origin {
	html, brief := article(30), article(7)
	long := article(86)
	prose := varied(long)
	before, after, _ := strings.Cut(html, "EDITION")
	var edition atomic.Int64
	send := func(w http.ResponseWriter, parts ...string) {
		length := 0
		for _, part := range parts {
			length += len(part)
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(length))
		for _, part := range parts {
			_, _ = io.WriteString(w, part)
		}
	}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			send(w, page("Home", `Read about <a href="/tagged">wheel building</a>.`))
		case "/tagged", "/brief", "/repetitive", "/varied":
			w.Header().Set("Etag", `"1"`)
			switch {
			case r.Header.Get("If-None-Match") == `"1"`:
				w.WriteHeader(http.StatusNotModified)
			case r.URL.Path == "/brief":
				send(w, brief)
			case r.URL.Path == "/repetitive":
				send(w, long)
			case r.URL.Path == "/varied":
				send(w, prose)
			default:
				send(w, html)
			}
		case "/untagged":
			send(w, html)
		case "/changing":
			send(w, before, strconv.FormatInt(edition.Add(1), 10), after)
		default:
			http.NotFound(w, r)
		}
	}))
	b.Cleanup(listener.Close)
	return &origin{address: listener.Listener.Addr().String()}
}

// load is one kind of request to one server.
type load struct {
	visitor
	method, path, body string
	headers            []string
	wantType           string
	// usage returns the server's processor seconds and allocations so far.
	usage func() (seconds, allocations float64)
	// spread gives the requests a thousand addresses, as a trusted proxy would report it.
	spread bool
}

func (s *server) load(path, accept, wantType string) load {
	return load{visitor: s.visitor, method: http.MethodGet, path: path, headers: []string{accept}, wantType: wantType, usage: func() (float64, float64) {
		metrics := s.admin.get("/metrics").body
		return gauge(metrics, "process_cpu_seconds_total"), gauge(metrics, "go_memstats_mallocs_total")
	}}
}

func gauge(metrics, name string) float64 {
	_, rest, _ := strings.Cut(metrics, "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

const loadClients, loadRequestsEach = 8, 25

var loadAddresses atomic.Uint32

func (l load) run(b *testing.B, clients *sync.WaitGroup) {
	for range loadClients {
		clients.Go(func() {
			for range loadRequestsEach {
				headers := l.headers
				if l.spread {
					n := loadAddresses.Add(1)
					headers = append([]string{fmt.Sprintf("X-Forwarded-For: 198.18.%d.%d", n>>8&3, n&255)}, headers...)
				}
				res, err := l.open(b.Context(), l.method, l.path, l.body, headers...)
				if err != nil {
					b.Error(err)
					return
				}
				_, err = io.Copy(io.Discard, res.Body)
				res.Body.Close()
				if err != nil || res.StatusCode >= http.StatusBadRequest || !strings.HasPrefix(res.Header.Get("Content-Type"), l.wantType) {
					b.Errorf("%s: %d %s, %v", l.path, res.StatusCode, res.Header.Get("Content-Type"), err)
					return
				}
			}
		})
	}
}

// compare reports subject's rate as a percentage of baseline's.
func compare(b *testing.B, subject, baseline load) (addedAllocations float64) {
	round := func() {
		var clients sync.WaitGroup
		subject.run(b, &clients)
		baseline.run(b, &clients)
		clients.Wait()
	}
	round() // opens connections and warms caches
	subjectSeconds, subjectAllocations := subject.usage()
	baselineSeconds, baselineAllocations := baseline.usage()
	for b.Loop() {
		round()
	}
	since := func(l load, seconds, allocations float64) (rate, allocationsEach float64) {
		requests := float64(b.N * loadClients * loadRequestsEach)
		nowSeconds, nowAllocations := l.usage()
		return requests / (nowSeconds - seconds), (nowAllocations - allocations) / requests
	}
	subjectRate, subjectAllocations := since(subject, subjectSeconds, subjectAllocations)
	baselineRate, baselineAllocations := since(baseline, baselineSeconds, baselineAllocations)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(subjectRate, "req/cpu-s")
	b.ReportMetric(100*subjectRate/baselineRate, "%-of-baseline")
	return subjectAllocations - baselineAllocations
}

// varied gives each paragraph words of its own, with the frequencies of a language's.
// The article's one paragraph, repeated, is much quicker to compress than real prose.
func varied(html string) string {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary, rank := make([]string, 5000), rand.NewZipf(random, 1.1, 2, 4999)
	for i := range vocabulary {
		for range 2 + bits.Len(uint(i))/2 {
			vocabulary[i] += string("eeettaaooiinnsshrrdlcumwfgypb"[random.IntN(29)])
		}
	}
	return regexp.MustCompile(`Turn each[^<]*|as you go[^<]*`).ReplaceAllStringFunc(html, func(old string) (text string) {
		for len(text) < len(old) {
			text += vocabulary[rank.Uint64()] + " "
		}
		return text[:len(old)-1] + " "
	})
}

// BenchmarkLoadUnderEncode has encode on both sides, and a page that is mostly content.
func BenchmarkLoadUnderEncode(b *testing.B) {
	behind := startLoadOrigin(b)
	plain, control := startSite(b, behind, "encode\nreverse_proxy $ORIGIN"), startSite(b, behind, "encode\nreverse_proxy $ORIGIN")
	ours := startSite(b, behind, "encode\n"+proxied(""))
	ours.awaitCrawl(b)
	for _, path := range []string{"/varied", "/repetitive"} {
		b.Logf("%s: %d bytes of HTML, %d of Markdown", path, len(plain.get(path).body), len(ours.get(path, asMarkdown).body))
		for _, coding := range []string{"gzip", "zstd"} {
			html, markdown := plain.load(path, asBrowser, "text/html"), ours.load(path, asMarkdown, "text/markdown")
			for _, l := range []*load{&html, &markdown} {
				l.headers = append(l.headers, "Accept-Encoding: "+coding)
				if got := l.get(l.path, l.headers...).Header.Get("Content-Encoding"); got != coding {
					b.Fatalf("%s came in the coding %q", l.wantType, got)
				}
			}
			b.Run(path[1:]+"/"+coding, func(b *testing.B) { compare(b, markdown, html) })
			b.Run(path[1:]+"/"+coding+"Ceiling", func(b *testing.B) { compare(b, control.load(path, `If-None-Match: "1"`, ""), html) })
		}
	}
}

// BenchmarkLoad's baseline is the same Caddy without the directive, passing the page as HTML.
func BenchmarkLoad(b *testing.B) {
	behind := startLoadOrigin(b)
	// A converter that lost most of the page would look fast.
	startSite(b, behind, proxied("crawl off")).get("/tagged", asMarkdown).has("[the note on spoke 2](", "/notes/29-2)", "/notes/15-1)")
	for _, c := range []struct {
		name, options string
		// plain leaves the directive out of the subject too.
		plain   bool
		subject func(*server) load
	}{
		{name: "HTML", subject: func(s *server) load { return s.load("/tagged", asBrowser, "text/html") }},
		{name: "HTMLWithWebMCP", options: "webmcp", subject: func(s *server) load { return s.load("/tagged", asBrowser, "text/html") }},
		{name: "WarmMarkdownWithETag", subject: func(s *server) load { return s.load("/tagged", asMarkdown, "text/markdown") }},
		{name: "WarmBriefMarkdownWithETag", subject: func(s *server) load { return s.load("/brief", asMarkdown, "text/markdown") }},
		{name: "WarmMarkdownWithoutETag", subject: func(s *server) load { return s.load("/untagged", asMarkdown, "text/markdown") }},
		{name: "ColdMarkdown", subject: func(s *server) load { return s.load("/changing", asMarkdown, "text/markdown") }},
		{name: "Manifest", subject: func(s *server) load { return s.load("/.well-known/ai-catalog.json", "Accept: */*", "application/") }},
		{name: "MCPSearch", subject: func(s *server) load {
			l := s.load("/_agent/mcp", "Accept: application/json, text/event-stream", "application/json")
			l.method, l.spread, l.headers = http.MethodPost, true, append(l.headers, "Content-Type: application/json")
			l.body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"query":"spoke tension"}}}`
			return l
		}},
		// These two check the method: what it gives for no difference, and the most that asking the origin allows.
		{name: "Control", plain: true, subject: func(s *server) load { return s.load("/tagged", asBrowser, "text/html") }},
		{name: "Relayed304", plain: true, subject: func(s *server) load { return s.load("/tagged", `If-None-Match: "1"`, "") }},
	} {
		b.Run(c.name, func(b *testing.B) {
			plain := startCaddy(b, setup{origin: behind, global: trustLoopback, caddyfile: siteBlock("reverse_proxy $ORIGIN")})
			var ours *server
			if c.plain {
				ours = startCaddy(b, plain.setup)
			} else {
				ours = startCaddy(b, setup{origin: behind, global: trustLoopback, caddyfile: siteBlock(proxied(c.options))})
				ours.awaitCrawl(b)
			}
			added := compare(b, c.subject(ours), plain.load("/tagged", asBrowser, "text/html"))
			if strings.HasPrefix(c.name, "HTML") {
				b.ReportMetric(added, "added-allocs/req")
			}
		})
	}
}
