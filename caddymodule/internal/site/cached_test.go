package site

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.org/agentready/internal/background"
)

func TestCached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		owner := newTasks(slog.New(slog.DiscardHandler), new(background.Queue).Join(func() {}))
		defer owner.stop()
		var asked atomic.Int64
		var down atomic.Bool
		f := newCached(owner, func(context.Context) (int64, error) {
			time.Sleep(time.Second)
			if n := asked.Add(1); !down.Load() {
				return n, nil
			}
			return 0, errors.New("down")
		})
		want := func(when string, value, times int64, fails bool) {
			t.Helper()
			if got, err := f.get(t.Context()); got != value || asked.Load() != times || (err != nil) != fails {
				t.Errorf("%s: got %d, %v after asking %d times", when, got, err, asked.Load())
			}
		}

		gone, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := f.get(gone); err == nil || f.peek() != 0 {
			t.Error("a value was known at once")
		}
		want("after a client left", 1, 1, false)
		time.Sleep(cacheLife - time.Second)
		want("within its life", 1, 1, false)
		time.Sleep(time.Hour)
		want("after an idle hour", 2, 2, false)

		down.Store(true)
		f.forget()
		want("in an outage", 2, 3, true)
		want("again at once", 2, 3, true)
		down.Store(false)
		time.Sleep(failureLife)
		want("after the outage", 4, 4, false)
	})
}

func TestGetAfterForgetIsFresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		owner := newTasks(slog.New(slog.DiscardHandler), new(background.Queue).Join(func() {}))
		defer owner.stop()
		var origin atomic.Int64
		c := newCached(owner, func(context.Context) (int64, error) { v := origin.Load(); time.Sleep(time.Second); return v, nil })
		c.peek()
		synctest.Wait()
		origin.Store(1)
		c.forget()
		if got, _ := c.get(t.Context()); got != 1 {
			t.Errorf("got %d, from before forget", got)
		}
	})
}
