package botauth

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/agentready/internal/storage"
)

const (
	storageKey     = "agent_ready/web_bot_auth/keys.json"
	storageLock    = "agent_ready_web_bot_auth"
	storageVersion = 1

	// rotationLead is how long a new key is published before it signs: time for
	// every node to read it and for every cached directory to expire.
	rotationLead = 2 * directoryMaxAge
	// rotationOverlap is how long a key stays published after it last signs.
	rotationOverlap = time.Hour
)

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

func parseStored(text []byte) (*stored, error) {
	var s stored
	err := storage.Decode(text, storageVersion, &s)
	switch {
	case errors.Is(err, storage.ErrNewer):
		return nil, fmt.Errorf("%s in storage %w", storageKey, err)
	case err != nil, len(s.Keys) == 0, slices.ContainsFunc(s.Keys, func(k storedKey) bool { return len(k.Seed) != ed25519.SeedSize }):
		return nil, fmt.Errorf("%s in storage is damaged; restore it, or delete it to have a new key made", storageKey)
	}
	return &s, nil
}

func (s *stored) encode() []byte {
	text, _ := json.MarshalIndent(s, "", "  ") // its types cannot fail
	return append(text, '\n')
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
