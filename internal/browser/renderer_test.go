package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func mustParse(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil {
		panic(err)
	}
	return u
}

func reasonOf(err error) Reason {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Reason
	} else if err != nil {
		return Reason(err.Error())
	}
	return ""
}

// A fake is a Renderer whose browser takes a second for each page, and returns its shell.
type fake struct {
	*Renderer
	renderings, running, most atomic.Int32
}

func newFake() *fake {
	f := &fake{}
	f.Renderer, _ = newBrowser(source{}).Renderer(Options{})
	f.render = func(page Page, _ http.RoundTripper) outcome {
		f.renderings.Add(1)
		for now := f.running.Add(1); now > f.most.Load(); {
			f.most.Store(now)
		}
		defer f.running.Add(-1)
		time.Sleep(time.Second)
		if reason, ok := strings.CutPrefix(page.URL.Path, "/fail/"); ok {
			return outcome{err: &Error{Reason: Reason(reason)}}
		}
		return outcome{result: &Result{HTML: page.Shell, URL: page.URL}}
	}
	return f
}

func (f *fake) get(ctx context.Context, path, shell string, known bool) (*Result, error) {
	return f.Render(ctx, Page{URL: mustParse("http://localhost" + path), Shell: []byte(shell), Known: known}, nil)
}

func TestOneRenderingIsSharedAndBrieflyKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake()
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := f.get(impatient, "/", "a", true); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the first caller got %v", err)
		}
		var wg sync.WaitGroup
		for range 200 {
			wg.Go(func() {
				if _, err := f.get(t.Context(), "/", "a", true); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		for i, wait := range []time.Duration{resultLifetime / 2, resultLifetime} {
			time.Sleep(wait)
			if _, err := f.get(t.Context(), "/", "a", true); err != nil || int(f.renderings.Load()) != i+1 {
				t.Errorf("after %s: %d renderings, %v", wait, f.renderings.Load(), err)
			}
		}
	})
}

func TestAShellIsRenderedOnlyForThoseWhoHaveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake()
		var wg sync.WaitGroup
		for _, shell := range []string{"first client's", "second client's", "third client's"} {
			wg.Go(func() {
				if result, err := f.get(t.Context(), "/", shell, true); err != nil || string(result.HTML) != shell {
					t.Errorf("%s gave %+v, %v", shell, result, err)
				}
			})
		}
		wg.Wait()
		if f.most.Load() != 1 {
			t.Errorf("one address took %d tabs", f.most.Load())
		}
	})
}

func TestNoncesDoNotTellShellsApart(t *testing.T) {
	shell := digest([]byte(`<script nonce="YQ==">a</script>`))
	if shell != digest([]byte(`<script nonce="Yg==">a</script>`)) || shell == digest([]byte(`<script nonce="YQ==">b</script>`)) {
		t.Error("the digest follows the nonce, or not the script")
	}
}

func TestAnOldRemoteBrowserIsRefused(t *testing.T) {
	for name, want := range map[string]bool{"Chrome/156.0.1.2": true, "HeadlessChrome/1000.0": true, "Chrome/99.0.1.2": false, "": false} {
		if err := checkRemote(name); (err == nil) != want {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestOnlyAPagesOwnFailureIsKept(t *testing.T) {
	for reason, want := range map[Reason]int32{Timeout: 1, Unavailable: 2} {
		synctest.Test(t, func(t *testing.T) {
			f := newFake()
			for range 2 {
				if _, err := f.get(t.Context(), "/fail/"+string(reason), "", true); reasonOf(err) != reason {
					t.Error(err)
				}
			}
			if f.renderings.Load() != want {
				t.Errorf("%s: %d renderings", reason, f.renderings.Load())
			}
		})
	}
}

func TestMadeUpAddressesGetASmallShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const seconds = 600
		f := newFake()
		var wg sync.WaitGroup
		for i := range seconds {
			for j := range 20 {
				wg.Go(func() { _, _ = f.get(t.Context(), fmt.Sprint("/made-up/", i, "/", j), "", false) })
			}
			began := time.Now()
			if _, err := f.get(t.Context(), fmt.Sprint("/real/", i), "", true); err != nil || time.Since(began) > time.Second {
				t.Fatalf("a known page took %s: %v", time.Since(began), err)
			}
		}
		wg.Wait()
		most := unknownBurst.Seconds() + unknownShare*seconds + 2
		if n := float64(f.renderings.Load() - seconds); n > most || n < most/2 {
			t.Errorf("made-up addresses took %v seconds, of %v", n, most)
		}
	})
}

func TestAKnownPageLeavesTheQueueOfUnknownOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake()
		var wg sync.WaitGroup
		for _, path := range []string{"/a", "/b", "/c", "/real"} {
			wg.Go(func() { _, _ = f.get(t.Context(), path, "", false) })
			synctest.Wait()
		}
		began := time.Now()
		if _, err := f.get(t.Context(), "/real", "", true); err != nil || time.Since(began) > time.Second {
			t.Errorf("took %s: %v", time.Since(began), err)
		}
		wg.Wait()
	})
}

func TestTabsAndTheirQueueAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake()
		var busy atomic.Int32
		var wg sync.WaitGroup
		for i := range 200 {
			wg.Go(func() {
				if _, err := f.get(t.Context(), fmt.Sprint("/", i), "", true); reasonOf(err) == Busy {
					busy.Add(1)
				}
			})
			synctest.Wait()
		}
		if n := busy.Load(); n != 200-maxTabs-maxWaiting || f.running.Load() != maxTabs {
			t.Errorf("%d refused at once, %d running", n, f.running.Load())
		}
		wg.Wait()
	})
}

func TestUnknownPagesPushNoKnownOneOutOfTheCache(t *testing.T) {
	c := newCache()
	large := outcome{result: &Result{HTML: make([]byte, 1<<20), URL: &url.URL{}}}
	c.put(key{url: "known"}, large, true)
	for i := range 100 {
		c.put(key{url: fmt.Sprint(i)}, large, false)
	}
	if _, ok := c.get(key{url: "known"}); !ok || c.unknown.entries.Len() != unknownBytes>>20-1 {
		t.Errorf("known page kept: %t, with %d unknown ones", ok, c.unknown.entries.Len())
	}
}

func TestOpen(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	all := programs
	programs = all[:1]
	defer func() { programs = all }()
	for target, want := range map[string]string{
		"": "apt install chromium", "/no/such/browser": "apt install chromium", "chromium:9222": "http://chromium:9222",
		"ftp://localhost": "starts with http", "ws://?token=secret": "has a host",
	} {
		if _, err := Open(target); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("Open(%q): %v", target, err)
		}
	}

	first, err := Open(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	second, _ := Open(os.Args[0])
	first.Close()
	if first != second || second.life.Err() != nil || second.running != nil {
		t.Error("a reload does not keep the browser, or Open started it")
	}
	second.Close()
	r, _ := second.Renderer(Options{})
	if _, err := r.Render(t.Context(), Page{URL: mustParse("http://localhost/")}, nil); err == nil || len(opened.browsers) > 0 {
		t.Error("the browser outlives its last user")
	}
}

func TestSandboxIsKeptUnlessRoot(t *testing.T) {
	if slices.Contains(flags(1000), "no-sandbox") || !slices.Contains(flags(0), "no-sandbox") {
		t.Error(flags(1000), flags(0))
	}
}

func BenchmarkWarmPage(b *testing.B) {
	f := newFake()
	page := Page{URL: mustParse("http://localhost/plants/fern"), Shell: make([]byte, 1<<10), Known: true}
	_, _ = f.Render(b.Context(), page, nil)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := f.Render(b.Context(), page, nil); err != nil {
			b.Fatal(err)
		}
	}
}
