package browser

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	maxTabs = 3
	// maxWaiting and maxUnknownWaiting count pages, however many clients wait for each.
	maxWaiting        = 64
	maxUnknownWaiting = 8
	waitTimeout       = 15 * time.Second
	// Unknown pages have one tab, for unknownBurst at a stretch and then for unknownShare of the time.
	unknownBurst = 30 * time.Second
	unknownShare = 0.1
)

var (
	errNoTab      = &Error{Reason: Busy, Err: errors.New("no tab is free")}
	errShareSpent = &Error{Reason: Busy, Err: errors.New("unknown pages have had their share of the browser")}
)

// tabs gives out turns in the browser.
type tabs struct {
	all, unknown            chan struct{}
	waiting, unknownWaiting atomic.Int32
	// share counts the milliseconds that unknown pages may still take.
	share *rate.Limiter
}

func newTabs() *tabs {
	return &tabs{
		all: make(chan struct{}, maxTabs), unknown: make(chan struct{}, 1),
		share: rate.NewLimiter(unknownShare*1000, int(unknownBurst.Milliseconds())),
	}
}

// take waits for a tab. The page is an unknown one until known is closed.
func (t *tabs) take(ctx context.Context, known <-chan struct{}) (release func(), _ *Error) {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	unknown, err := t.admit(ctx, known)
	if err != nil {
		return nil, err
	}
	if !t.wait(ctx) {
		if unknown {
			<-t.unknown
		}
		return nil, errNoTab
	}
	began := time.Now()
	return func() {
		<-t.all
		if unknown {
			t.share.ReserveN(time.Now(), min(int(time.Since(began).Milliseconds()), t.share.Burst()))
			<-t.unknown
		}
	}, nil
}

// admit lets unknown pages through one at a time, and reports whether this is one.
func (t *tabs) admit(ctx context.Context, known <-chan struct{}) (unknown bool, _ *Error) {
	if isClosed(known) {
		return false, nil
	}
	defer t.unknownWaiting.Add(-1)
	if t.unknownWaiting.Add(1) > maxUnknownWaiting {
		return false, errNoTab
	}
	select {
	case <-known:
		return false, nil
	case <-ctx.Done():
		return false, errNoTab
	case t.unknown <- struct{}{}:
	}
	if t.share.Tokens() <= 0 {
		<-t.unknown
		return false, errShareSpent
	}
	return true, nil
}

func (t *tabs) wait(ctx context.Context) bool {
	defer t.waiting.Add(-1)
	if t.waiting.Add(1) > maxWaiting {
		return false
	}
	select {
	case t.all <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
