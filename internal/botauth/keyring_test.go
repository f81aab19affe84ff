package botauth

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.org/agentready/internal/storage"
)

const firstLock = storageLock + "_0"

// remoteStorage is storage across a network: slow, and at times down or hanging.
type remoteStorage struct {
	locks map[string]chan struct{}

	mu            sync.Mutex
	value         []byte
	loads, stores int
	// failure is what each call returns after waiting for hang, if those are set.
	failure error
	hang    chan struct{}
}

func newStorage() *remoteStorage {
	return &remoteStorage{locks: map[string]chan struct{}{firstLock: make(chan struct{}, 1), storageLock + "_1": make(chan struct{}, 1)}}
}

func (s *remoteStorage) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *remoteStorage) Load(context.Context, string) (value []byte, err error) {
	var hang chan struct{}
	s.with(func() { s.loads++; value, err, hang = s.value, s.failure, s.hang })
	time.Sleep(10 * time.Millisecond)
	if hang != nil {
		<-hang
	}
	if err == nil && value == nil {
		err = fs.ErrNotExist
	}
	return value, err
}

func (s *remoteStorage) Store(_ context.Context, _ string, value []byte) error {
	s.with(func() { s.stores++; s.value = value })
	return nil
}

func (s *remoteStorage) Lock(ctx context.Context, name string) error {
	select {
	case s.locks[name] <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *remoteStorage) Unlock(_ context.Context, name string) error { <-s.locks[name]; return nil }

func signingID(t *testing.T, k *Keyring) string {
	t.Helper()
	key, err := k.Key(t.Context())
	if err != nil {
		t.Error(err)
		return ""
	}
	return thumbprint(key.Public())
}

func directoryOf(k *Keyring) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if k.ServeDirectory(w, r, Origin{"https", "bot.test"}) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}
}

func TestFormatOneStaysReadable(t *testing.T) {
	golden, err := os.ReadFile("../../testdata/keys_v1.json")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) { // whose clock starts in 2000
		for _, want := range []string{"UDDReOZl1ipXAfp9wYsm13sDBMK5og--QWdBjzuf6o4", "aVBtapLd11SUVKIMGJfPzOEDuN0sXcmzJQNVT-_sKEU"} {
			if key, err := LoadKey("../../testdata/keys_v1.json"); err != nil || thumbprint(key.Public()) != want {
				t.Errorf("the key is not %s (%v)", want, err)
			}
			time.Sleep(10 * time.Minute)
		}
		if held, err := parseStored(golden); err != nil || !bytes.Equal(held.encode(), golden) {
			t.Errorf("written again, it differs (%v)", err)
		}
	})
}

func TestNodesStartedTogetherMakeOneKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote, ids := newStorage(), make([]string, 8)
		var nodes sync.WaitGroup
		for i := range ids {
			nodes.Go(func() { ids[i] = signingID(t, NewKeyring(t.Context(), remote, new(Memory), quiet)) })
		}
		nodes.Wait()
		if remote.stores != 1 || strings.Join(ids, "") != strings.Repeat(ids[0], len(ids)) {
			t.Errorf("%d writes gave the keys %v", remote.stores, ids)
		}
	})
}

func TestLockThatNeverGoesStaleOnlyDelays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := newStorage()
		remote.locks[firstLock] <- struct{}{}
		one, other := NewKeyring(t.Context(), remote, new(Memory), quiet), NewKeyring(t.Context(), remote, new(Memory), quiet)
		one.Start()
		other.Start()
		time.Sleep(lockPatience + time.Second)
		if signingID(t, one) != signingID(t, other) || remote.stores != 1 {
			t.Errorf("the nodes made %d keys", remote.stores)
		}
		if keys, err := one.Rotate(t.Context()); len(keys) != 2 {
			t.Errorf("rotating gave %v, %v", keys, err)
		}
	})
}

func TestRotationNeverFailsAVerifier(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := newStorage()
		rotating, signing, publishing := NewKeyring(t.Context(), remote, new(Memory), quiet), NewKeyring(t.Context(), remote, new(Memory), quiet), NewKeyring(t.Context(), remote, new(Memory), quiet)
		v, w := newVerifier(t)
		w.handle(botDirectory, directoryOf(publishing))
		old := signingID(t, signing)
		schedule, err := rotating.Rotate(t.Context())
		if err != nil || len(schedule) != 2 || schedule[0].ID != old {
			t.Fatalf("got %v, %v", schedule, err)
		}
		for range 80 {
			key, _ := signing.Key(t.Context())
			wantVerdict(t, v, signedBy(t, key, botOrigin), Verified)
			if isOld := thumbprint(key.Public()) == old; isOld != time.Now().Before(schedule[1].SignsFrom) {
				t.Errorf("at %v the wrong key signs", time.Now())
			}
			answer := httptest.NewRecorder()
			directoryOf(publishing)(answer, httptest.NewRequest(http.MethodGet, botDirectory, nil))
			if body := answer.Body.String(); !strings.Contains(body, schedule[1].ID) || strings.Contains(body, old) != time.Now().Before(schedule[0].PublishedUntil) {
				t.Errorf("at %v the directory is %s", time.Now(), body)
			}
			time.Sleep(time.Minute)
		}
		if _, err := rotating.Rotate(t.Context()); err != nil || bytes.Count(remote.value, []byte("seed")) != 2 {
			t.Errorf("a retired key is still stored (%v)", err)
		}
	})
}

func TestWhatCannotBeReadIsNeverOverwritten(t *testing.T) {
	for _, tc := range []struct {
		value   string
		failure error
	}{
		{failure: errors.New("connection refused")},
		{value: ""},
		{value: "null"},
		{value: `{"version": 2, "keys": "sealed"}`},
		{value: `{"version": 1, "keys": []}`},
		{value: `{"version": 1, "keys": [{"seed": "c2VjcmV0"}]}`},
	} {
		remote := newStorage()
		remote.value, remote.failure = []byte(tc.value), tc.failure
		k := NewKeyring(t.Context(), remote, new(Memory), quiet)
		_, readErr := k.Key(t.Context())
		_, rotateErr := k.Rotate(t.Context())
		if readErr == nil || rotateErr == nil || remote.stores > 0 || len(remote.locks[firstLock]) > 0 {
			t.Errorf("%+v: got %v and %v, with %d writes and %d locks", tc, readErr, rotateErr, remote.stores, len(remote.locks[firstLock]))
		}
	}
}

func TestHangingStorage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remote := newStorage()
		k := NewKeyring(t.Context(), remote, new(Memory), quiet)
		id := signingID(t, k)
		hang := make(chan struct{})
		remote.with(func() { remote.hang, remote.loads = hang, 0 })
		var waited time.Duration
		for range 100 {
			time.Sleep(rereadAfter)
			start := time.Now()
			if signingID(t, k) != id {
				t.Error("the key changed")
			}
			waited += time.Since(start)
		}
		for range 3 {
			if _, err := k.Rotate(t.Context()); !errors.Is(err, storage.ErrSilent) {
				t.Errorf("rotating: %v", err)
			}
		}
		remote.with(func() {
			if waited > rereadPatience || remote.loads != 2 { // one to sign, and one to rotate
				t.Errorf("callers waited %v in all, for %d reads", waited, remote.loads)
			}
		})

		fresh := NewKeyring(t.Context(), remote, new(Memory), quiet)
		if _, err := fresh.Key(t.Context()); !errors.Is(err, storage.ErrSilent) {
			t.Errorf("a node without the key: %v", err)
		}
		close(hang)
		time.Sleep(time.Second)
		if signingID(t, fresh) != id {
			t.Error("the key changed")
		}
	})
}
