package storage

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"example.org/agentready/internal/panics"
)

// ErrSilent is the error of a wait for the storage that ran out.
var ErrSilent = errors.New("the storage does not answer")

// Task is one kind of work on the storage, such as reading a value. It runs in
// the background and once at a time, so a storage that hangs holds up no caller
// for long and gathers no goroutines. The zero value is ready to use.
type Task struct {
	// Reuse is how long after its start a finished run still answers for new callers.
	Reuse time.Duration

	mu   sync.Mutex
	last *Run
}

// Run is one run of a Task.
type Run struct {
	started time.Time
	done    chan struct{}
	// err may be read once done is closed.
	err error
}

// Start returns the run that is under way or recent, or else starts work.
func (t *Task) Start(logger *slog.Logger, work func() error) *Run {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last == nil || t.last.ended() && time.Since(t.last.started) >= t.Reuse {
		run := &Run{started: time.Now(), done: make(chan struct{})}
		go func() {
			defer close(run.done)
			defer panics.AsError(&run.err, logger)
			run.err = work()
		}()
		t.last = run
	}
	return t.last
}

// Wait counts patience from the run's start, so that a hung one delays only its first callers.
func (r *Run) Wait(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithDeadlineCause(ctx, r.started.Add(patience), ErrSilent)
	defer cancel()
	select {
	case <-r.done:
	case <-ctx.Done():
	}
	if !r.ended() {
		return context.Cause(ctx)
	}
	return r.err
}

func (r *Run) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}
