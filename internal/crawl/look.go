package crawl

import (
	"context"
	"hash/crc32"
	"hash/maphash"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/search"
)

// Between crawls, traffic says where to look again. It never adds a path, which
// may be a secret one: only the sitemap and the links of a page do.

const (
	// lookGap is the least time between two looks at a page, and between two passes that looks call for.
	lookGap = 15 * time.Second
	// After freeLooks that found no change, each doubles the page's gap, up to
	// maxLookGap: some pages differ in every answer.
	freeLooks  = 2
	maxLookGap = time.Hour
	// maxWatched pages have their answers remembered, and maxLooks may wait.
	maxWatched = 50_000
	maxLooks   = 1_000
)

// Looks that are not at one page.
const (
	lookAtSitemaps = "sitemaps"
	lookAtLinks    = "links"
)

// looks are the pages that may have changed. While none waits, they hold no goroutine and no timer.
type looks struct {
	// watching says that a look at the home page and the sitemaps is waiting.
	watching atomic.Bool
	// Only takeLooks uses these. version is the store's at the last pass that a look called for.
	pace    pacer
	version uint64

	mu      sync.Mutex
	watched map[uint64]*watch
	due     map[string]time.Time
	timer   *time.Timer // nil unless it is set
	running bool
}

type watch struct {
	// stamps are of the last answers. A page has one for each content coding.
	stamps [4]uint32
	looked time.Time
	// fruitless counts the looks since one found a change.
	fruitless int
}

// stampOf sums up what tells one answer of a page from the next. It is the same for a strong and a weak ETag.
func stampOf(header http.Header, length int64) uint32 {
	stamp := append(make([]byte, 0, 128), strings.TrimPrefix(header.Get("Etag"), "W/")...)
	return crc32.ChecksumIEEE(strconv.AppendInt(append(stamp, header.Get("Last-Modified")...), length, 10))
}

// Notice is told of any client's request. It has the home page and the sitemaps looked at within a minute.
func (c *Crawler) Notice() {
	if l := &c.looks; !l.watching.Load() && l.watching.CompareAndSwap(false, true) {
		at := time.Now()
		if next := c.nextWatch.Load(); next != nil && next.After(at) {
			at = *next
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		c.queueLook(lookAtSitemaps, at)
	}
}

// NoticePage is told that a client was given the page at an address, or its Markdown, with a header and a body of some length.
func (c *Crawler) NoticePage(address *url.URL, header http.Header, length int64) {
	l, stamp, spelt := &c.looks, stampOf(header, length), address.EscapedPath()
	if address.RawQuery != "" {
		spelt += "?" + address.RawQuery
	}
	l.mu.Lock()
	w := l.watched[maphash.String(pathSeed, spelt)]
	same := w != nil && slices.Contains(w.stamps[:], stamp)
	l.mu.Unlock()
	if same {
		return
	}
	path, ok := cleanAddress(address)
	if paths := c.candidates(path); len(paths) == 1 {
		path = paths[0]
	}
	stored, known := c.cfg.Store.Page(path)
	ok = ok && !stored.Diverted && (known || w == nil && c.neverPage(path) == "" && c.closed(c.policy.get(), path) == "")

	l.mu.Lock()
	defer l.mu.Unlock()
	w = l.watch(spelt)
	w.stamps = [...]uint32{stamp, w.stamps[0], w.stamps[1], w.stamps[2]}
	switch {
	case !ok:
	case !known: // the page above it may have begun to link it
		if above, ok := c.pageAbove(path); ok {
			c.lookSoon(above.Path, above.Checked)
		}
	case stored.Stamp != stamp && Reason(stored.Skip) != Refused && Reason(stored.Skip) != SignIn:
		c.lookSoon(path, stored.Checked)
	}
}

// pageAbove returns the nearest page in the index that a path lies below.
func (c *Crawler) pageAbove(path string) (search.Page, bool) {
	for path != "" {
		path = path[:max(0, strings.LastIndexAny(path, "/?"))]
		for _, above := range []string{path + "/", path} {
			if page, ok := c.cfg.Store.Page(above); ok && page.Listed() {
				return page, true
			}
		}
	}
	return search.Page{}, false
}

func (l *looks) watch(path string) *watch {
	key := maphash.String(pathSeed, path)
	if l.watched[key] == nil {
		if l.watched == nil || len(l.watched) >= maxWatched {
			l.watched = make(map[uint64]*watch)
		}
		l.watched[key] = new(watch)
	}
	return l.watched[key]
}

// lookSoon queues a look at what was last seen at some time. The caller holds the lock.
func (c *Crawler) lookSoon(path string, seen time.Time) {
	const maxDoublings = 10
	w := c.looks.watch(path)
	// A page that has gone that long without a look does not differ in every answer.
	if _, waiting := c.looks.due[path]; !waiting && time.Since(w.looked) > maxLookGap {
		w.fruitless = 0
	}
	if w.looked.After(seen) {
		seen = w.looked
	}
	c.queueLook(path, seen.Add(min(lookGap<<min(max(0, w.fruitless-freeLooks), maxDoublings), maxLookGap)))
}

func (c *Crawler) lookAgain(path string, seen time.Time) {
	c.looks.mu.Lock()
	defer c.looks.mu.Unlock()
	c.lookSoon(path, seen)
}

// queueLook has the caller hold the lock.
func (c *Crawler) queueLook(what string, at time.Time) {
	l := &c.looks
	if _, waiting := l.due[what]; waiting || len(l.due) >= maxLooks && strings.HasPrefix(what, "/") {
		return
	}
	if l.due == nil {
		l.due = make(map[string]time.Time)
	}
	if l.due[what] = at; !l.running {
		c.setLookTimer()
	}
}

func (l *looks) next() (what string, at time.Time) {
	for other, due := range l.due {
		if what == "" || due.Before(at) {
			what, at = other, due
		}
	}
	return what, at
}

func (c *Crawler) setLookTimer() {
	l := &c.looks
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	if what, at := l.next(); what != "" {
		l.timer = time.AfterFunc(time.Until(at), c.takeLooks)
	}
}

// drop forgets the looks that wait.
func (l *looks) drop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.due = nil; l.timer != nil {
		l.timer.Stop()
	}
	l.watching.Store(false)
}

// takeLooks makes those that are due, at the crawl's pace.
func (c *Crawler) takeLooks() {
	l, ctx := &c.looks, c.clients.enter()
	if ctx == nil {
		l.drop()
		return
	}
	defer c.clients.running.Done()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running {
		return
	}
	l.running = true
	for what, at := l.next(); what != "" && !at.After(time.Now()) && ctx.Err() == nil; what, at = l.next() {
		delete(l.due, what)
		l.watch(what).looked = time.Now()
		l.mu.Unlock()
		changed := false
		c.cfg.Turns.Work(ctx, func(ctx context.Context) {
			_ = c.guard(func() error { changed = c.look(ctx, what); return nil }) // guard has logged it
		})
		l.mu.Lock()
		if w := l.watch(what); changed {
			*w = watch{looked: w.looked} // the page may yet go back to an older stamp
		} else {
			w.fruitless++
		}
	}
	if l.running = false; ctx.Err() == nil {
		c.setLookTimer()
	}
}

// look reports whether it was worth making.
func (c *Crawler) look(ctx context.Context, what string) bool {
	if what == lookAtSitemaps {
		defer c.looks.watching.Store(false)
		c.nextWatch.Store(new(time.Now().Add(watchGap(1))))
	}
	pol := c.policy.get()
	if pol == nil || pol.sitemaps == nil {
		return true // a pass is about to see it
	}
	c.looks.pace.crawlDelay = pol.robots.CrawlDelay
	switch what {
	case lookAtLinks:
		// Some pages have new links in every answer. It is worth going on if the last pass changed the index.
		before := c.looks.version
		c.looks.version = c.cfg.Store.Version()
		c.wake()
		return c.looks.version != before
	case lookAtSitemaps:
		c.nextWatch.Store(new(time.Now().Add(watchGap(c.extendSitemaps(ctx, c.looks.pace.request, pol)))))
		if home := c.home.Load(); home != nil && (home.Loads == "" || time.Since(home.Checked) > renderedWatchGap) {
			c.lookAtPage(ctx, c.looks.pace.request, pol, home.Path)
		}
	default:
		return c.lookAtPage(ctx, c.looks.pace.request, pol, what)
	}
	return true
}

func (c *Crawler) lookAtPage(ctx context.Context, request requester, pol *policy, path string) (changed bool) {
	stored, ok := c.cfg.Store.Page(path)
	if !ok || c.closed(pol, path) != "" {
		return false
	}
	found, err := c.recheck(ctx, request, pol, pageRequest{path: path, known: stored})
	if err != nil {
		c.retryLook(path)
		return false
	}
	return found.page.Digest != stored.Digest || contends(found.page) != contends(stored)
}

// retryLook follows a look that failed, as in a deploy. After a few, it takes another visit.
func (c *Crawler) retryLook(path string) {
	c.looks.mu.Lock()
	defer c.looks.mu.Unlock()
	w := c.looks.watch(path)
	if clear(w.stamps[:]); w.fruitless <= freeLooks {
		c.lookSoon(path, time.Now())
	}
}

// noteLinks lets a page's links be read, and calls for a pass if the crawl may want one of them.
func (c *Crawler) noteLinks(found *finding, isStored bool) {
	before, _ := c.cfg.Store.Links(found.page.Path) // a pass reports a store that fails
	had := make(map[string]bool, len(before))
	for _, stored := range before {
		had[stored] = true
	}
	wanted := false
	for _, stored := range found.content.Links {
		l := storedLink(stored)
		c.trails.note(l, found.page.Path)
		if isStored && !wanted && !had[stored] && (l.kind == linkPlain || l.kind == linkSequel) {
			_, known := c.cfg.Store.Page(l.target)
			wanted = !known && c.neverPage(l.target) == "" && !c.acts(l.target) && !pagekind.IsBinaryAsset(plainPath(l.target))
		}
	}
	found.leadsOn = wanted
}
