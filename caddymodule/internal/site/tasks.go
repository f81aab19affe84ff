package site

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
)

// tasks owns a site's goroutines.
type tasks struct {
	ctx    context.Context
	cancel context.CancelFunc
	logger *slog.Logger

	// mu orders each new task before stop's wait, or after its cancellation.
	mu      sync.Mutex
	running sync.WaitGroup
}

func newTasks(logger *slog.Logger) *tasks {
	ctx, cancel := context.WithCancel(context.Background())
	return &tasks{ctx: ctx, cancel: cancel, logger: logger}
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
