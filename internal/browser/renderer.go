package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"runtime/debug"
	"sync"
	"time"

	"example.org/agentready/internal/rendered"
)

// ContentType is that of Result.HTML, whatever the shell's was.
const ContentType = "text/html; charset=utf-8"

// Options are a site's settings.
type Options struct {
	// Allow lists the other hosts that pages may load from, as host or
	// host:port. Without a port it means 80 and 443. A host named here is
	// reached even if its address is private.
	Allow []string
}

// A Page is a shell to render.
type Page struct {
	// URL is the page's public address, with http or https.
	URL *url.URL
	// Shell is the HTML that the site gave for it, without content coding. It is not retained.
	Shell []byte
	// ContentType is the shell's Content-Type header, which may name its charset.
	ContentType string
	// Known says that the site itself names this address, query included, as in
	// a link or a sitemap. Other pages get only a small share of the browser.
	Known bool
}

// A Result is a rendered page. It is shared, and must not be modified.
type Result struct {
	// HTML is the settled document, with open shadow roots in place, and
	// without scripts, styles and what they hide.
	HTML []byte
	// URL is where the page ended, on its own site and without a fragment. Links resolve against it.
	URL *url.URL
	// Redirected reports that URL has another path than was asked for.
	Redirected bool
	// NotFound reports that the app says there is no such page.
	NotFound bool
	// Loads are the scripts, data and other pages of its own site that went into it.
	Loads rendered.Loads
	Refusals
}

// A Renderer renders the pages of one site. It is safe for concurrent use, and needs no closing.
type Renderer struct {
	browser *Browser
	allowed map[string]bool
	// render is the browser's work, which tests of sharing do without.
	render func(Page, http.RoundTripper) outcome

	mu sync.Mutex
	// flights has one rendering for each address, so a shell that differs each time takes one tab at most.
	flights map[string]*flight
}

// A flight is a rendering under way.
type flight struct {
	key key
	// known is closed once any caller knows the page, and done once the outcome is set.
	known, done chan struct{}
	outcome
}

// Renderer returns a Renderer that shares no results with any other.
func (b *Browser) Renderer(opts Options) (*Renderer, error) {
	allowed, err := parseHosts(opts.Allow)
	if err != nil {
		return nil, err
	}
	r := &Renderer{browser: b, allowed: allowed, flights: map[string]*flight{}}
	r.render = r.inBrowser
	return r, nil
}

// Render runs a page's scripts and returns what they made. The error is ctx's, or an *Error.
//
// The page's requests to its own host go through site, several at a time and
// with absolute URLs. Other callers get the same result, so site must act for
// an anonymous visitor. The rendering goes on if ctx ends, so site must outlast
// the call, and it sees none of ctx's values.
func (r *Renderer) Render(ctx context.Context, page Page, site http.RoundTripper) (*Result, error) {
	k := key{renderer: r, url: page.URL.String(), shell: digest(page.Shell)}
	if o, ok := r.browser.cache.get(k); ok {
		return o.unpack()
	}
	for began := time.Now(); time.Since(began) < waitTimeout; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f := r.join(k, page, site)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-f.done:
		}
		// A known page may have joined just as the unknown one was turned away.
		if f.key == k && (!page.Known || f.err != errShareSpent) {
			return f.unpack()
		}
	}
	return nil, errNoTab
}

// join returns the flight for an address, and starts one if there is none.
func (r *Renderer) join(k key, page Page, site http.RoundTripper) *flight {
	r.mu.Lock()
	defer r.mu.Unlock()
	f, flying := r.flights[k.url]
	if !flying {
		f = &flight{key: k, known: make(chan struct{}), done: make(chan struct{})}
		r.flights[k.url] = f
	}
	if page.Known && !isClosed(f.known) {
		close(f.known)
	}
	if !flying {
		address := *page.URL
		address.User = nil
		go r.fly(f, Page{URL: &address, Shell: append([]byte(nil), page.Shell...), ContentType: page.ContentType}, site)
	}
	return f
}

func (r *Renderer) fly(f *flight, page Page, site http.RoundTripper) {
	defer func() {
		if v := recover(); v != nil {
			f.outcome = outcome{err: panicked(v)}
		}
		r.mu.Lock()
		delete(r.flights, f.key.url)
		r.mu.Unlock()
		close(f.done)
	}()
	b := r.browser
	// Another flight may have landed since the caller looked.
	if o, ok := b.cache.get(f.key); ok {
		f.outcome = o
		return
	}
	release, err := b.tabs.take(b.life, f.known)
	if err != nil {
		f.err = err
		return
	}
	defer release()
	f.outcome = r.render(page, site)
	b.cache.put(f.key, f.outcome, isClosed(f.known))
}

func (r *Renderer) inBrowser(page Page, site http.RoundTripper) outcome {
	in, err := r.browser.use()
	if err != nil {
		return outcome{err: &Error{Reason: Unavailable, Err: err}}
	}
	defer r.browser.release()
	return in.render(newTraffic(page, site, r.allowed), r.browser.pageTimeout)
}

func panicked(v any) *Error {
	return &Error{Reason: Crashed, Err: fmt.Errorf("panic: %v\n%s", v, debug.Stack())}
}
