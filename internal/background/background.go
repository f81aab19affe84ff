// Package background shares out the work that no client has asked for: probes,
// crawls, the front's rounds and the opening of indexes. Sites often have one
// origin between them, so only a few work at once.
//
// A site keeps its place in the queue for a whole turn, through the rests
// between its requests. So sites finish one after another, and few are half done.
package background

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Slots is how many sites work at once.
	Slots = 4
	// A site that has worked for slowAfter without a rest frees its slot.
	slowAfter = 2 * time.Second
	// MaxWithSlow is how many may be at work with those. It spares a slow origin that many share.
	MaxWithSlow = 2 * Slots
	// Past that cap, only sites work that have shown themselves quick, and have not been slow for slowMemory.
	slowMemory = 5 * time.Minute
	// MaxWithHurried is how many may be at work when clients wait on them.
	MaxWithHurried = 32

	// turnLength is how long a site keeps its place.
	turnLength = 10 * time.Second
	// hurryLength outlasts a client's wait, so that a small site is whole for its next request.
	hurryLength = 10 * time.Second
	// headStart puts a site with visitors before those without, but not for ever.
	headStart = 5 * time.Minute
)

// Queue is the budget of one process. The zero value is ready to use.
type Queue struct {
	mu      sync.Mutex
	working []*Site
	// Each is sorted by place.
	hurried, ordinary []*Site
	lastPlace         time.Time
	// recount fires when a site at work becomes slow.
	recount *time.Timer
}

// Site is one site's share. Its jobs use one slot together, since they wait for
// each other. A nil Site never waits for a turn.
type Site struct {
	queue  *Queue
	onIdle func()
	// hurriedUntil is in Unix nanoseconds.
	hurriedUntil atomic.Int64

	// The queue's lock guards the rest.
	jobs, unrested int
	line           *[]*Site      // the queue's list that holds the site, or nil
	admitted       chan struct{} // closed when it leaves that list for work
	place          time.Time
	turnEnds       time.Time // zero until the turn has begun
	workingSince   time.Time
	quickFrom      time.Time // zero until it has worked
	wasHurried     bool
}

// Join adds a site. onIdle is called whenever its last job has ended.
func (q *Queue) Join(onIdle func()) *Site { return &Site{queue: q, onIdle: onIdle} }

// jobKey holds the *Site in a job's context.
type jobKey struct{}

// Work calls job when it is the site's turn, or at once when ctx ends.
func (s *Site) Work(ctx context.Context, job func(context.Context)) {
	if s != nil {
		s.enter(ctx, 1)
		defer s.leave(1)
	}
	job(context.WithValue(ctx, jobKey{}, s))
}

// Rest waits for at least d, or until ctx ends. If ctx is a job's, other sites work
// meanwhile, and it waits for the site's turn too. A job rests on one goroutine only.
func Rest(ctx context.Context, d time.Duration) {
	s, _ := ctx.Value(jobKey{}).(*Site)
	if s != nil && (d > 0 || !s.goOn()) {
		s.leave(0)
		defer s.enter(ctx, 0)
	}
	if d > 0 {
		ctx, cancel := context.WithTimeout(ctx, d)
		defer cancel()
		<-ctx.Done()
	}
}

// Hurry says that a client is waiting on the site.
func (s *Site) Hurry() {
	now := time.Now()
	if s == nil || s.hurriedUntil.Load() > now.Add(hurryLength-time.Second).UnixNano() {
		return
	}
	s.hurriedUntil.Store(now.Add(hurryLength).UnixNano())
	q := s.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if s.line == &q.ordinary {
		s.moveTo(&q.hurried)
		q.admit()
	}
}

// Favour says that a visitor, who did not wait, would have gained by the work that is queued.
func (s *Site) Favour() {
	q := s.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if sooner := time.Now().Add(-headStart); s.line == &q.ordinary && sooner.Before(s.place) {
		s.place = sooner
		s.moveTo(&q.ordinary)
	}
}

// MayBurst reports whether the site may make several requests at once: a client waits on it, or no other site has work.
func (s *Site) MayBurst() bool {
	q := s.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	return s.isHurried() || len(q.working)+len(q.hurried)+len(q.ordinary) <= 1
}

func (s *Site) isHurried() bool { return time.Now().UnixNano() < s.hurriedUntil.Load() }

func (s *Site) turnIsOver() bool { return !s.turnEnds.IsZero() && time.Now().After(s.turnEnds) }

// goOn notes progress, and reports whether the turn lasts.
func (s *Site) goOn() bool {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	s.noteProgress()
	return !s.turnIsOver()
}

func (s *Site) noteProgress() {
	if s.line != &s.queue.working {
		return
	}
	now := time.Now()
	if now.Sub(s.workingSince) >= slowAfter {
		s.quickFrom = now.Add(slowMemory)
	} else if s.quickFrom.IsZero() {
		s.quickFrom = now
	}
	s.workingSince = now
}

func (s *Site) isQuick() bool { return !s.quickFrom.IsZero() && !time.Now().Before(s.quickFrom) }

func (s *Site) enter(ctx context.Context, newJobs int) {
	q := s.queue
	q.mu.Lock()
	s.jobs += newJobs
	if s.unrested++; s.unrested == 1 {
		if s.turnEnds.IsZero() || s.turnIsOver() {
			s.place, s.turnEnds = q.nextPlace(), time.Time{}
		}
		s.admitted = make(chan struct{})
		if s.isHurried() {
			s.moveTo(&q.hurried)
		} else {
			s.moveTo(&q.ordinary)
		}
		q.admit()
	}
	admitted := s.admitted
	q.mu.Unlock()
	select {
	case <-admitted:
	case <-ctx.Done():
	}
}

func (s *Site) leave(endedJobs int) {
	q := s.queue
	q.mu.Lock()
	s.jobs -= endedJobs
	if s.unrested--; s.unrested == 0 {
		s.noteProgress()
		s.moveTo(nil)
		q.admit()
	}
	idle := s.jobs == 0
	q.mu.Unlock()
	if idle {
		s.onIdle()
	}
}

// moveTo takes the site out of its list, and puts it in another unless that is nil.
func (s *Site) moveTo(line *[]*Site) {
	if old := s.line; old != nil {
		i := slices.Index(*old, s)
		*old = slices.Delete(*old, i, i+1)
	}
	if s.line = line; line != nil {
		i, _ := slices.BinarySearchFunc(*line, s.place, func(other *Site, place time.Time) int {
			if other.place.After(place) {
				return 1
			}
			return -1
		})
		*line = slices.Insert(*line, i, s)
	}
}

// nextPlace is the time, made later than the last place if the clock is coarse.
func (q *Queue) nextPlace() time.Time {
	if now := time.Now(); now.After(q.lastPlace) {
		q.lastPlace = now
	} else {
		q.lastPlace = q.lastPlace.Add(time.Nanosecond)
	}
	return q.lastPlace
}

// admit sets to work the sites that there is room for.
func (q *Queue) admit() {
	now := time.Now()
	for len(q.hurried) > 0 && len(q.working) < MaxWithHurried {
		q.start(q.hurried[0], now)
	}
	for len(q.ordinary) > 0 {
		brisk, unhurried, nextSlow := 0, 0, slowAfter
		for _, s := range q.working {
			if left := slowAfter - now.Sub(s.workingSince); left > 0 {
				brisk, nextSlow = brisk+1, min(nextSlow, left)
			}
			if !s.wasHurried {
				unhurried++
			}
		}
		next := -1
		switch {
		case unhurried == 0: // one slot is kept from the hurried, or busy sites could stop the others for good
			next = 0
		case brisk >= Slots:
		case len(q.working) < MaxWithSlow:
			next = 0
		case len(q.working) < MaxWithHurried:
			next = slices.IndexFunc(q.ordinary, (*Site).isQuick)
		}
		if next < 0 {
			if brisk > 0 {
				q.admitAfter(nextSlow)
			}
			return
		}
		q.start(q.ordinary[next], now)
	}
}

func (q *Queue) start(s *Site, now time.Time) {
	s.wasHurried, s.workingSince = s.line == &q.hurried, now
	if s.turnEnds.IsZero() {
		s.turnEnds = now.Add(turnLength)
	}
	s.moveTo(&q.working)
	close(s.admitted)
}

func (q *Queue) admitAfter(d time.Duration) {
	if q.recount != nil {
		q.recount.Stop()
	}
	q.recount = time.AfterFunc(d, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.admit()
	})
}
