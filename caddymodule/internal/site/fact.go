package site

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// factLife is how long an answer of the origin's is remembered.
	factLife = time.Minute
	// failureLife keeps a failing origin from being asked on every request.
	failureLife = 2 * time.Second
	// factTimeout bounds the requests behind one fact.
	factTimeout = 15 * time.Second
)

// fact is something learnt from the origin and remembered for a while. It is
// learnt again only when wanted, so an idle site sends the origin nothing.
type fact[T any] struct {
	tasks *tasks
	learn func(context.Context) (T, error)
	// provisional reports whether a value is about to change. It may be nil.
	provisional func(T) bool

	state atomic.Pointer[factState[T]]

	mu       sync.Mutex
	learning chan struct{} // closed when the attempt under way ends; nil if there is none
	outdated bool          // that attempt began before forget was called
}

type factState[T any] struct {
	value   T // the last one learnt, kept through failures
	learnt  bool
	err     error
	expires time.Time
}

func newFact[T any](tasks *tasks, learn func(context.Context) (T, error)) *fact[T] {
	f := &fact[T]{tasks: tasks, learn: learn}
	f.state.Store(new(factState[T]))
	return f
}

// get returns a fresh value. With an error it returns the last value learnt, or the zero value.
func (f *fact[T]) get(ctx context.Context) (T, error) {
	if f.stale() {
		select {
		case <-f.refresh():
		case <-ctx.Done():
			return f.state.Load().value, ctx.Err()
		}
	}
	state := f.state.Load()
	return state.value, state.err
}

// peek returns the last value learnt without waiting, and has a stale one learnt again.
func (f *fact[T]) peek() T {
	if f.stale() {
		f.refresh()
	}
	return f.state.Load().value
}

// within is get, but waits only so long.
func (f *fact[T]) within(ctx context.Context, patience time.Duration) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return f.get(ctx)
}

// soon is peek, but waits a little for the very first attempt to end.
func (f *fact[T]) soon(ctx context.Context, patience time.Duration) T {
	if f.state.Load().expires.IsZero() {
		value, _ := f.within(ctx, patience)
		return value
	}
	return f.peek()
}

// everLearnt reports whether there is a value, however old, and tries for one if not.
func (f *fact[T]) everLearnt(ctx context.Context) bool {
	if !f.state.Load().learnt {
		_, _ = f.get(ctx)
	}
	return f.state.Load().learnt
}

// forget has the fact learnt again when it is next wanted.
func (f *fact[T]) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outdated = f.learning != nil
	if state := *f.state.Load(); !state.expires.IsZero() {
		state.expires = time.Now()
		f.state.Store(&state)
	}
}

func (f *fact[T]) stale() bool { return !time.Now().Before(f.state.Load().expires) }

// refresh starts an attempt unless one is under way. No client's cancellation ends it.
func (f *fact[T]) refresh() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.learning != nil {
		return f.learning
	}
	done := make(chan struct{})
	if !f.stale() { // an attempt has just ended
		close(done)
		return done
	}
	f.learning = done
	f.tasks.run(func(ctx context.Context) {
		next := *f.state.Load()
		next.err = context.Canceled
		defer f.settle(&next)
		ctx, cancel := context.WithTimeout(ctx, factTimeout)
		defer cancel()
		var value T
		if value, next.err = f.learn(ctx); next.err == nil {
			next.value, next.learnt = value, true
		}
	})
	return done
}

func (f *fact[T]) settle(next *factState[T]) {
	life := factLife
	if next.err != nil || f.provisional != nil && f.provisional(next.value) {
		life = failureLife
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.outdated {
		life, f.outdated = 0, false
	}
	next.expires = time.Now().Add(life)
	f.state.Store(next)
	close(f.learning)
	f.learning = nil
}
