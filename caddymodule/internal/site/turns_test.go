package site

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.org/agentready/caddymodule/internal/usage"
	"example.org/agentready/internal/background"
	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/front"
	"example.org/agentready/internal/search"
	"example.org/agentready/negotiate"
)

// sharedOrigin gives every host two pages, and takes a while over each request.
type sharedOrigin struct {
	mu        sync.Mutex
	now, most int
}

func (o *sharedOrigin) count(change int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.now += change
	o.most = max(o.most, o.now)
}

func (o *sharedOrigin) RoundTrip(r *http.Request) (*http.Response, error) {
	o.count(1)
	defer o.count(-1)
	time.Sleep(100 * time.Millisecond)
	w := httptest.NewRecorder()
	if path := r.URL.Path; path == "/" || path == "/rims" {
		fmt.Fprintf(w, `<!doctype html><title>Page %s</title><p>Read about <a href="/rims">rims</a> at %[1]s.`, path)
	} else {
		http.NotFound(w, r)
	}
	return w.Result(), nil
}

func TestSitesTakeTurnsAtOneOrigin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		behind, queue, logger := new(sharedOrigin), new(background.Queue), slog.New(slog.DiscardHandler)
		sites := make([]*Site, 60)
		for i := range sites {
			store, err := search.Open("", logger)
			if err != nil {
				t.Fatal(err)
			}
			defer store.Close()
			sites[i] = New(Config{
				Address:  &url.URL{Scheme: "https", Host: fmt.Sprintf("site%d.example", i)},
				Markdown: negotiate.Options{Cache: negotiate.NewCache(0), MaxSize: 1 << 20, Exclude: func(string) bool { return false }},
				Crawl:    &crawl.Config{Interval: 24 * time.Hour}, OpenStore: func() (*search.Store, error) { return store, nil },
				Origin: behind, Pages: behind, Diverted: func(context.Context, string, string) (int, error) { return 0, nil },
				Background: queue, Disconnect: func() {}, Front: front.Config{Folder: "/", Memory: new(front.Memory)},
				Usage: usage.New(), Logger: logger,
			})
			defer sites[i].Stop()
			sites[i].Start()
			synctest.Wait()
		}
		time.Sleep(time.Hour)
		synctest.Wait()
		for i, s := range sites {
			if status := s.Status().Crawl; status == nil || status.Pages != 2 {
				t.Errorf("site %d: %+v", i, status)
			}
		}
		// A site's probes and its crawl each make one request at a time.
		if behind.most > 2*background.Slots {
			t.Errorf("the origin had %d requests at once", behind.most)
		}
	})
}
