package site

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"example.org/agentready/internal/background"
)

// tasks owns a site's goroutines.
type tasks struct {
	ctx    context.Context
	cancel context.CancelFunc
	logger *slog.Logger
	turns  *background.Site

	// mu orders each new task before stop's wait, or after its cancellation.
	mu      sync.Mutex
	running sync.WaitGroup
}

// taskKey marks a task's context, to tell it from a client's.
type taskKey struct{}

func newTasks(logger *slog.Logger, turns *background.Site) *tasks {
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), taskKey{}, true))
	return &tasks{ctx: ctx, cancel: cancel, logger: logger, turns: turns}
}

// inTurn is run, for a task that waits for the site's turn among the process's.
func (t *tasks) inTurn(task func(context.Context)) {
	t.run(func(ctx context.Context) { t.turns.Work(ctx, task) })
}

// hurryFor puts the site first if ctx is a client's.
func (t *tasks) hurryFor(ctx context.Context) {
	if ctx.Value(taskKey{}) == nil {
		t.turns.Hurry()
	}
}

// after is run after a delay, unless the tasks have stopped by then.
func (t *tasks) after(delay time.Duration, task func(context.Context)) {
	time.AfterFunc(delay, func() {
		if t.ctx.Err() == nil {
			t.run(task)
		}
	})
}

// run calls task in a goroutine. Requests may outlive their configuration, so a
// task started after stop still runs, with a context that is already cancelled.
func (t *tasks) run(task func(context.Context)) {
	guarded := func() {
		defer func() {
			if cause := recover(); cause != nil {
				t.logger.Error("background task panicked", "panic", cause, "stack", string(debug.Stack()))
			}
		}()
		task(t.ctx)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		go guarded()
		return
	}
	t.running.Go(guarded)
}

// stop cancels every task and waits for them.
func (t *tasks) stop() {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	t.running.Wait()
}
