package negotiate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
)

func TestCacheKeepsItsBoundAndItsAnswers(t *testing.T) {
	const capacity = 64 << 10
	cache, random := NewCache(capacity), rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		page, version := random.IntN(60), uint64(random.IntN(6))
		key, want := pageKey{url: fmt.Sprint("/", page)}, fmt.Sprint(page, version)
		doc, _, err := cache.obtain(t.Context(), key, sum{version}, func() (*conversion, error) {
			return &conversion{markdown: make([]byte, page*page*20), etag: want}, nil
		})
		if err != nil || doc.etag != want {
			t.Fatalf("asked for %s, got %v, %v", want, doc, err)
		}
		var held int64
		for _, in := range []*segment{cache.probation, cache.protected} {
			for _, e := range in.pages.Values() {
				held += e.size
			}
		}
		if stats := cache.Stats(); stats.Bytes != held || held > capacity {
			t.Fatalf("the entries hold %d bytes, and the cache says %+v", held, stats)
		}
	}
	if stats := cache.Stats(); stats.Hits == 0 || stats.Hits+stats.Misses != 20_000 {
		t.Errorf("%+v", stats)
	}
	if cache.Purge(); cache.Stats().Bytes != 0 {
		t.Errorf("after a purge: %+v", cache.Stats())
	}
}

func TestOneClientLeavingDoesNotFailTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := NewCache(DefaultCacheSize)
		leaver, leave := context.WithCancel(t.Context())
		var clients sync.WaitGroup
		clients.Go(func() {
			_, _, _ = cache.obtain(leaver, pageKey{}, sum{}, func() (*conversion, error) {
				<-leaver.Done()
				return nil, leaver.Err()
			})
		})
		synctest.Wait()
		clients.Go(func() {
			doc, _, err := cache.obtain(t.Context(), pageKey{}, sum{}, func() (*conversion, error) { return &conversion{etag: "mine"}, nil })
			if err != nil || doc.etag != "mine" {
				t.Errorf("the client that stayed got %v, %v", doc, err)
			}
		})
		synctest.Wait()
		leave()
		clients.Wait()
	})
}
