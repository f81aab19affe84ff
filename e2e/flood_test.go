package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkFlood has 64 agents ask at once for pages of the largest size that is
// converted, each different, while a browser keeps asking for a small one.
func BenchmarkFlood(b *testing.B) {
	const promisedMemory = 1.5e9 // in docs/performance.md, for two conversions at once
	const agents, size = 64, 8<<20 - 1<<10
	for name, unit := range map[string]string{
		"Prose":  `<p>Turn each nipple a quarter of a turn, and <em>check the tension</em> as you go; see <a href="/notes">the notes</a>.</p>`,
		"Markup": `<p><b>a</b>`,
	} {
		b.Run(name, func(b *testing.B) {
			filler := strings.Repeat(unit, size/len(unit))
			listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "text/html; charset=utf-8")
				_, _ = io.WriteString(w, "<h1>Page "+r.URL.RawQuery+"</h1>")
				if r.URL.Path == "/large" {
					_, _ = io.WriteString(w, filler)
				}
			}))
			defer listener.Close()
			b.Setenv("GOMAXPROCS", "2")
			s := startSite(b, &origin{address: listener.Listener.Addr().String()}, proxied("crawl off"))

			var flooding atomic.Bool
			var waits []time.Duration
			var peak float64
			var watchers sync.WaitGroup
			flooding.Store(true)
			watchers.Go(func() {
				for ; flooding.Load(); time.Sleep(20 * time.Millisecond) {
					start := time.Now()
					if got, err := s.try(http.MethodGet, "/", "", asBrowser); err != nil || got.StatusCode != http.StatusOK {
						b.Errorf("the browser got %v, %v", got, err)
					}
					waits = append(waits, time.Since(start))
					if metrics, err := s.admin.try(http.MethodGet, "/metrics", ""); err == nil {
						peak = max(peak, gauge(metrics.body, "process_resident_memory_bytes"))
					}
				}
			})
			var pages atomic.Int64
			for b.Loop() {
				var clients sync.WaitGroup
				for range agents {
					clients.Go(func() {
						res, err := s.open(b.Context(), http.MethodGet, fmt.Sprint("/large?", pages.Add(1)), "", asMarkdown)
						if err != nil {
							b.Error(err)
							return
						}
						defer res.Body.Close()
						if _, err := io.Copy(io.Discard, res.Body); err != nil || res.StatusCode != http.StatusOK {
							b.Errorf("an agent got %d, %v", res.StatusCode, err)
						}
					})
				}
				clients.Wait()
			}
			flooding.Store(false)
			watchers.Wait()
			if peak > promisedMemory {
				b.Errorf("the peak was %.0f MB", peak/1e6)
			}
			slices.Sort(waits)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peak/1e6, "peak-MB")
			b.ReportMetric(100*s.metric("requests_total", `outcome="markdown"`)/float64(pages.Load()), "%-converted")
			b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "browser-median-ms")
			b.ReportMetric(waits[len(waits)-1].Seconds()*1000, "browser-worst-ms")
		})
	}
}
