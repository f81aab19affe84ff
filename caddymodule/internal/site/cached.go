package site

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// cacheLife is how long an answer of the origin's is remembered.
	cacheLife = time.Minute
	// failureLife keeps a failing origin from being asked on every request.
	failureLife = 2 * time.Second
	// learnTimeout bounds the requests behind one value.
	learnTimeout = 15 * time.Second
)

// cached is something learnt from the origin and remembered for a while. It is
// learnt again only when wanted, so an idle site sends the origin nothing.
type cached[T any] struct {
	tasks *tasks
	learn func(context.Context) (T, error)
	// provisional reports whether a value is about to change. It may be nil.
	provisional func(T) bool

	state atomic.Pointer[cachedState[T]]

	mu       sync.Mutex
	learning chan struct{} // closed when the attempt under way ends; nil if there is none
	outdated bool          // that attempt began before forget was called
}

type cachedState[T any] struct {
	value   T // the last one learnt, kept through failures
	learnt  bool
	err     error
	expires time.Time
}

func newCached[T any](tasks *tasks, learn func(context.Context) (T, error)) *cached[T] {
	c := &cached[T]{tasks: tasks, learn: learn}
	c.state.Store(new(cachedState[T]))
	return c
}

// get returns a fresh value. With an error it returns the last value learnt, or the zero value.
func (c *cached[T]) get(ctx context.Context) (T, error) {
	c.tasks.hurryFor(ctx)
	// The attempt under way may have begun before forget was called, and is then stale when it ends.
	for attempts := 0; attempts < 2 && c.stale(); attempts++ {
		select {
		case <-c.refresh():
		case <-ctx.Done():
			return c.state.Load().value, ctx.Err()
		}
	}
	state := c.state.Load()
	return state.value, state.err
}

// peek returns the last value learnt without waiting, and has a stale one learnt again.
func (c *cached[T]) peek() T {
	if c.stale() {
		c.refresh()
		c.tasks.turns.Favour()
	}
	return c.state.Load().value
}

// within is get, but waits only so long.
func (c *cached[T]) within(ctx context.Context, patience time.Duration) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return c.get(ctx)
}

// soon is peek, but waits a little for the very first attempt to end.
func (c *cached[T]) soon(ctx context.Context, patience time.Duration) T {
	if c.state.Load().expires.IsZero() {
		value, _ := c.within(ctx, patience)
		return value
	}
	return c.peek()
}

// everLearnt reports whether there is a value, however old, and tries for one if not.
func (c *cached[T]) everLearnt(ctx context.Context) bool {
	if !c.state.Load().learnt {
		_, _ = c.get(ctx)
	}
	return c.state.Load().learnt
}

// forget has the value learnt again when it is next wanted.
func (c *cached[T]) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outdated = c.learning != nil
	if state := *c.state.Load(); !state.expires.IsZero() {
		state.expires = time.Now()
		c.state.Store(&state)
	}
}

func (c *cached[T]) stale() bool { return !time.Now().Before(c.state.Load().expires) }

// refresh starts an attempt unless one is under way. No client's cancellation ends it.
func (c *cached[T]) refresh() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.learning != nil {
		return c.learning
	}
	done := make(chan struct{})
	if !c.stale() { // an attempt has just ended
		close(done)
		return done
	}
	c.learning = done
	c.tasks.inTurn(func(ctx context.Context) {
		next := *c.state.Load()
		next.err = context.Canceled
		defer c.settle(&next)
		ctx, cancel := context.WithTimeout(ctx, learnTimeout)
		defer cancel()
		var value T
		if value, next.err = c.learn(ctx); next.err == nil {
			next.value, next.learnt = value, true
		}
	})
	return done
}

func (c *cached[T]) settle(next *cachedState[T]) {
	life := cacheLife
	if next.err != nil || c.provisional != nil && c.provisional(next.value) {
		life = failureLife
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outdated {
		life, c.outdated = 0, false
	}
	next.expires = time.Now().Add(life)
	c.state.Store(next)
	close(c.learning)
	c.learning = nil
}
