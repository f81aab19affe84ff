package capture

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Held bodies share two budgets across the process, so that a flood of large
// pages neither exhausts memory nor keeps ordinary pages waiting.
const (
	smallBody   = 1 << 20
	smallBudget = 128 << 20
	largeBudget = 64 << 20
	// firstRoom is reserved for a body of unknown length, so that one that stalls costs little.
	firstRoom = 32 << 10

	// MaxLimit is the largest body that a Policy may hold.
	MaxLimit = largeBudget

	// budgetWait is how long a body waits for room.
	budgetWait = 10 * time.Second
	// holdTime is how long a body may keep arriving; past it, it is a stream.
	holdTime = 30 * time.Second
)

// Why a body could not be held.
var (
	ErrTooLarge = errors.New("the body is over the size limit")
	ErrTooSlow  = errors.New("the body is still arriving")
	ErrBusy     = errors.New("too many bodies are held")
)

var (
	smallBodies = semaphore.NewWeighted(smallBudget)
	largeBodies = semaphore.NewWeighted(largeBudget)
	spare       sync.Pool // of *[]byte
)

// buffer holds one body within the budgets.
type buffer struct {
	ctx      context.Context
	limit    int64
	bytes    []byte
	budget   *semaphore.Weighted
	reserved int64
	deadline time.Time
}

// expect makes room for a body of the given length, or of an unknown one if negative.
func (b *buffer) expect(length int64) error {
	if length > b.limit {
		return ErrTooLarge
	}
	room := length
	if length < 0 {
		room = min(firstRoom, b.limit)
	}
	if err := b.reserve(room); err != nil {
		return err
	}
	if reused, ok := spare.Get().(*[]byte); ok {
		b.bytes = *reused
	}
	b.bytes = slices.Grow(b.bytes, int(max(length, 0)))
	b.deadline = time.Now().Add(holdTime)
	return nil
}

func (b *buffer) add(p []byte) error {
	size := int64(len(b.bytes) + len(p))
	switch {
	case size > b.limit:
		return ErrTooLarge
	case time.Now().After(b.deadline):
		return ErrTooSlow
	case size > b.reserved:
		room := min(2*size, smallBody, b.limit)
		if size > room {
			room = b.limit // all at once: large bodies that each grew a little could block each other
		}
		if err := b.reserve(room); err != nil {
			return err
		}
	}
	if int(size) > cap(b.bytes) {
		b.bytes = append(make([]byte, 0, min(2*size, b.reserved)), b.bytes...)
	}
	b.bytes = append(b.bytes, p...)
	return nil
}

// reserve exchanges the present reservation for one of size bytes.
func (b *buffer) reserve(size int64) error {
	budget := smallBodies
	if size > smallBody {
		budget = largeBodies
	}
	if !budget.TryAcquire(size) {
		ctx, cancel := context.WithTimeout(b.ctx, budgetWait)
		defer cancel()
		if budget.Acquire(ctx, size) != nil {
			return ErrBusy
		}
	}
	b.unreserve()
	b.budget, b.reserved = budget, size
	return nil
}

func (b *buffer) unreserve() {
	if b.budget != nil {
		b.budget.Release(b.reserved)
		b.budget, b.reserved = nil, 0
	}
}

func (b *buffer) release() {
	b.unreserve()
	if size := cap(b.bytes); size > 0 && size <= smallBody {
		reusable := b.bytes[:0]
		spare.Put(&reusable)
	}
	b.bytes = nil
}
