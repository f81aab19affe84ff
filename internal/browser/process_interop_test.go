//go:build interop && linux

package browser

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"example.org/agentready/internal/browser/browsertest"
)

// tempDir moves the browser's profile to a folder by which its processes are told from all others.
func tempDir(t testing.TB) string {
	// Chromium's socket needs a shorter path than t.TempDir gives.
	dir, err := os.MkdirTemp("", "render")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	t.Setenv("TMPDIR", dir)
	return dir
}

// processes returns the folders in /proc of the browser whose profile is in dir.
func processes(dir string) (found []string) {
	names, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range names {
		if line, _ := os.ReadFile(name); bytes.Contains(line, []byte("--user-data-dir="+dir)) {
			found = append(found, filepath.Dir(name))
		}
	}
	return found
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never true: " + what)
		}
	}
}

func running(b *Browser) *instance {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.running
}

func wantRendering(t *testing.T, b *Browser) {
	t.Helper()
	result, err := render(t, b, "/", app(`show(prose)`), nil)
	wantText(t, result, err, "Some words")
}

func TestAnEndlessScriptCostsOnlyItsPage(t *testing.T) {
	dir := tempDir(t)
	localAndRemote(t, func(t *testing.T, b *Browser) {
		wantRendering(t, b)
		before := running(b)
		looping, failed := make(chan struct{}), make(chan error)
		go func() {
			_, err := render(t, b, "/", app(`const r = new XMLHttpRequest(); r.open("GET", "/now", false); r.send(); for (;;);`),
				&site{handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { close(looping) })})
			failed <- err
		}()
		select {
		case <-looping:
		case err := <-failed:
			t.Fatal(err)
		}
		wantRendering(t, b)
		if err := <-failed; reasonOf(err) != Timeout {
			t.Error(err)
		}
		eventually(t, "no process spins", func() bool {
			for _, process := range processes(dir) {
				if stat, _ := os.ReadFile(process + "/stat"); bytes.Contains(stat, []byte(") R ")) {
					return false
				}
			}
			return true
		})
		wantRendering(t, b)
		if running(b) != before {
			t.Error("the browser was replaced")
		}
	})
}

func TestAGreedyScriptCostsOnlyItsPage(t *testing.T) {
	b := own(t, "")
	b.pageTimeout = time.Minute
	if _, err := render(t, b, "/", app(`for (const all = []; ; ) all.push(new Array(1e6).fill(0.5))`), nil); reasonOf(err) != Crashed {
		t.Error(err)
	}
	wantRendering(t, b)
}

func TestALostBrowserIsReplaced(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "hung": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			dir := tempDir(t)
			b := own(t, "")
			s := &site{handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				_ = chromedp.FromContext(running(b).ctx).Browser.Process().Signal(signal)
			})}
			if _, err := render(t, b, "/", app(`fetch("/now")`), s); reasonOf(err) != Unavailable {
				t.Error(err)
			}
			eventually(t, "the old browser is gone", func() bool { return len(processes(dir)) == 0 })
			wantRendering(t, b)
		})
	}
}

func TestARemoteBrowserIsLeftRunningAndDialledAgain(t *testing.T) {
	var b *Browser
	outer := t
	t.Run("while it runs", func(t *testing.T) {
		b = own(outer, browsertest.Remote(t))
		wantRendering(t, b)
		running(b).stop()
		wantRendering(t, b)
	})
	if _, err := render(t, b, "/", app(`show(prose)`), nil); reasonOf(err) != Unavailable {
		t.Error(err)
	}
}

func TestAnIdleBrowserExits(t *testing.T) {
	dir := tempDir(t)
	t.Setenv("SITE_SECRET", "1")
	b := own(t, "")
	b.idleTimeout = 100 * time.Millisecond
	for range 2 {
		result, err := render(t, b, "/", app(`await fetch("/now"); show(prose)`), &site{handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			pid := chromedp.FromContext(running(b).ctx).Browser.Process().Pid
			if env, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); err != nil || bytes.Contains(env, []byte("SITE_SECRET")) {
				t.Errorf("the browser has our environment: %v", err)
			}
			if len(processes(dir)) == 0 {
				t.Error("its processes are not found")
			}
		})})
		wantText(t, result, err, "Some words")
		eventually(t, "the browser is gone", func() bool { return running(b) == nil && len(processes(dir)) == 0 })
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
}

func TestNoBrowserOutlivesAKill(t *testing.T) {
	if os.Getenv("AGENTREADY_TEST_VICTIM") != "" {
		_, _ = render(t, own(t, ""), "/", app(`const r = new XMLHttpRequest(); r.open("GET", "/now", false); r.send(); for (;;);`),
			&site{handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fmt.Println("rendering") })})
		return
	}
	dir := tempDir(t)
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "AGENTREADY_TEST_VICTIM=1")
	output, _ := victim.StdoutPipe()
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "rendering\n" || len(processes(dir)) == 0 {
		t.Errorf("no browser runs: %q", line)
	}
	_ = victim.Process.Kill()
	_ = victim.Wait()
	eventually(t, "the browser is gone", func() bool { return len(processes(dir)) == 0 })
}

// pages returns a function that renders a page of the React app at a new address each time.
func pages(b *testing.B, browser *Browser) func() {
	shell, s := built(b, "react-app")
	n := 0
	return func() {
		n++
		if _, err := render(b, browser, fmt.Sprint("/plants/fern?", n), shell, s); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkColdPage(b *testing.B) {
	browser := own(b, "")
	next := pages(b, browser)
	next()
	b.Run("running browser", func(b *testing.B) {
		for b.Loop() {
			next()
		}
	})
	b.Run("with its start", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			browser.stopIfIdle()
			b.StartTimer()
			next()
		}
	})
}

// Run it with -benchtime 1000x. The figures are proportional set sizes, between pages.
func BenchmarkBrowserMemory(b *testing.B) {
	dir := tempDir(b)
	next := pages(b, own(b, ""))
	megabytes := func() (total float64) {
		// The last page's process is still exiting.
		time.Sleep(2 * time.Second)
		for _, process := range processes(dir) {
			rollup, _ := os.ReadFile(process + "/smaps_rollup")
			if _, rest, ok := strings.Cut(string(rollup), "\nPss:"); ok {
				kilobytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
				total += kilobytes / 1024
			}
		}
		return total
	}
	for range 5 {
		next()
	}
	first, goroutines := megabytes(), runtime.NumGoroutine()
	for b.Loop() {
		next()
	}
	last := megabytes()
	b.ReportMetric(last, "MiB")
	b.ReportMetric(last/first, "last/first")
	b.ReportMetric(float64(runtime.NumGoroutine()-goroutines), "more-goroutines")
}
