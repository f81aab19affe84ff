package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.org/agentready/internal/background"
)

// sharedOrigin gives every host the same five pages.
type sharedOrigin struct {
	origin
	requests atomic.Int64
}

// startSharedOrigin starts one that calls before ahead of each answer.
func startSharedOrigin(t testing.TB, before func(*http.Request)) *sharedOrigin {
	o := new(sharedOrigin)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.requests.Add(1)
		before(r)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, page("Home", `See <a href="/rims">rims</a>, <a href="/hubs">hubs</a>, <a href="/spokes">spokes</a> and <a href="/tyres">tyres</a>.`))
		case "/rims", "/hubs", "/spokes", "/tyres":
			_, _ = io.WriteString(w, page(r.URL.Path[1:], strings.Repeat("How to choose and look after "+r.URL.Path[1:]+" at "+r.Host+". ", 30)))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	o.address = listener.Listener.Addr().String()
	return o
}

// manySites returns so many site blocks, each with a proxy of its own.
func manySites(count int, directive string) string {
	var blocks strings.Builder
	for i := range count {
		fmt.Fprintf(&blocks, "http://site%d.localhost:$PORT {\n%s\nreverse_proxy $ORIGIN\n}\n", i, directive)
	}
	return blocks.String()
}

func (s *server) site(number int) visitor {
	return s.at(fmt.Sprintf("http://site%d.localhost:%s", number, s.port))
}

// awaitLoggedCrawls goes by the log, since asking for each site's state would add to what is measured.
func (s *server) awaitLoggedCrawls(t testing.TB, count int) {
	t.Helper()
	within(t, 10*patience, "the crawls", func() bool { return strings.Count(s.log.String(), "crawl finished") >= count })
}

func (s *server) gauge(name string) float64 { return gauge(s.admin.get("/metrics").body, name) }

func TestIdleSitesHoldNothing(t *testing.T) {
	t.Parallel()
	const sites = 40
	behind := startSharedOrigin(t, func(*http.Request) {})
	plain := startCaddy(t, setup{origin: &behind.origin, caddyfile: manySites(sites, "")})
	s := startCaddy(t, setup{origin: &behind.origin, caddyfile: manySites(sites, "agent_ready")})
	awaitIdle := func() {
		t.Helper()
		for _, name := range []string{"go_goroutines", "process_open_fds"} {
			eventually(t, name+" to fall to plain Caddy's", func() bool { return s.gauge(name) <= plain.gauge(name)+sites/4 })
		}
	}
	s.awaitLoggedCrawls(t, sites)
	awaitIdle()
	s.reload(t, s.caddyfile)
	s.awaitLoggedCrawls(t, 2*sites)
	awaitIdle()
	s.site(7).get("/_agent/search?q=spokes").want(http.StatusOK, "application/json").has("look after spokes at site7.localhost")
}

func TestAwaitedSiteGoesBeforeThoseThatHang(t *testing.T) {
	t.Parallel()
	const sites = 60
	var mu sync.Mutex
	hanging, most := map[string]bool{}, 0
	behind := startSharedOrigin(t, func(r *http.Request) {
		if !strings.HasPrefix(r.Host, "site30.") {
			mu.Lock()
			hanging[r.Host] = true
			most = max(most, len(hanging))
			mu.Unlock()
			<-r.Context().Done()
			mu.Lock()
			delete(hanging, r.Host)
			mu.Unlock()
		}
	})
	s := startCaddy(t, setup{origin: &behind.origin, caddyfile: manySites(sites, "agent_ready")})
	s.site(30).get("/llms.txt").want(http.StatusOK, "text/plain")
	s.awaitLoggedCrawls(t, 1)
	mu.Lock()
	defer mu.Unlock()
	// The origin may learn late that a request has been given up.
	if most > 2*background.MaxWithSlow {
		t.Errorf("%d sites were asking the origin at once", most)
	}
}

// peakMB is the most memory that has been resident, which only Linux tells.
func (s *server) peakMB(b *testing.B) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	if err != nil {
		b.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kibibytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return kibibytes * 1024 / 1e6
}

// awaitQuiet waits until the origin has had no request for the given time.
func (o *sharedOrigin) awaitQuiet(d time.Duration) {
	for last := int64(-1); last != o.requests.Load(); time.Sleep(d) {
		last = o.requests.Load()
	}
}

// BenchmarkManySites starts and reloads plain Caddy, and then the same with the directive in each site.
func BenchmarkManySites(b *testing.B) {
	for _, sites := range []int{100, 200, 1000} {
		b.Run(strconv.Itoa(sites), func(b *testing.B) {
			behind := startSharedOrigin(b, func(*http.Request) {})
			for b.Loop() {
				for _, c := range []struct {
					prefix, directive string
					crawls            int
					// idle outlasts the time for which an unused index stays open.
					idle time.Duration
				}{{prefix: "plain-", idle: time.Second}, {directive: "agent_ready", crawls: sites, idle: 11 * time.Second}} {
					report := func(value float64, unit string) { b.ReportMetric(value, c.prefix+unit) }
					began := time.Now()
					s := startCaddy(b, setup{origin: &behind.origin, caddyfile: manySites(sites, c.directive)})
					report(time.Since(began).Seconds(), "serving-s")
					s.awaitLoggedCrawls(b, c.crawls)
					if c.crawls > 0 {
						report(time.Since(began).Seconds(), "crawled-s")
					}
					time.Sleep(c.idle)
					report(s.peakMB(b), "peak-MB")
					metrics := s.admin.get("/metrics").body
					report(gauge(metrics, "process_open_fds"), "descriptors")
					report(gauge(metrics, "go_goroutines"), "goroutines")
					started := gauge(metrics, "process_cpu_seconds_total")
					report(started, "start-cpu-s")

					s.reload(b, s.caddyfile)
					s.awaitLoggedCrawls(b, 2*c.crawls)
					behind.awaitQuiet(2 * time.Second)
					report(s.peakMB(b), "reload-peak-MB")
					report(s.gauge("process_cpu_seconds_total")-started, "reload-cpu-s")
					report(float64(strings.Count(s.log.String(), "i/o timeout")), "dial-timeouts")
					s.stop(os.Interrupt)
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkReloadOnSlowOrigin has a browser ask for one site after another, for 20 s from a reload.
// The 200 sites share an origin whose eight workers take 100 ms for each request.
func BenchmarkReloadOnSlowOrigin(b *testing.B) {
	const sites = 200
	for b.Loop() {
		for _, c := range []struct {
			prefix, directive string
			crawls            int
		}{{prefix: "plain-"}, {directive: "agent_ready", crawls: sites}} {
			var slow atomic.Bool
			workers := make(chan struct{}, 8)
			behind := startSharedOrigin(b, func(*http.Request) {
				if slow.Load() {
					workers <- struct{}{}
					time.Sleep(100 * time.Millisecond)
					<-workers
				}
			})
			s := startCaddy(b, setup{origin: &behind.origin, caddyfile: manySites(sites, c.directive)})
			s.awaitLoggedCrawls(b, c.crawls)
			slow.Store(true)
			s.reload(b, s.caddyfile)
			var worst time.Duration
			for i, reloaded := 0, time.Now(); time.Since(reloaded) < 20*time.Second; i++ {
				asked := time.Now()
				s.site(i*37%sites).get("/rims", asBrowser).want(http.StatusOK, "text/html")
				worst = max(worst, time.Since(asked))
			}
			b.ReportMetric(worst.Seconds(), c.prefix+"browser-worst-s")
			s.stop(os.Interrupt)
		}
	}
	b.ReportMetric(0, "ns/op")
}
