package botauth

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

const (
	storageKey     = "agent_ready/web_bot_auth/keys.json"
	storageLock    = "agent_ready_web_bot_auth"
	spareLock      = storageLock + "_spare"
	storageVersion = 1

	// rotationLead is how long a new key is published before it signs: time for
	// every node to read it and for every cached directory to expire.
	rotationLead = 2 * directoryMaxAge
	// rotationOverlap is how long a key stays published after it last signs.
	rotationOverlap = time.Hour
)

// Storage is the part of Caddy's storage interface that keeps the keys. Load's
// error wraps fs.ErrNotExist if, and only if, there is no such value.
type Storage interface {
	Load(ctx context.Context, key string) ([]byte, error)
	Store(ctx context.Context, key string, value []byte) error
	Lock(ctx context.Context, name string) error
	Unlock(ctx context.Context, name string) error
}

// stored is the value in storage. Each key's part follows from the clock, so
// that nodes agree on it without a further write.
type stored struct {
	Version int `json:"version"`
	// Keys are oldest first, and at least one.
	Keys []storedKey `json:"keys"`
}

type storedKey struct {
	// Seed is the Ed25519 private key (RFC 8032).
	Seed      []byte    `json:"seed"`
	SignsFrom time.Time `json:"signs_from"`
}

func newStoredKey(signsFrom time.Time) storedKey {
	key := storedKey{Seed: make([]byte, ed25519.SeedSize), SignsFrom: signsFrom.UTC().Truncate(time.Second)}
	_, _ = rand.Read(key.Seed) // never fails
	return key
}

func (k storedKey) private() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(k.Seed) }
func (k storedKey) id() string                  { return thumbprint(k.private().Public()) }

func load(ctx context.Context, storage Storage) (*stored, error) {
	value, err := storage.Load(ctx, storageKey)
	if err != nil {
		return nil, fmt.Errorf("reading %s from storage: %w", storageKey, err)
	}
	return parseStored(value)
}

func parseStored(value []byte) (*stored, error) {
	var s stored
	err := json.Unmarshal(value, &s) // not passed on, since it may quote a key
	switch {
	case s.Version > storageVersion:
		return nil, fmt.Errorf("%s in storage has format %d, from a newer release; upgrade this node", storageKey, s.Version)
	case err != nil, s.Version != storageVersion, len(s.Keys) == 0,
		slices.ContainsFunc(s.Keys, func(k storedKey) bool { return len(k.Seed) != ed25519.SeedSize }):
		return nil, fmt.Errorf("%s in storage is damaged; restore it, or delete it to have a new key made", storageKey)
	}
	return &s, nil
}

func (s *stored) save(ctx context.Context, storage Storage) error {
	value, err := json.MarshalIndent(s, "", "  ")
	if err == nil {
		err = storage.Store(ctx, storageKey, append(value, '\n'))
	}
	if err != nil {
		return fmt.Errorf("writing %s to storage: %w", storageKey, err)
	}
	return nil
}

// indexAt returns the key that signs at a time. The first always can, whatever the clock says.
func (s *stored) indexAt(at time.Time) int {
	i := len(s.Keys) - 1
	for i > 0 && s.Keys[i].SignsFrom.After(at) {
		i--
	}
	return i
}

func (s *stored) signing(now time.Time) ed25519.PrivateKey { return s.Keys[s.indexAt(now)].private() }

func (s *stored) published(now time.Time) []storedKey {
	return s.Keys[s.indexAt(now.Add(-rotationOverlap)):]
}

// rotated returns s with a successor to its signing key, or s itself if it has one.
func (s *stored) rotated(now time.Time) *stored {
	if s.indexAt(now) < len(s.Keys)-1 {
		return s
	}
	return &stored{Version: storageVersion, Keys: append(slices.Clone(s.published(now)), newStoredKey(now.Add(rotationLead)))}
}

// KeyStatus is what an operator may know of a published key.
type KeyStatus struct {
	ID        string    `json:"id"`
	SignsFrom time.Time `json:"signs_from"`
	// PublishedUntil is zero for the newest key.
	PublishedUntil time.Time `json:"published_until,omitzero"`
}

func (s *stored) status(now time.Time) []KeyStatus {
	keys := s.published(now)
	statuses := make([]KeyStatus, len(keys))
	for i, key := range keys {
		statuses[i] = KeyStatus{ID: key.id(), SignsFrom: key.SignsFrom}
		if i+1 < len(keys) {
			statuses[i].PublishedUntil = keys[i+1].SignsFrom.Add(rotationOverlap)
		}
	}
	return statuses
}
