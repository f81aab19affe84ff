// Package crawl keeps a site's index in step with what an anonymous visitor can
// see, and answers searches and reads from it.
package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/robots"
	"example.org/agentready/internal/search"
)

const (
	// firstRetry follows a crawl that met failures. The wait then doubles.
	firstRetry = 2 * time.Second
	// maxOutageRetry is the longest wait for an origin that is down. For single
	// pages that fail, the longest wait is the interval.
	maxOutageRetry = time.Minute
	// secondLook is when pages that vanished are looked for again: a deploy or a
	// maintenance page should not empty the index for a whole interval.
	secondLook = 10 * time.Minute
)

// Config describes a site and how to crawl it. Only Options, Exclude and Fingerprint may be zero.
type Config struct {
	Options
	// Origin is the site's public scheme and host.
	Origin *url.URL
	// Transport must ask as an anonymous visitor and remove content codings.
	Transport http.RoundTripper
	// Robots returns the site's robots.txt. It is asked often, so it should remember its answer a while.
	Robots func(context.Context) (*robots.File, error)
	// Store may be shared with the crawler of the previous configuration.
	Store *search.Store

	Convert func(context.Context, markdown.Page) (*markdown.Document, error)
	// Fingerprint changes with whatever changes Convert's output.
	Fingerprint string
	// MaxSize is the largest page, in bytes of HTML.
	MaxSize int64

	// Exclude is given clean, unescaped paths, like http.Request.URL.Path.
	Exclude  func(path string) bool
	Interval time.Duration

	Logger *slog.Logger
}

// Crawler crawls one site under one configuration. It is safe for concurrent use.
type Crawler struct {
	cfg   Config
	basis string // of every conversion; a page stored under another is converted again
	born  time.Time

	policy   watched[policy]
	home     atomic.Pointer[search.Page]
	identity atomic.Pointer[identity]
	refresh  chan struct{}
	// delisted says that a page has left the index since the last pass.
	delisted chan struct{}
	// published says that the sitemaps have gained a page.
	published chan struct{}
	// nextReread is when a client may next have the sitemaps read, or nil for at once.
	nextReread atomic.Pointer[time.Time]
	hold       hold
	clients    clientRequests
	doubts     doubts
	listing    listingCache

	openPaths atomic.Pointer[openPaths]

	ready     chan struct{}
	markReady func()

	statusMu sync.Mutex
	status   Status
}

// New returns a crawler, which does nothing until Run.
func New(cfg Config) *Crawler {
	if cfg.Exclude == nil {
		cfg.Exclude = func(string) bool { return false }
	}
	cfg.MaxPages = cmp.Or(cfg.MaxPages, defaultMaxPages)
	c := &Crawler{
		cfg:       cfg,
		basis:     digest([]byte(cfg.Fingerprint), []byte(cfg.Origin.String()), fmt.Append(nil, cfg.MaxSize)),
		born:      time.Now(),
		refresh:   make(chan struct{}, 1),
		delisted:  make(chan struct{}, 1),
		published: make(chan struct{}, 1),
		ready:     make(chan struct{}),
		status:    Status{State: stateStopped},
		doubts:    doubts{pending: map[string]chan struct{}{}},
	}
	c.markReady = sync.OnceFunc(func() { close(c.ready) })
	c.clients.init()
	c.identity.Store(new(identity))
	for _, page := range cfg.Store.Pages() {
		if page.Home && page.Digest != "" && !c.excluded(page.Path) {
			c.noteHome(page)
			c.markReady()
		}
	}
	return c
}

// Ready is closed once the home page is in the index, or the first try at it has failed.
func (c *Crawler) Ready() <-chan struct{} { return c.ready }

// Refresh forgets every confirmation and Retry-After, and starts a crawl that fetches each page whole.
func (c *Crawler) Refresh() {
	c.clients.forgetAll()
	c.hold.release()
	c.clients.hold.release()
	signal(c.refresh)
}

func signal(pending chan<- struct{}) {
	select {
	case pending <- struct{}{}:
	default:
	}
}

// A round brings every page up to date. It takes several passes if some fail.
type round struct {
	// since is the age at which a stored page needs no request.
	since time.Time
	// forced distrusts validators.
	forced bool
	// ends is zero until the first pass is through.
	ends  time.Time
	retry time.Duration
	// sitemapsRead spares later passes what may be hundreds of files, each costly to make.
	sitemapsRead bool
}

// Run crawls until ctx ends, and returns once all its requests have. It may
// then be called again. Pages are confirmed and read only while it runs.
func (c *Crawler) Run(ctx context.Context) {
	started := time.Now()
	c.clients.start(ctx)
	defer func() {
		c.clients.stop()
		c.policy.set(nil)
		c.updateStatus(func(s *Status) { s.State, s.Queued, s.NextCrawl = stateStopped, 0, time.Time{} })
	}()

	r := round{since: started.Add(-c.cfg.Interval)}
	for ctx.Err() == nil {
		work, cancel := context.WithCancel(ctx)
		done := make(chan struct{})
		lost := c.cfg.Store.Lost()
		go func() {
			defer close(done)
			c.cycle(work, &r, started)
		}()
		refreshed := false
		select {
		case <-done:
		case <-lost:
		case <-c.refresh:
			refreshed = true
		}
		cancel()
		<-done
		if now := time.Now(); refreshed || !r.ends.IsZero() && !now.Before(r.ends) {
			r = round{since: now, forced: refreshed}
		}
	}
}

// cycle makes one pass, and returns when the next is due.
func (c *Crawler) cycle(ctx context.Context, r *round, started time.Time) {
	select {
	case <-c.delisted:
	default:
	}
	p, before := newPass(c, r), len(c.Listing().Pages)
	err := c.guard(func() error { return p.run(ctx) })
	c.identify()
	c.markReady()
	if ctx.Err() != nil {
		return
	}
	if err == nil && r.ends.IsZero() {
		if r.ends = time.Now().Add(c.cfg.Interval); p.listed < before/2 {
			r.ends = time.Now().Add(min(secondLook, c.cfg.Interval))
		}
	}
	r.retry = min(max(2*r.retry, firstRetry), c.cfg.Interval)
	wait := time.Until(r.ends)
	switch {
	case err != nil:
		r.retry = min(r.retry, maxOutageRetry)
		wait = r.retry
	case p.lastFailure != nil:
		wait = min(wait, r.retry)
	case p.listed == 0 && !p.policy.sitemaps.found: // the site may not have been deployed yet
		wait = min(wait, r.retry, secondLook)
	}
	c.reportPass(p, err, wait)

	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	go func() {
		select {
		case <-c.published:
			cancel()
		case <-ctx.Done():
		}
	}()
	if err == nil {
		changed := false
		_ = c.guard(func() error { changed = c.verify(ctx, &p.pace, started); return nil }) // guard has logged it
		if changed {
			return
		}
	}
	select {
	case <-ctx.Done():
	case <-c.delisted:
		sleep(ctx, secondLook)
	}
}

// guard keeps a panic on one of our goroutines from taking the server down.
func (c *Crawler) guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.cfg.Logger.Error("panic in the crawl", "cause", cause, "stack", string(debug.Stack()))
			err = errors.New("internal error; see the log")
		}
	}()
	return work()
}

// A watched holds a value that others can wait for.
type watched[T any] struct {
	mu      sync.Mutex
	value   *T
	changed chan struct{}
}

func (w *watched[T]) get() *T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.value
}

func (w *watched[T]) set(value *T) { w.update(func(*T) *T { return value }) }

func (w *watched[T]) update(next func(*T) *T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.value = next(w.value)
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

// await returns the value once it is set and passes ok, or nil if ctx ends first.
func (w *watched[T]) await(ctx context.Context, ok func(*T) bool) *T {
	for {
		w.mu.Lock()
		if w.changed == nil {
			w.changed = make(chan struct{})
		}
		value, changed := w.value, w.changed
		w.mu.Unlock()
		if value != nil && ok(value) {
			return value
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}
