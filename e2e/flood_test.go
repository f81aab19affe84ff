package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	floodProse = `<p>Turn each nipple a quarter of a turn, and <em>check the tension</em> as you go; see <a href="/notes">the notes</a>.</p>`
	floodRow   = `<tr><td>10482</td><td>Double-butted spoke, 292 mm</td><td>0.85</td><td>In stock</td></tr>`
)

var floodText = "<p>" + strings.Repeat("Pluck the spoke and compare its note with the next. ", 40) + "</p>"

func fill(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

// floodPages are by their paths. Each query gives another edition.
var floodPages = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"/small":   fill(floodProse, 2000),
		"/medium":  fill(floodProse, 1e6),
		"/table":   "<table>" + fill(floodRow, 4e6),
		"/text":    fill(floodText, 7e6),
		"/largest": fill(floodProse, 8<<20-1<<10),
		// The most memory for each byte, at a size that is just admitted under floodLimit.
		"/tags": fill("a<br>", 0.84e6),
	}
})

const (
	floodLimit = "256MiB"
	// floodCap is a hard limit on the process's data, in KiB. Past it, the runtime dies.
	floodCap = 384 << 10
	// promisedResident is the figure in docs/performance.md.
	promisedResident = 310e6
)

// flood is a Caddy with little memory and two sites, one of which is flooded.
type flood struct {
	*server
	quiet    visitor
	editions atomic.Int64
}

func startFlood(t testing.TB, directives string) *flood {
	t.Helper()
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, "<h1>Edition "+r.URL.RawQuery+"</h1>")
		_, _ = io.WriteString(w, floodPages()[r.URL.Path])
	}))
	t.Cleanup(listener.Close)
	f := &flood{server: prepareCaddy(t, setup{
		origin:    &origin{address: listener.Listener.Addr().String()},
		caddyfile: siteBlock(directives) + "http://localhost:$PORT {\n" + directives + "\n}\n",
	})}
	f.quiet = f.at("http://localhost:" + f.port)
	cmd := f.command("run", "--config", f.configFile(), "--adapter", "caddyfile")
	cmd.Env = append(cmd.Env, "GOMEMLIMIT="+floodLimit, "GOMAXPROCS=2")
	if _, measuring := t.(*testing.B); measuring { // the race detector, for one, needs far more
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, floodCap), "sh"}, cmd.Args...)
	}
	f.process = startProcess(t, cmd, func(log string) bool { return strings.Contains(log, "serving initial configuration") })
	return f
}

// ask has an agent ask for a new edition of a page, and reads only the header.
func (f *flood) ask(ctx context.Context, site visitor, path string) (res *http.Response, converted bool, err error) {
	res, err = site.open(ctx, http.MethodGet, fmt.Sprint(path, "?", f.editions.Add(1)), "", asMarkdown)
	if err == nil && res.StatusCode != http.StatusOK {
		res.Body.Close()
		err = fmt.Errorf("%s: status %d", path, res.StatusCode)
	}
	return res, err == nil && strings.HasPrefix(res.Header.Get("Content-Type"), "text/markdown"), err
}

// read is ask, to the end of the body.
func (f *flood) read(ctx context.Context, site visitor, path string) (converted bool, err error) {
	res, converted, err := f.ask(ctx, site, path)
	if err == nil {
		defer res.Body.Close()
		_, err = io.Copy(io.Discard, res.Body)
	}
	return converted, err
}

// stall has clients ask one after another, and stop reading until the test ends.
func (f *flood) stall(t testing.TB, clients int) (converted int) {
	t.Helper()
	for range clients {
		res, isMarkdown, err := f.ask(t.Context(), f.visitor, "/text") // closed when the test ends
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { res.Body.Close() })
		if isMarkdown {
			converted++
		}
	}
	return converted
}

// peakResident returns the kernel's high-water mark, in bytes.
func (f *flood) peakResident(b *testing.B) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.cmd.Process.Pid))
	_, rest, found := strings.Cut(string(status), "VmHWM:")
	if !found {
		b.Fatalf("Caddy has died, or this is not Linux: %v", err)
	}
	kibibytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return kibibytes * 1024
}

func TestStalledReadersStarveNobody(t *testing.T) {
	const clients = 10
	f := startFlood(t, proxied("crawl off"))
	if converted := f.stall(t, clients); converted == 0 || converted == clients {
		t.Errorf("%d of %d stalled readers got Markdown", converted, clients)
	}
	for _, site := range []visitor{f.quiet, f.visitor} {
		for _, path := range []string{"/small", "/medium"} {
			if converted, err := f.read(t.Context(), site, path); !converted || err != nil {
				t.Errorf("%s%s was not converted: %v", site.base, path, err)
			}
		}
	}
}

func TestPageThatWouldNotFitInMemoryGoesOutAsHTML(t *testing.T) {
	f := startFlood(t, proxied("crawl off"))
	if got := f.get("/largest", asMarkdown).want(http.StatusOK, "text/html"); !strings.HasSuffix(got.body, floodPages()["/largest"]) {
		t.Errorf("only %d bytes arrived", len(got.body))
	}
	f.awaitMetric(t, 1, "requests_total", `reason="too_large"`)
}

// floodCase is what one site is sent. Each agent asks twice, for one of the paths.
type floodCase struct {
	stalled, agents int
	paths           []string
}

type floodResult struct {
	peak, converted float64
	// waits are those for a small page of the other site, in order.
	waits []time.Duration
}

func (c floodCase) run(b *testing.B, f *flood, converts bool) (result floodResult) {
	flooding, stop := context.WithCancel(b.Context())
	var bystander, agents sync.WaitGroup
	defer bystander.Wait()
	defer stop()
	bystander.Go(func() {
		for ; flooding.Err() == nil || result.waits == nil; time.Sleep(20 * time.Millisecond) {
			start := time.Now()
			if converted, err := f.read(context.Background(), f.quiet, "/small"); err != nil || converted != converts {
				b.Errorf("the other site's page: converted %t, %v", converted, err)
			}
			result.waits = append(result.waits, time.Since(start))
		}
	})
	var converted atomic.Int64
	converted.Add(int64(f.stall(b, c.stalled)))
	for i := range c.agents {
		agents.Go(func() {
			for range 2 {
				if isMarkdown, err := f.read(b.Context(), f.visitor, c.paths[i%len(c.paths)]); err != nil {
					b.Error(err)
				} else if isMarkdown {
					converted.Add(1)
				}
			}
		})
	}
	agents.Wait()
	stop()
	bystander.Wait()
	slices.Sort(result.waits)
	result.peak, result.converted = f.peakResident(b), float64(converted.Load())/float64(c.stalled+2*c.agents)
	return result
}

// BenchmarkFlood sends the same flood to Caddy with the directive and without. Run it with -benchtime 1x.
func BenchmarkFlood(b *testing.B) {
	for _, c := range []struct {
		name string
		floodCase
	}{
		{"Table", floodCase{agents: 16, paths: []string{"/table"}}},
		{"Stalled", floodCase{stalled: 60}},
		{"Medium", floodCase{agents: 64, paths: []string{"/medium"}}},
		{"Tags", floodCase{agents: 16, paths: []string{"/tags"}}},
		{"Everything", floodCase{stalled: 20, agents: 64, paths: []string{"/table", "/tags", "/medium", "/text", "/largest"}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			plain := c.run(b, startFlood(b, "reverse_proxy $ORIGIN"), false)
			ours := c.run(b, startFlood(b, proxied("crawl off")), true)
			if ours.peak > promisedResident {
				b.Errorf("the peak was %.0f MB", ours.peak/1e6)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*ours.converted, "%-converted")
			for prefix, result := range map[string]floodResult{"": ours, "plain-": plain} {
				b.ReportMetric(result.peak/1e6, prefix+"peak-MB")
				b.ReportMetric(result.waits[len(result.waits)/2].Seconds()*1000, prefix+"median-ms")
				b.ReportMetric(result.waits[len(result.waits)-1].Seconds()*1000, prefix+"worst-ms")
			}
		})
	}
}
