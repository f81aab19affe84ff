package botauth

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// rereadAfter is how soon a node sees another's rotation, and bounds the reads that clients can cause.
	rereadAfter = 5 * time.Second
	// lockPatience outlasts the lock of a node that died holding it.
	lockPatience = 15 * time.Second
	// storageTimeout leaves as long again for the spare lock and the work.
	storageTimeout = 2 * lockPatience
	// A caller waits this long for storage: briefly if there are keys in memory to fall back on.
	firstPatience, rereadPatience = 10 * time.Second, time.Second
)

var errStorageSlow = errors.New("storage does not answer")

// Memory is this process's copy of the keys, which outlasts the storage's failures
// and can be handed from one Keyring to the next. The zero value is empty.
type Memory struct{ keys atomic.Pointer[stored] }

// Keyring holds the signing keys that all nodes on one storage share. It is
// safe for concurrent use, and no call waits long for storage that hangs.
type Keyring struct {
	ctx      context.Context
	storage  Storage
	memory   *Memory
	logger   *slog.Logger
	failures rate.Sometimes
	// turn admits one operation on storage, so that hung ones cannot pile up.
	turn chan struct{}

	mu   sync.Mutex
	last *operation
}

// operation is one visit to storage. The fields after done may be read once it is closed.
type operation struct {
	started time.Time
	done    chan struct{}
	keys    *stored
	err     error
}

// NewKeyring returns a keyring that leaves storage alone until it is used. Its work ends with ctx.
func NewKeyring(ctx context.Context, storage Storage, memory *Memory, logger *slog.Logger) *Keyring {
	return &Keyring{ctx: ctx, storage: storage, memory: memory, logger: logger, failures: rate.Sometimes{Interval: time.Minute}, turn: make(chan struct{}, 1)}
}

// Start reads the keys in the background, and makes the first if there is none.
func (k *Keyring) Start() { k.reread() }

// Key returns the key that signs now.
func (k *Keyring) Key(ctx context.Context) (ed25519.PrivateKey, error) {
	held, err := k.current(ctx)
	if err != nil {
		return nil, err
	}
	return held.signing(time.Now()), nil
}

// Rotate publishes a new key, which takes over later, and returns the schedule.
// While a key is waiting to take over it changes nothing, so it is safe to repeat.
func (k *Keyring) Rotate(ctx context.Context) ([]KeyStatus, error) {
	op := k.begin(func(ctx context.Context) (*stored, error) {
		return k.update(ctx, func(s *stored) *stored { return s.rotated(time.Now()) })
	})
	if err := op.wait(ctx, storageTimeout); err != nil {
		return nil, err
	}
	return op.keys.status(time.Now()), nil
}

func (k *Keyring) current(ctx context.Context) (*stored, error) {
	patience := firstPatience
	if k.memory.keys.Load() != nil {
		patience = rereadPatience
	}
	err := k.reread().wait(ctx, patience)
	if held := k.memory.keys.Load(); held != nil {
		return held, nil
	}
	return nil, err
}

// reread returns a read that is recent or under way.
func (k *Keyring) reread() *operation {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.last == nil || k.last.ended() && time.Since(k.last.started) >= rereadAfter {
		k.last = k.begin(func(ctx context.Context) (*stored, error) {
			if s, err := load(ctx, k.storage); !errors.Is(err, fs.ErrNotExist) {
				return s, err
			}
			return k.update(ctx, func(s *stored) *stored { return s })
		})
	}
	return k.last
}

// begin runs work in a goroutine, since a storage module may ignore its context.
func (k *Keyring) begin(work func(context.Context) (*stored, error)) *operation {
	op := &operation{started: time.Now(), done: make(chan struct{})}
	go func() {
		defer close(op.done)
		if op.keys, op.err = k.inTurn(work); op.err != nil && k.ctx.Err() == nil {
			k.failures.Do(func() { k.logger.Error("the signing key cannot be read or written", "error", op.err) })
		}
	}()
	return op
}

func (k *Keyring) inTurn(work func(context.Context) (*stored, error)) (keys *stored, err error) {
	defer recoverAs(&err, k.logger)
	ctx, cancel := context.WithTimeout(k.ctx, storageTimeout)
	defer cancel()
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return nil, errStorageSlow
	}
	// A keyring that has ended must not undo what the next has read.
	if keys, err = work(ctx); err == nil && k.ctx.Err() == nil {
		k.memory.keys.Store(keys)
	}
	return keys, err
}

// update stores what change makes of the keys, under the lock that all nodes share.
//
// With file storage, a process that has just released a lock goes on refreshing
// it for the next holder, so that it never goes stale if that one dies. Every
// node then waits for it in vain, and they meet at the spare.
func (k *Keyring) update(ctx context.Context, change func(*stored) *stored) (*stored, error) {
	first, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	keys, err := k.updateUnder(first, storageLock, change)
	if err != nil && first.Err() != nil && ctx.Err() == nil {
		return k.updateUnder(ctx, spareLock, change)
	}
	return keys, err
}

func (k *Keyring) updateUnder(ctx context.Context, lock string, change func(*stored) *stored) (*stored, error) {
	if err := k.storage.Lock(ctx, lock); err != nil {
		return nil, fmt.Errorf("locking storage: %w", err)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storageTimeout)
		defer cancel()
		if err := k.storage.Unlock(ctx, lock); err != nil {
			k.logger.Warn("the signing key's lock was not released", "error", err)
		}
	}()
	var after *stored
	switch before, err := load(ctx, k.storage); {
	case errors.Is(err, fs.ErrNotExist):
		after = &stored{Version: storageVersion, Keys: []storedKey{newStoredKey(time.Now())}}
	case err != nil:
		return nil, err
	default:
		if after = change(before); after == before {
			return before, nil
		}
	}
	// After a long stall the lock may have passed to another node.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := after.save(ctx, k.storage); err != nil {
		return nil, err
	}
	newest := after.Keys[len(after.Keys)-1]
	k.logger.Info("made a signing key", "id", newest.id(), "signs_from", newest.SignsFrom.Format(time.RFC3339))
	return after, nil
}

func (op *operation) ended() bool {
	select {
	case <-op.done:
		return true
	default:
		return false
	}
}

// wait counts patience from the operation's start, so that a hung one delays only its first callers.
func (op *operation) wait(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithDeadlineCause(ctx, op.started.Add(patience), errStorageSlow)
	defer cancel()
	select {
	case <-op.done:
	case <-ctx.Done():
	}
	if !op.ended() {
		return context.Cause(ctx)
	}
	return op.err
}

// recoverAs, when deferred, turns a background task's panic into its error.
func recoverAs(err *error, logger *slog.Logger) {
	if cause := recover(); cause != nil {
		logger.Error("background task panicked", "panic", cause, "stack", string(debug.Stack()))
		*err = errors.New("an internal error occurred")
	}
}
