//go:build interop && linux

package crawl

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
)

func cpuTime(work func()) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a wrong first argument
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	work()
	return used() - before
}

// peakMegabytes returns the most resident memory, mapped files included, since it was last called.
func peakMegabytes(b *testing.B) float64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	if _, err := fmt.Sscan(peak, &kilobytes); err != nil {
		b.Fatal(err)
	}
	debug.FreeOSMemory()
	const resetPeak = "5"
	if err := os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0); err != nil {
		b.Fatal(err)
	}
	return kilobytes * 1024 / 1e6
}

// BenchmarkScale crawls sites made of the Python documentation's pages, repeated
// with a title and twenty words of their own, and then searches them.
// Run it with -benchtime 1x.
func BenchmarkScale(b *testing.B) {
	names, questions := pythonPages(b), pythonQuestions(b)
	read := func(n int) []byte {
		html, err := fs.ReadFile(pythonDocs, names[n%len(names)])
		if err != nil {
			b.Error(err)
		}
		return html
	}
	plainConversion := cpuTime(func() {
		for n := range names {
			if _, err := htmltomarkdown.ConvertReader(bytes.NewReader(read(n))); err != nil {
				b.Fatal(err)
			}
		}
	}) / time.Duration(len(names))

	for _, pages := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(pages), func(b *testing.B) {
			for b.Loop() {
				peakMegabytes(b)
				s := newSite(b, b.TempDir())
				var urls []string
				for n := range pages - 1 {
					urls = append(urls, fmt.Sprint("/p/", n))
				}
				s.set("/", page("Home", "Welcome."))
				s.set("/sitemap.xml", urlset(urls...))
				s.set("*", func(w http.ResponseWriter, r *http.Request) {
					n, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/p/"))
					if err != nil {
						http.NotFound(w, r)
						return
					}
					own := []byte("</h1><p>")
					for i := range 20 {
						own = fmt.Appendf(own, "x%x ", (n*20+i)*7919)
					}
					html := bytes.Replace(read(n), []byte("</h1>"), append(own, "</p>"...), 1)
					w.Header().Set("Content-Type", "text/html; charset=utf-8")
					_, _ = w.Write(bytes.Replace(html, []byte("<title>"), fmt.Appendf(nil, "<title>Copy %d: ", n), 1))
				})

				var c running
				indexing := cpuTime(func() { c = s.crawlFlatOut() })
				const rounds = 20
				searching := cpuTime(func() {
					for i := range rounds * len(questions) {
						if results := c.find(questions[i%len(questions)].text); len(results) == 0 || results[0].Snippet == "" {
							b.Fatalf("results %+v", results)
						}
					}
				}) / time.Duration(rounds*len(questions))

				b.ReportMetric(float64(c.Status().Pages), "pages")
				b.ReportMetric(peakMegabytes(b), "peak-MB")
				b.ReportMetric(indexing.Seconds()*1000/float64(pages), "cpu-ms/page")
				b.ReportMetric(searching.Seconds()*1000, "cpu-ms/search")
				b.ReportMetric(float64(searching)/float64(plainConversion), "search/conversion")
			}
		})
	}
}
