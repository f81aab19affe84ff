package monitor

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"example.org/agentready/internal/panics"
	"example.org/agentready/internal/storage"
	"example.org/agentready/selfcheck"
)

const (
	// MinInterval spares the site and the watched endpoints.
	MinInterval = 5 * time.Minute
	// lockPatience covers the wait for another node's scan, and then one's own.
	lockPatience = 10 * time.Minute
	// retryDelay follows a round that the storage spoiled.
	retryDelay = time.Minute
)

// Schedule is the scheduled scans of one address, however many instances serve parts of it.
type Schedule struct {
	Site
	name    string
	watches []Watch
	stored  storage.Value
	memory  *Memory
	// slots bounds the scans that all schedules run at once.
	slots *semaphore.Weighted
	// scan makes one run. It is told whether the public address has ever
	// answered, and says whether it did now. After an error nothing is recorded.
	scan    func(ctx context.Context, wasPublic bool) (report *selfcheck.Report, public bool, err error)
	changed func(data map[string]any)

	loading storage.Task
	trouble atomic.Pointer[error]
}

func newSchedule(site Site, server Server, slots *semaphore.Weighted) *Schedule {
	if site.URL == nil {
		site.Logger.Warn("a wildcard has no one address to scan, so only its watch URLs are monitored; set 'url' to have it scanned")
	}
	if site.Address == nil && site.Badge {
		site.Logger.Warn("this block may serve many hosts, so it has no badge; set 'url' to publish one")
	}
	name := site.storageName()
	return &Schedule{
		Site: site, name: name, memory: server.Memory(name), slots: slots, changed: server.Changed,
		stored: storage.Value{
			Backend: server.Storage, Key: "agent_ready/history/" + name + ".json",
			Lock: "agent_ready_scan_" + name, Patience: lockPatience, Logger: site.Logger,
		},
	}
}

// run scans whenever the stored history says that a scan is due, until ctx
// ends. A storage that ignores its context can keep it from returning.
func (s *Schedule) run(ctx context.Context) {
	for {
		wait := retryDelay
		err := s.round(ctx)
		if ctx.Err() != nil {
			return
		}
		if s.noteTrouble(err); err == nil {
			// Nodes with a shorter interval may add runs meanwhile.
			wait = min(s.untilDue(s.Known()), MinInterval)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// noteTrouble logs the start and the end of a spell of trouble.
func (s *Schedule) noteTrouble(err error) {
	if err == nil {
		if s.trouble.Swap(nil) != nil {
			s.Logger.Info("scheduled scans work again")
		}
	} else if s.trouble.Swap(&err) == nil {
		s.Logger.Error("scheduled scans are held up; pages are served as usual", "error", err)
	}
}

// untilDue does not wait for a run that a wrong clock put far in the future.
func (s *Schedule) untilDue(h History) time.Duration {
	wait := time.Until(h.Last().At.Add(s.Interval))
	if wait > 2*s.Interval {
		return 0
	}
	return max(wait, 0)
}

// round brings the memory and the storage up to date, and makes a run if one is due.
func (s *Schedule) round(ctx context.Context) (err error) {
	defer panics.AsError(&err, s.Logger)
	err = s.reload(ctx).Wait(ctx, storage.Timeout)
	history := s.Known()
	if !errors.Is(err, storage.ErrDamaged) && (err != nil || s.untilDue(history) > 0 && !history.unsaved) {
		return err
	}
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.slots.Release(1)
	watchdog := time.AfterFunc(lockPatience, func() { s.noteTrouble(storage.ErrSilent) })
	defer watchdog.Stop()

	var changes []selfcheck.Change
	err = s.stored.Locked(ctx, history.Count, func(ctx context.Context) (err error) {
		changes, err = s.runIfDue(ctx, history.Count)
		return err
	})
	s.tell(changes)
	return err
}

// runIfDue makes the run that follows count others. It returns the changes even if
// they could not be stored, since the memory then keeps them from being found twice.
func (s *Schedule) runIfDue(ctx context.Context, count uint) ([]selfcheck.Change, error) {
	err := s.loadOrMend(ctx)
	history := s.Known()
	// With another count, this lock is for a run that has been made.
	if err != nil || history.Count != count {
		return nil, err
	}
	if s.untilDue(history) > 0 {
		if history.unsaved {
			err = s.save(ctx, history)
		}
		return nil, err
	}

	started := time.Now()
	report, public, err := s.scan(ctx, history.Public)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	// Two nodes may both break a dead node's lock. The slower one yields.
	if _, err := s.load(ctx); errors.Is(err, storage.ErrNewer) || err == nil && s.Known().Last().At.After(history.Last().At) {
		return nil, err
	}
	node, _ := os.Hostname() // a run does without
	history.Public = history.Public || public
	history, changes := history.with(Run{At: started.UTC().Truncate(time.Second), DurationMS: time.Since(started).Milliseconds(), Node: node}, report)
	return changes, s.save(ctx, history)
}

// tell logs the last run's changes, and emits one event with a summary that a handler can pass on as it is.
func (s *Schedule) tell(changes []selfcheck.Change) {
	if len(changes) == 0 {
		return
	}
	lines, regression := make([]string, len(changes)), false
	for i, change := range changes {
		lines[i], regression = change.Summary, regression || change.Regression
		level := slog.LevelInfo
		if change.Regression {
			level = slog.LevelWarn
		}
		s.Logger.Log(context.Background(), level, "a scheduled scan found a change", "change", change.Summary,
			"kind", change.Kind, "subject", change.Subject, "regression", change.Regression)
	}
	data := map[string]any{"site": s.Label, "url": s.Target(), "summary": strings.Join(lines, " "), "regression": regression, "changes": changes}
	if score := s.Known().Last().Score; score != nil {
		data["score"] = *score
	}
	s.changed(data)
}
