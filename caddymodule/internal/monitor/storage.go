package monitor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"
)

const (
	// storageTimeout bounds one call of a storage that honours its context.
	storageTimeout = 30 * time.Second
	// readPatience is how long a reader waits for the storage before taking what is in memory.
	readPatience = 2 * time.Second
	// lockNames is bounded because some storages keep a record of every name.
	lockNames = 16
)

// Storage is the part of Caddy's storage that a monitor uses. Load returns
// fs.ErrNotExist for a key that has no value.
type Storage interface {
	Load(ctx context.Context, key string) ([]byte, error)
	Store(ctx context.Context, key string, value []byte) error
	Lock(ctx context.Context, name string) error
	Unlock(ctx context.Context, name string) error
}

// Memory is this process's copy of a history. Handing it to the next monitor of
// the same site keeps gauges and badge right across a reload. The zero value is empty.
type Memory struct {
	mu      sync.Mutex
	history History
	// unsaved says that the storage refused history.
	unsaved bool
	// writes lets a slow load see that it has been overtaken.
	writes int
}

func (m *Memory) get() (history History, writes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.history, m.writes
}

func (m *Memory) isUnsaved() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.unsaved
}

func (m *Memory) set(history History, unsaved bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.history, m.unsaved = history, unsaved
	m.writes++
}

// adopt takes a history whose load began at the given count of writes, unless
// this process knows better. It returns the one that stands.
func (m *Memory) adopt(stored History, writes int) History {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stored.Last().At.After(m.history.Last().At) || !m.unsaved && writes == m.writes {
		m.history, m.unsaved = stored, false
		m.writes++
	}
	return m.history
}

func (m *Monitor) key() string { return "agent_ready/history/" + m.Name + ".json" }

// load returns the current history. With errDamaged it also returns the stored text.
func (m *Monitor) load(ctx context.Context) (History, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	_, writes := m.Memory.get()
	text, err := m.Storage.Load(ctx, m.key())
	var stored History
	if err == nil {
		stored, err = decode(text)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return History{}, text, fmt.Errorf("reading %s: %w", m.key(), err)
	}
	return m.Memory.adopt(stored, writes), nil, nil
}

// loadOrMend sets a damaged history aside, and goes on from the copy in memory. It needs the lock.
func (m *Monitor) loadOrMend(ctx context.Context) (History, error) {
	history, text, err := m.load(ctx)
	if !errors.Is(err, errDamaged) {
		return history, err
	}
	aside := m.key() + ".damaged"
	if failure := m.store(ctx, aside, text); failure != nil {
		return History{}, errors.Join(err, failure)
	}
	m.Logger.Error("the stored history is damaged, so it was set aside", "copy", aside, "error", err)
	history = m.Known()
	history.Version = formatVersion
	return history, m.store(ctx, m.key(), encode(history))
}

// save keeps the history in memory even if the storage refuses it. It needs the lock.
func (m *Monitor) save(ctx context.Context, history History) error {
	// A reload must not come between a finished scan and its record.
	err := m.store(context.WithoutCancel(ctx), m.key(), encode(history))
	m.Memory.set(history, err != nil)
	return err
}

func (m *Monitor) store(ctx context.Context, key string, value []byte) error {
	ctx, cancel := context.WithTimeout(ctx, storageTimeout)
	defer cancel()
	if err := m.Storage.Store(ctx, key, value); err != nil {
		return fmt.Errorf("writing %s: %w", key, err)
	}
	return nil
}

// lock takes the lock for the run that follows count others. Some storages keep
// a lock alive only as long as ctx.
//
// The name moves on with each run, and with each wait in vain. With file
// storage, a process that has just released a lock goes on refreshing it for
// the next holder, so that it never goes stale if that one dies.
func (m *Monitor) lock(ctx context.Context, count uint) (unlock func(), err error) {
	name := fmt.Sprintf("agent_ready_scan_%s_%d", m.Name, (count+m.vainWaits)%lockNames)
	if err := m.Storage.Lock(ctx, name); err != nil {
		if ctx.Err() != nil {
			m.vainWaits++
		}
		return nil, fmt.Errorf("taking the lock %s: %w", name, err)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storageTimeout)
		defer cancel()
		if err := m.Storage.Unlock(ctx, name); err != nil {
			m.Logger.Warn("releasing the lock for scheduled scans", "lock", name, "error", err)
		}
	}, nil
}

// Known returns the history as this process last saw it, without asking the storage.
func (m *Monitor) Known() History {
	history, _ := m.Memory.get()
	return history
}

// Read returns the stored history, or else the known one. The error says what
// keeps it from being current.
func (m *Monitor) Read(ctx context.Context) (History, error) {
	// One load at a time, so that a storage that hangs gathers no goroutines.
	loaded := m.reads.DoChan("", func() (_ any, err error) {
		defer recoverInto(&err)
		_, _, err = m.load(context.WithoutCancel(ctx))
		return nil, err
	})
	var err error
	select {
	case result := <-loaded:
		err = result.Err
	case <-time.After(readPatience):
		err = errSilent
	}
	if trouble := m.trouble.Load(); err == nil && trouble != nil {
		err = *trouble
	}
	return m.Known(), err
}
