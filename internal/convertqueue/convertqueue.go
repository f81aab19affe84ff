// Package convertqueue bounds the conversions that run at once in the whole process, so
// that agents and the crawl leave processors and memory for people's pages.
package convertqueue

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"example.org/agentready/internal/memory"
)

const (
	// patience is how long a conversion waits for its turn.
	patience = 2 * time.Second
	// smallCost is that of an ordinary page of about 300 KB, which converts in a few milliseconds.
	smallCost = 4 << 20
	// collectShare is the part of the large lane above which a conversion's garbage is collected at once.
	collectShare = 4
)

var (
	// ErrBusy means that a conversion's turn did not come in time.
	ErrBusy = errors.New("too many conversions are running")
	// ErrTooLarge means that a conversion would not fit even alone.
	ErrTooLarge = errors.New("converting the page would take more memory than the process's limit allows")
)

// queue has a lane for ordinary pages, so that they never wait for large ones.
type queue struct{ small, large *lane }

func newQueue(shares memory.Shares, processors int) queue {
	return queue{
		small: newLane(max(2, processors/2), shares.SmallParses),
		large: newLane(max(2, processors/4), shares.LargeParses),
	}
}

var process = sync.OnceValue(func() queue { return newQueue(memory.Process(), runtime.GOMAXPROCS(0)) })

// Enter waits for a site's turn at work that takes cost bytes of memory. The caller must call leave.
func Enter(ctx context.Context, site memory.Site, cost int64) (leave func(), err error) {
	return process().enter(ctx, site, cost)
}

func (q queue) enter(ctx context.Context, site memory.Site, cost int64) (leave func(), err error) {
	l := q.large
	if cost <= min(smallCost, q.small.capacity) {
		l = q.small
	}
	if cost > l.capacity {
		return nil, ErrTooLarge
	}
	t := &turn{cost: cost, come: make(chan struct{})}
	l.join(site, t)
	select {
	case <-t.come:
		return func() {
			// The memory is not free until it is collected, and the next page would outrun the collector.
			if cost > q.large.capacity/collectShare {
				runtime.GC()
			}
			l.leave(site, t)
		}, nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(patience):
		err = ErrBusy
	}
	l.leave(site, t)
	return nil, err
}

// lane gives the sites that wait equal amounts of work, as fair queueing does with packets.
type lane struct {
	capacity int64

	mu    sync.Mutex
	slots int
	free  int64
	lines map[memory.Site]*line
	// clock is the work that the site last served had had. A site that joins starts there.
	clock int64
}

// line is one site's turns, from when they are asked for until they end.
type line struct {
	waiting []*turn
	running int
	had     int64
}

type turn struct {
	cost int64
	come chan struct{}
}

func newLane(slots int, capacity int64) *lane {
	return &lane{capacity: capacity, slots: slots, free: capacity, lines: map[memory.Site]*line{}}
}

func (l *lane) join(site memory.Site, t *turn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.lines[site]
	if own == nil {
		own = new(line)
		l.lines[site] = own
	}
	if len(own.waiting) == 0 {
		own.had = max(own.had, l.clock)
	}
	own.waiting = append(own.waiting, t)
	l.serve()
}

// leave ends a turn, whether or not it has come.
func (l *lane) leave(site memory.Site, t *turn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own := l.lines[site]
	if i := slices.Index(own.waiting, t); i >= 0 {
		own.waiting = slices.Delete(own.waiting, i, i+1)
	} else {
		own.running--
		l.slots, l.free = l.slots+1, l.free+t.cost
	}
	if own.running+len(own.waiting) == 0 {
		delete(l.lines, site)
	}
	l.serve()
}

// serve starts the turns after which their sites will have had the least.
func (l *lane) serve() {
	for l.slots > 0 {
		var next *line
		for _, other := range l.lines {
			if len(other.waiting) > 0 && (next == nil || other.had+other.waiting[0].cost < next.had+next.waiting[0].cost) {
				next = other
			}
		}
		if next == nil || next.waiting[0].cost > l.free {
			return
		}
		t := next.waiting[0]
		l.clock = max(l.clock, next.had)
		next.waiting, next.running, next.had = next.waiting[1:], next.running+1, next.had+t.cost
		l.slots, l.free = l.slots-1, l.free-t.cost
		close(t.come)
	}
}
