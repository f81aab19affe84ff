// Package monitor scans a site on a schedule, keeps the history, and says what
// changed. Monitors that share a storage make one scan between them.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"example.org/agentready/selfcheck"
)

const (
	// MinInterval spares the site and the watched endpoints.
	MinInterval = 5 * time.Minute
	// roundTimeout covers the wait for another node's scan, and then one's own.
	roundTimeout = 10 * time.Minute
	// retryDelay follows a round that the storage spoiled.
	retryDelay = time.Minute
)

var errSilent = errors.New("the storage does not answer")

// Monitor watches one site. Set every field before calling a method.
type Monitor struct {
	// Name is the site's part of the storage key, the same on every node.
	Name     string
	Interval time.Duration
	Storage  Storage
	Memory   *Memory
	Logger   *slog.Logger
	// Slots bounds the scans that all of a process's monitors run at once.
	Slots *semaphore.Weighted

	// Scan makes one run. It is told whether the public address has ever
	// answered, and says whether it did now. After an error nothing is recorded.
	Scan func(ctx context.Context, wasPublic bool) (report *selfcheck.Report, public bool, err error)
	// Changed hears of each run that this monitor made and that found changes.
	Changed func(Run, []selfcheck.Change)

	reads   singleflight.Group
	trouble atomic.Pointer[error]
	// vainWaits counts the waits for a lock that timed out since the last good round. It belongs to Run.
	vainWaits uint
}

// Run scans whenever the stored history says that a scan is due, until ctx
// ends. A storage that ignores its context can keep it from returning.
func (m *Monitor) Run(ctx context.Context) {
	for {
		wait := retryDelay
		err := m.round(ctx)
		if ctx.Err() != nil {
			return
		}
		if m.report(err); err == nil {
			m.vainWaits = 0
			// Nodes with a shorter interval may add runs meanwhile.
			wait = min(m.untilDue(m.Known()), MinInterval)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// report logs the start and the end of a spell of trouble.
func (m *Monitor) report(err error) {
	if err == nil {
		if m.trouble.Swap(nil) != nil {
			m.Logger.Info("scheduled scans work again")
		}
	} else if m.trouble.Swap(&err) == nil {
		m.Logger.Error("scheduled scans are held up; pages are served as usual", "error", err)
	}
}

// untilDue does not wait for a run that a wrong clock put far in the future.
func (m *Monitor) untilDue(h History) time.Duration {
	wait := time.Until(h.Last().At.Add(m.Interval))
	if wait > 2*m.Interval {
		return 0
	}
	return max(wait, 0)
}

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the monitor panicked: %v\n%s", cause, debug.Stack())
	}
}

// round brings the memory and the storage up to date, and makes a run if one is due.
func (m *Monitor) round(ctx context.Context) (err error) {
	defer recoverInto(&err)
	watchdog := time.AfterFunc(storageTimeout, func() { m.report(errSilent) })
	history, _, err := m.load(ctx)
	watchdog.Stop()
	if !errors.Is(err, errDamaged) && (err != nil || m.untilDue(history) > 0 && !m.Memory.isUnsaved()) {
		return err
	}
	if err := m.Slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.Slots.Release(1)
	watchdog.Reset(roundTimeout)
	defer watchdog.Stop()

	run, changes, err := m.runIfDue(ctx, history.Count)
	for _, change := range changes {
		level := slog.LevelInfo
		if change.Regression {
			level = slog.LevelWarn
		}
		m.Logger.Log(ctx, level, "a scheduled scan found a change", "change", change.Summary,
			"kind", change.Kind, "subject", change.Subject, "regression", change.Regression)
	}
	if len(changes) > 0 {
		m.Changed(run, changes)
	}
	return err
}

// runIfDue returns the changes even if they could not be stored, since the
// memory then keeps them from being found twice.
func (m *Monitor) runIfDue(ctx context.Context, count uint) (Run, []selfcheck.Change, error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	unlock, err := m.lock(ctx, count)
	if err != nil {
		return Run{}, nil, err
	}
	defer unlock()
	history, err := m.loadOrMend(ctx)
	// With another count, this lock is for a run that has been made.
	if err != nil || history.Count != count {
		return Run{}, nil, err
	}
	if m.untilDue(history) > 0 {
		if m.Memory.isUnsaved() {
			err = m.save(ctx, history)
		}
		return Run{}, nil, err
	}

	started := time.Now()
	report, public, err := m.Scan(ctx, history.Public)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return Run{}, nil, err
	}
	// Two nodes may both break a dead node's lock. The slower one yields.
	if latest, _, err := m.load(ctx); errors.Is(err, errNewer) || err == nil && latest.Last().At.After(history.Last().At) {
		return Run{}, nil, err
	}
	node, _ := os.Hostname() // a run does without
	history.Public = history.Public || public
	history, changes := history.with(Run{At: started.UTC().Truncate(time.Second), DurationMS: time.Since(started).Milliseconds(), Node: node}, report)
	return history.Last(), changes, m.save(ctx, history)
}
