package selfcheck

import (
	"net/url"
	"slices"
	"sync"
)

func mapped[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// each maps items concurrently, keeping their order. A panic is raised again
// in the caller, where it can be recovered.
func each[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	panics := make([]any, len(items))
	var wg sync.WaitGroup
	for i, item := range items {
		wg.Go(func() {
			defer func() { panics[i] = recover() }()
			results[i] = f(item)
		})
	}
	wg.Wait()
	for _, p := range panics {
		if p != nil {
			panic(p)
		}
	}
	return results
}

// first returns at most n items.
func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// spread picks at most n items, evenly and the same each time.
func spread[T any](items []T, n int) []T {
	picked := make([]T, min(len(items), n))
	for i := range picked {
		picked[i] = items[i*len(items)/len(picked)]
	}
	return picked
}

// distinctBy keeps the first item with each key.
func distinctBy[T any](items []T, key func(T) string) []T {
	seen := make(map[string]bool)
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		k := key(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

func distinct(items []string) []string { return distinctBy(items, func(s string) string { return s }) }

func distinctURLs(items []*url.URL) []*url.URL { return distinctBy(items, (*url.URL).String) }
