package memory

import (
	"context"
	"slices"
	"sync"
)

const (
	// Small is the size up to which a lease counts apart from its site's large ones.
	Small = 1 << 20
	// greed is how many times the free room one holder may have.
	greed = 3
)

// Budget lends bytes for as long as a client cares to take. So a site's large
// leases, or its small ones, never get more than three quarters of what the
// others leave, and there is room for the next site. It is safe for concurrent use.
type Budget struct {
	capacity int64

	mu      sync.Mutex
	free    int64
	held    map[holder]int64
	waiting []*waiter
}

type holder struct {
	site  Site
	large bool
}

type waiter struct {
	lease   *Lease
	size    int64
	granted chan struct{}
}

// NewBudget returns a budget of capacity bytes.
func NewBudget(capacity int64) *Budget {
	return &Budget{capacity: capacity, free: capacity, held: map[holder]int64{}}
}

// Largest returns the size of the largest lease that can be had.
func (b *Budget) Largest() int64 { return b.capacity / (greed + 1) * greed }

// Used returns the bytes that are lent.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.capacity - b.free
}

// Lease returns an empty lease for a site.
func (b *Budget) Lease(site Site) Lease { return Lease{budget: b, site: site} }

// Lease is a part of a Budget, for one goroutine at a time. It must not be copied once it has a size.
type Lease struct {
	budget *Budget
	site   Site
	size   int64
}

// Size returns the bytes that the lease has.
func (l *Lease) Size() int64 { return l.size }

// Resize reports whether the lease now has size bytes. It never waits, and never refuses to shrink.
func (l *Lease) Resize(size int64) bool {
	if size == l.size {
		return true
	}
	b := l.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	shrinks := size < l.size
	if !l.resize(size) {
		return false
	}
	if shrinks {
		b.waiting = slices.DeleteFunc(b.waiting, func(w *waiter) bool {
			granted := w.lease.resize(w.size)
			if granted {
				close(w.granted)
			}
			return granted
		})
	}
	return true
}

// Await is Resize, but waits for room until ctx ends.
func (l *Lease) Await(ctx context.Context, size int64) bool {
	b := l.budget
	b.mu.Lock()
	if resized := l.resize(size); resized || size > b.Largest() {
		b.mu.Unlock()
		return resized
	}
	w := &waiter{lease: l, size: size, granted: make(chan struct{})}
	b.waiting = append(b.waiting, w)
	b.mu.Unlock()
	select {
	case <-w.granted:
		return true
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = slices.DeleteFunc(b.waiting, func(other *waiter) bool { return other == w })
	return l.size == size
}

// Release gives the bytes back. It may be called more than once.
func (l *Lease) Release() { l.Resize(0) }

// resize needs the budget's lock.
func (l *Lease) resize(size int64) bool {
	b, from, to := l.budget, holder{l.site, l.size > Small}, holder{l.site, size > Small}
	free, held := b.free+l.size-size, b.held[to]+size
	if from == to {
		held -= l.size
	}
	if size > l.size && held > greed*free {
		return false
	}
	b.count(from, -l.size)
	b.count(to, size)
	b.free, l.size = free, size
	return true
}

func (b *Budget) count(h holder, change int64) {
	if held := b.held[h] + change; held > 0 {
		b.held[h] = held
	} else {
		delete(b.held, h)
	}
}
