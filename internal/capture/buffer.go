package capture

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"example.org/agentready/internal/memory"
)

const (
	// MaxLimit is the largest body that a Policy may hold.
	MaxLimit = 64 << 20

	// firstRoom is reserved for a body of unknown length, so that one that stalls costs little.
	firstRoom = 32 << 10
	// usualRoom is the size of buffer that any body may take over from an earlier one.
	usualRoom = 256 << 10

	// roomWait is how long a body waits for room.
	roomWait = time.Second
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
	bodies = sync.OnceValue(func() *memory.Budget { return memory.NewBudget(memory.Process().Held) })
	spare  sync.Pool // of *[]byte
)

// buffer holds one body within the budget.
type buffer struct {
	ctx      context.Context
	limit    int64
	bytes    []byte
	room     memory.Lease
	deadline time.Time
}

// newBuffer makes room for a body of the given length, or of an unknown one if negative.
func newBuffer(ctx context.Context, site memory.Site, length, limit int64) (*buffer, error) {
	b := &buffer{ctx: ctx, limit: min(limit, bodies().Largest()), room: bodies().Lease(site), deadline: time.Now().Add(holdTime)}
	if length > b.limit {
		return nil, ErrTooLarge
	}
	if length < 0 {
		length = min(firstRoom, b.limit)
	}
	if err := b.reserve(length); err != nil {
		return nil, err
	}
	if reused, ok := spare.Get().(*[]byte); ok {
		if size := int64(cap(*reused)); length <= size && size <= max(2*length, usualRoom) && b.room.Resize(size) {
			b.bytes = *reused
			return b, nil
		}
	}
	b.bytes = make([]byte, 0, length)
	return b, nil
}

// Write adds all of p or none.
func (b *buffer) Write(p []byte) (int, error) {
	size := int64(len(b.bytes) + len(p))
	switch {
	case size > b.limit:
		return 0, ErrTooLarge
	case time.Now().After(b.deadline):
		return 0, ErrTooSlow
	case size > b.room.Size():
		room := min(2*size, memory.Small, b.limit)
		if size > room {
			room = b.limit // all at once: large bodies that each grew a little could block each other
		}
		if err := b.reserve(room); err != nil {
			return 0, err
		}
	}
	if int(size) > cap(b.bytes) {
		b.bytes = append(make([]byte, 0, min(max(size, 2*int64(cap(b.bytes))), b.room.Size())), b.bytes...)
	}
	b.bytes = append(b.bytes, p...)
	return len(p), nil
}

func (b *buffer) reserve(size int64) error {
	if b.room.Resize(size) {
		return nil
	}
	ctx, cancel := context.WithTimeout(b.ctx, roomWait)
	defer cancel()
	if !b.room.Await(ctx, size) {
		return ErrBusy
	}
	return nil
}

// trim gives back the room that a finished body does not take.
func (b *buffer) trim() { b.room.Resize(int64(cap(b.bytes))) }

func (b *buffer) release() {
	b.room.Release()
	b.replace(nil)
}

// replace offers the present bytes to a later body.
func (b *buffer) replace(with []byte) {
	if size := cap(b.bytes); size > 0 && size <= memory.Small {
		reusable := b.bytes[:0]
		spare.Put(&reusable)
	}
	b.bytes = with
}

// ReadAll reads a body of up to limit bytes, which counts as held until ctx ends.
// With an error it returns what it has read. An empty body is not nil.
func ReadAll(ctx context.Context, site memory.Site, body io.Reader, limit int64) ([]byte, error) {
	b, err := newBuffer(ctx, site, -1, limit)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(b, body)
	if cap(b.bytes) <= memory.Small { // the caller may keep a short body for long
		b.replace(append(make([]byte, 0, len(b.bytes)), b.bytes...))
	}
	b.trim()
	context.AfterFunc(ctx, b.room.Release)
	return b.bytes, err
}
