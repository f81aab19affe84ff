package crawl

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"example.org/agentready/internal/background"
)

const (
	// restFactor is the rest after a request, in multiples of the time it took:
	// the origin works for the crawl a fifth of the time.
	restFactor = 4
	// maxCrawlDelay still lets a day's crawl take in 1,440 pages.
	maxCrawlDelay = time.Minute

	firstBackoff = time.Second
	maxBackoff   = time.Minute

	// A throttle doubles each time the origin begins to refuse the pace, and
	// each answer takes a throttleEase-th part off it.
	firstThrottle = 100 * time.Millisecond
	maxThrottle   = 10 * time.Second
	throttleEase  = 50
)

// A hold is how long the origin's Retry-After keeps requests back.
type hold struct {
	mu    sync.Mutex
	until time.Time
}

func (h *hold) extend(d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if until := time.Now().Add(d); until.After(h.until) {
		h.until = until
	}
}

func (h *hold) release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.until = time.Time{}
}

func (h *hold) remaining() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Until(h.until)
}

// A pacer spaces the requests of the background crawl, which makes one at a time.
type pacer struct {
	crawler    *Crawler
	crawlDelay time.Duration
	backoff    time.Duration
	// throttle outlasts the backoff, so that the crawl settles under a rate limit.
	throttle time.Duration
	// hurry skips the rests, but not Retry-After.
	hurry bool
	next  time.Time
}

// request is a requester.
func (p *pacer) request(ctx context.Context, u *url.URL, header http.Header, read responseReader) error {
	c := p.crawler
	if !p.hurry {
		background.Rest(ctx, time.Until(p.next))
	}
	background.Rest(ctx, c.hold.remaining())
	if ctx.Err() != nil {
		return ctx.Err()
	}
	c.updateStatus(func(s *Status) { s.Requests++ })
	start := time.Now()
	err := c.request(ctx, u, header, read)
	took := time.Since(start)

	rest := max(restFactor*took, min(p.crawlDelay, maxCrawlDelay))
	if c.cfg.Rate > 0 {
		rest = time.Duration(float64(time.Second)/c.cfg.Rate) - took
	}
	if fail, ok := errors.AsType[*failure](err); ok && fail.tooFast && p.backoff == 0 {
		p.throttle = min(max(2*p.throttle, firstThrottle), maxThrottle)
	}
	if err != nil {
		p.backoff = min(max(2*p.backoff, firstBackoff), maxBackoff)
	} else {
		p.backoff, p.throttle = 0, p.throttle-p.throttle/throttleEase
	}
	p.next = time.Now().Add(max(rest, p.backoff, p.throttle))
	return err
}
