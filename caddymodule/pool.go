package caddymodule

import (
	"errors"
	"log/slog"
	"sync"

	"github.com/caddyserver/caddy/v2"

	"example.org/agentready/internal/search"
)

// pool carries conversions, counts and open indexes from one configuration to the next.
var pool = caddy.NewUsagePool()

// leases are one configuration's uses of the pool.
type leases struct {
	mu   sync.Mutex
	keys []any
}

// pooled is a value in the pool. close is nil if it needs no closing.
type pooled[T any] struct {
	value T
	close func() error
}

func (p pooled[T]) Destruct() error {
	if p.close == nil {
		return nil
	}
	return p.close()
}

// poolKey tells the kinds of value apart that one name has.
type poolKey[T any] struct{ name string }

// lease returns the pool's value of a kind and name, which open makes if no configuration holds one.
func lease[T any](l *leases, name string, open func() (pooled[T], error)) (value T, err error) {
	held, _, err := pool.LoadOrNew(poolKey[T]{name}, func() (caddy.Destructor, error) { return open() })
	if err != nil {
		return value, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keys = append(l.keys, poolKey[T]{name})
	return held.(pooled[T]).value, nil
}

func (l *leases) release() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range l.keys {
		_, failure := pool.Delete(key)
		err = errors.Join(err, failure)
	}
	l.keys = nil
	return err
}

// keep leases a value that cannot fail and needs no closing.
func keep[T any](l *leases, name string, create func() T) T {
	value, _ := lease(l, name, func() (pooled[T], error) { return pooled[T]{value: create()}, nil })
	return value
}

// store opens a folder once, since a second open would wait for the first to close.
func (l *leases) store(dir string, logger *slog.Logger) (*search.Store, error) {
	return lease(l, dir, func() (pooled[*search.Store], error) {
		store, err := search.Open(dir, logger)
		return pooled[*search.Store]{store, store.Close}, err
	})
}
