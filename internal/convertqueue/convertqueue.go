// Package convertqueue bounds the conversions that run at once in the whole process, so
// that agents and the crawl leave processors and memory for people's pages.
package convertqueue

import (
	"context"
	"errors"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// capacity is the HTML being converted at once. A parsed page takes many
	// times its size, so bytes are bounded as well as processors.
	capacity = 32 << 20
	// patience is how long a conversion waits for its turn.
	patience = 10 * time.Second
)

// ErrBusy means that a conversion's turn did not come in time.
var ErrBusy = errors.New("too many conversions are running")

var running = semaphore.NewWeighted(capacity)

// Enter waits for a turn to convert size bytes of HTML. The caller must call leave.
func Enter(ctx context.Context, size int64) (leave func(), err error) {
	// Half the processors, but two at least, so that one large page stalls nobody.
	slots := int64(max(2, runtime.GOMAXPROCS(0)/2))
	weight := min(max(size, capacity/slots), capacity)
	if !running.TryAcquire(weight) {
		waiting, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if running.Acquire(waiting, weight) != nil {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, ErrBusy
		}
	}
	return func() { running.Release(weight) }, nil
}
