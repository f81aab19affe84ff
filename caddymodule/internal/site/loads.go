package site

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/agentready/internal/front"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/rendered"
)

// A rendering is the anonymous visitor's, and all clients share it, as they do the
// index. So it goes only to a client that could itself load all that it was made from.

const (
	// maxLoadChecks are remembered, each for pageCheckLife.
	maxLoadChecks = 10_000
	loadPatience  = 10 * time.Second
)

var (
	errLoadRefused = errors.New("is refused to this client")
	errLoadClosed  = errors.New("is not known to be open at the proxy or CDN in front")
)

type loadCheckKey struct {
	client  identity
	fronted bool
	loads   rendered.Loads
}

type loadCheck struct {
	refusal error
	at      time.Time
}

// mayLoad returns why this client must not have what was made from these addresses, or nil.
func (req *Request) mayLoad(ctx context.Context, loads rendered.Loads) error {
	if loads == "" {
		return nil
	}
	checks, key := req.site.loadChecks, loadCheckKey{req.identity(), req.fronted(), loads}
	if known, _ := checks.Get(key); time.Since(known.at) < pageCheckLife {
		return known.refusal
	}
	ctx, cancel := context.WithTimeout(ctx, loadPatience)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(pageCheckSlots)
	began := time.Now()
	for target := range loads.All() {
		key.loads = rendered.Loads(target)
		known, _ := checks.Get(key)
		if time.Since(known.at) < pageCheckLife && known.refusal == nil { // pages have most of their scripts in common
			continue
		}
		own := key
		group.Go(func() error {
			err := req.checkLoad(ctx, target)
			if err == nil {
				checks.Add(own, loadCheck{at: began})
			}
			return err
		})
	}
	err := group.Wait()
	if key.loads = loads; err == nil || errors.Is(err, errLoadRefused) { // the front remembers for itself
		checks.Add(key, loadCheck{err, began})
	}
	return err
}

// checkLoad repeats the client's request for one address, without its credentials.
func (req *Request) checkLoad(ctx context.Context, target string) error {
	s, address := req.site, req.origin().atEscaped(target)
	if req.fronted() && s.front.CheckLoad(ctx, req.Arrival, target) != front.Open {
		return fmt.Errorf("%s, which the page loads, %w", address.EscapedPath(), errLoadClosed)
	}
	if err := s.pageCheckSlots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.pageCheckSlots.Release(1)
	ctx, release := context.WithCancel(ctx)
	defer release()
	got, err := req.asClient(isCallOrCredential)(ctx, address, "*/*")
	if err != nil || got.status == http.StatusOK && !httpfield.IsHTML(got.header) {
		return err
	}
	// It may want a POST or a key from everyone, or be a page.
	anonymous, err := s.asAnonymous(ctx, address, "*/*")
	if err == nil && (got.status != anonymous.status || httpfield.IsHTML(got.header) != httpfield.IsHTML(anonymous.header)) {
		return fmt.Errorf("%s, which the page loads, %w", address.EscapedPath(), errLoadRefused)
	}
	return err
}

// isLoad reports whether an answer that came through the front is the one that the server has.
func (s *Site) isLoad(ctx context.Context, target *url.URL, status int, header http.Header, body []byte) (bool, error) {
	if status == http.StatusOK && !httpfield.IsHTML(header) {
		return true, nil
	}
	own, err := s.asAnonymous(ctx, target, "*/*")
	if err != nil || own.status != status || httpfield.IsHTML(own.header) != httpfield.IsHTML(header) {
		return false, err
	}
	if status == http.StatusOK {
		return s.isPage(ctx, target, header, body)
	}
	return true, nil
}

// loadsOf returns what the index's page at an escaped path was rendered from.
func (s *Site) loadsOf(path string) rendered.Loads {
	if crawler := s.index.crawler(); crawler != nil {
		return crawler.Loads(path)
	}
	return ""
}
