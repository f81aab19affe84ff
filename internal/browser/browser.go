// Package browser renders pages that need JavaScript, in Chromium.
//
// The browser has no network. Each request of a page is caught, judged and
// answered from here, and whatever is not caught meets a proxy that cannot exist.
package browser

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// idleTimeout is longer than any cache lifetime, so the cache ends with the browser.
	idleTimeout = 2 * time.Minute
	// restartPause keeps a browser that cannot start from being tried for each request.
	restartPause = 10 * time.Second
)

var errClosed = errors.New("the browser is closed")

// opened holds the process's browsers, so that sites and reloads share them.
var opened = struct {
	sync.Mutex
	browsers map[source]*Browser
}{browsers: map[source]*Browser{}}

// A Browser is a Chromium that runs while there are pages to render. It is safe for concurrent use.
type Browser struct {
	source source
	users  int // guarded by opened
	tabs   *tabs
	cache  *cache

	idleTimeout, pageTimeout time.Duration

	// life ends with the last Close.
	life context.Context
	end  context.CancelFunc

	mu       sync.Mutex
	running  *instance
	pages    int
	idle     *time.Timer
	startErr error
	retryAt  time.Time
}

// Open returns the process's Browser for a program or a DevTools URL, or for
// the Chromium on the PATH if target is empty. It starts and dials nothing.
// Each Open needs one Close.
func Open(target string) (*Browser, error) {
	src, err := find(target)
	if err != nil {
		return nil, err
	}
	opened.Lock()
	defer opened.Unlock()
	b := opened.browsers[src]
	if b == nil {
		b = newBrowser(src)
		opened.browsers[src] = b
	}
	b.users++
	return b, nil
}

func newBrowser(src source) *Browser {
	b := &Browser{source: src, tabs: newTabs(), cache: newCache(), idleTimeout: idleTimeout, pageTimeout: pageTimeout}
	b.life, b.end = context.WithCancel(context.Background())
	return b
}

// Close undoes one Open. The last ends the renderings under way and waits for
// the program to exit. A remote browser is left running.
func (b *Browser) Close() {
	opened.Lock()
	b.users--
	last := b.users == 0
	if last {
		delete(opened.browsers, b.source)
	}
	opened.Unlock()
	if last {
		b.shutDown()
	}
}

func (b *Browser) shutDown() {
	b.end()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
}

// use returns the running browser, and starts one if there is none. After a success the caller calls release.
func (b *Browser) use() (*instance, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life.Err() != nil {
		return nil, errClosed
	}
	if b.running == nil || b.running.ctx.Err() != nil {
		b.stop()
		if time.Now().Before(b.retryAt) {
			return nil, b.startErr
		}
		if b.running, b.startErr = start(b.life, b.source); b.startErr != nil {
			b.retryAt = time.Now().Add(restartPause)
			return nil, b.startErr
		}
	}
	b.pages++
	return b.running, nil
}

func (b *Browser) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pages--
	if b.idle == nil {
		b.idle = time.AfterFunc(b.idleTimeout, b.stopIfIdle)
	}
	b.idle.Reset(b.idleTimeout)
}

func (b *Browser) stopIfIdle() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pages == 0 {
		b.stop()
		b.cache.clear()
	}
}

// stop needs b.mu.
func (b *Browser) stop() {
	if b.running != nil {
		b.running.stop()
		b.running = nil
	}
}
