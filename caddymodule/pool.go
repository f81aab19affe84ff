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

func (l *leases) take(key any, construct caddy.Constructor) (any, error) {
	value, _, err := pool.LoadOrNew(key, construct)
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.keys = append(l.keys, key)
	}
	return value, err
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

// kept is a pooled value that needs no closing.
type kept[T any] struct{ value T }

func (kept[T]) Destruct() error { return nil }

// keptKey tells the kinds of value apart that one name has.
type keptKey[T any] struct{ name string }

func keep[T any](l *leases, name string, create func() T) T {
	pooled, _ := l.take(keptKey[T]{name}, func() (caddy.Destructor, error) { return kept[T]{create()}, nil })
	return pooled.(kept[T]).value
}

type storeKey struct{ dir string }

type pooledStore struct{ *search.Store }

func (s pooledStore) Destruct() error { return s.Close() }

// store opens a folder once, since a second open would wait for the first to close.
func (l *leases) store(dir string, logger *slog.Logger) (*search.Store, error) {
	value, err := l.take(storeKey{dir}, func() (caddy.Destructor, error) {
		store, err := search.Open(dir, logger)
		return pooledStore{store}, err
	})
	if err != nil {
		return nil, err
	}
	return value.(pooledStore).Store, nil
}
