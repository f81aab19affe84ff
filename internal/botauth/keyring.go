package botauth

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io/fs"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"example.org/agentready/internal/storage"
)

const (
	// rereadAfter is how soon a node sees another's rotation, and bounds the reads that clients can cause.
	rereadAfter = 5 * time.Second
	// lockPatience outlasts the lock of a node that died holding it.
	lockPatience = 15 * time.Second
	// A caller waits this long for storage: briefly if there are keys in memory to fall back on.
	firstPatience, rereadPatience = 10 * time.Second, time.Second
)

// Memory is this process's copy of the keys, which outlasts the storage's failures
// and can be handed from one Keyring to the next. The zero value is empty.
type Memory struct{ keys atomic.Pointer[stored] }

// Keyring holds the signing keys that all nodes on one storage share. It is
// safe for concurrent use, and no call waits long for storage that hangs.
type Keyring struct {
	ctx               context.Context
	value             storage.Value
	memory            *Memory
	logger            *slog.Logger
	failures          rate.Sometimes
	reading, rotating storage.Task
}

// NewKeyring returns a keyring that leaves storage alone until it is used. Its work ends with ctx.
func NewKeyring(ctx context.Context, backend storage.Backend, memory *Memory, logger *slog.Logger) *Keyring {
	return &Keyring{
		ctx: ctx, memory: memory, logger: logger,
		value:    storage.Value{Backend: backend, Key: storageKey, Lock: storageLock, Patience: lockPatience, Logger: logger},
		failures: rate.Sometimes{Interval: time.Minute},
		reading:  storage.Task{Reuse: rereadAfter},
	}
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
	rotation := k.rotating.Start(k.logger, func() error {
		return k.update(func(s *stored) *stored { return s.rotated(time.Now()) })
	})
	if err := rotation.Wait(ctx, 2*lockPatience); err != nil {
		return nil, err
	}
	return k.memory.keys.Load().status(time.Now()), nil
}

func (k *Keyring) current(ctx context.Context) (*stored, error) {
	patience := firstPatience
	if k.memory.keys.Load() != nil {
		patience = rereadPatience
	}
	err := k.reread().Wait(ctx, patience)
	if held := k.memory.keys.Load(); held != nil {
		return held, nil
	}
	return nil, err
}

func (k *Keyring) reread() *storage.Run {
	return k.reading.Start(k.logger, func() error {
		before := k.memory.keys.Load()
		keys, err := k.load(k.ctx)
		if err == nil {
			k.memory.keys.CompareAndSwap(before, keys) // unless a rotation or the next keyring overtook this read
		} else if errors.Is(err, fs.ErrNotExist) {
			err = k.update(func(s *stored) *stored { return s })
		}
		if err != nil && k.ctx.Err() == nil {
			k.failures.Do(func() { k.logger.Error("the signing key cannot be read or written", "error", err) })
		}
		return err
	})
}

func (k *Keyring) load(ctx context.Context) (*stored, error) {
	text, err := k.value.Load(ctx)
	if err != nil {
		return nil, err
	}
	return parseStored(text)
}

// update stores what change makes of the keys, or else the first key.
func (k *Keyring) update(change func(*stored) *stored) error {
	return k.value.Locked(k.ctx, 0, func(ctx context.Context) error {
		var after *stored
		before, err := k.load(ctx)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			after = &stored{Version: storageVersion, Keys: []storedKey{newStoredKey(time.Now())}}
		case err != nil:
			return err
		default:
			after = change(before)
		}
		// After a long stall the lock may have passed to another node.
		if err := ctx.Err(); err != nil {
			return err
		}
		if after != before {
			if err := k.value.Store(ctx, after.encode()); err != nil {
				return err
			}
			newest := after.Keys[len(after.Keys)-1]
			k.logger.Info("made a signing key", "id", newest.id(), "signs_from", newest.SignsFrom.Format(time.RFC3339))
		}
		k.memory.keys.Store(after)
		return nil
	})
}
