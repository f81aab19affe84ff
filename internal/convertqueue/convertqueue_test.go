package convertqueue

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
)

func TestEnter(t *testing.T) {
	for name, c := range map[string]struct {
		size  int64
		turns int
	}{
		"small pages are bounded by processors": {size: 1, turns: max(2, runtime.GOMAXPROCS(0)/2)},
		"large pages are bounded by bytes":      {size: capacity / 2, turns: 2},
		"an outsize page runs alone":            {size: 2 * capacity, turns: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				for range c.turns {
					leave, err := Enter(t.Context(), c.size)
					if err != nil {
						t.Fatal(err)
					}
					defer leave()
				}
				if _, err := Enter(t.Context(), c.size); !errors.Is(err, ErrBusy) {
					t.Errorf("one more gave %v", err)
				}
				gone, cancel := context.WithCancel(t.Context())
				cancel()
				if _, err := Enter(gone, c.size); !errors.Is(err, context.Canceled) {
					t.Errorf("a client that has gone gave %v", err)
				}
			})
		})
	}
}
