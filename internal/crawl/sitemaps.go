package crawl

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"net/url"
	"slices"
	"strings"

	"example.org/agentready/internal/sitemap"
)

const (
	// maxSitemapFiles covers the largest indexes that plugins write, at 1,000 pages a file.
	maxSitemapFiles = 500
	// maxSitemapPaths are remembered for reading, at about 20 bytes each. More are
	// if max_pages asks for it.
	maxSitemapPaths = 500_000
)

// usualSitemaps are tried in turn when robots.txt leads to none.
var usualSitemaps = []string{"/sitemap.xml", "/sitemap_index.xml"}

var pathSeed = maphash.MakeSeed()

// sitemaps is what the origin's sitemaps list.
type sitemaps struct {
	found bool
	paths map[uint64]struct{}
	// err is set if a file could not be read whole, so that more may be listed.
	err error
}

// binding reports whether the origin has a sitemap, or may have. Its pages are then the only ones.
func (s *sitemaps) binding() bool { return s.found || s.err != nil }

func (s *sitemaps) lists(path string) bool {
	if s == nil {
		return false
	}
	_, ok := s.paths[maphash.String(pathSeed, path)]
	return ok
}

// An inventory is what the sitemaps give a pass to do.
type inventory struct {
	sitemaps
	// ordered holds the first paths, as many as a pass can visit.
	ordered []string
	skipped map[Reason]int
}

// A sitemapReader reads a site's sitemaps, following indexes.
type sitemapReader struct {
	inventory
	pass  *pass
	asked map[string]bool
}

// readSitemaps asks the origin once a round: there may be hundreds of files, each costly to make.
func (p *pass) readSitemaps(ctx context.Context, named []string) *inventory {
	if p.round.inventory != nil {
		return p.round.inventory
	}
	r := &sitemapReader{pass: p, asked: make(map[string]bool)}
	r.paths, r.skipped = make(map[uint64]struct{}), make(map[Reason]int)
	r.readAll(ctx, named)
	for _, path := range usualSitemaps {
		if !r.binding() {
			r.readAll(ctx, []string{path})
		}
	}
	read := new(r.inventory)
	if r.found && r.err == nil && ctx.Err() == nil {
		p.round.inventory = read
	}
	return read
}

func (r *sitemapReader) readAll(ctx context.Context, addresses []string) {
	c := r.pass.crawler
	queue := slices.Clone(addresses)
	for i := 0; i < len(queue) && len(r.asked) < maxSitemapFiles && !r.full() && ctx.Err() == nil; i++ {
		u, err := c.cfg.Origin.Parse(queue[i])
		if err != nil || r.asked[u.RequestURI()] {
			continue
		}
		r.asked[u.RequestURI()] = true
		err = c.fetchFile(ctx, r.pass.pace.request, u, func(body io.Reader) error {
			watched := &errorWatcher{Reader: body}
			file, err := sitemap.Read(watched)
			if err != nil {
				return watched.err
			}
			// Said at once, or a sitemap of ours would be advertised while the rest are read.
			c.updateStatus(func(s *Status) { s.Source = cmp.Or(s.Source, "sitemap") })
			if file.Kind == sitemap.Index {
				for _, entry := range file.Entries[:min(len(file.Entries), max(0, 2*maxSitemapFiles-len(queue)))] {
					queue = append(queue, entry.URL)
				}
			} else {
				r.add(file.Entries)
			}
			return watched.err
		})
		r.pass.pace.hurry = false
		if err != nil {
			r.err = err
			r.pass.noteFailure(err)
			if r.pass.failing() {
				return
			}
		}
	}
}

func (r *sitemapReader) full() bool {
	return len(r.paths) >= max(maxSitemapPaths, r.pass.maxVisits())
}

// add takes the entries on this site. A file that names the site nowhere is
// taken to call it by its first host, such as the origin's internal name.
func (r *sitemapReader) add(entries []sitemap.Entry) {
	c := r.pass.crawler
	r.found = true
	var alias string
	for _, entry := range entries {
		if u, err := url.Parse(entry.URL); err == nil && c.isOwn(u) {
			alias = ""
			break
		} else if err == nil && alias == "" {
			alias = u.Host
		}
	}
	for _, entry := range entries {
		u, err := url.Parse(entry.URL)
		if err != nil || r.full() {
			continue
		}
		if isWeb(u) && strings.EqualFold(u.Host, alias) {
			u.Host = c.cfg.Origin.Host
		}
		if path, ok := c.ownPath(r.pass.policy, u); ok && !r.lists(path) {
			r.paths[maphash.String(pathSeed, path)] = struct{}{}
			if reason := r.pass.barred(path); reason != "" {
				r.skipped[reason]++
			} else if len(r.ordered) <= r.pass.maxVisits() {
				r.ordered = append(r.ordered, path)
			}
		}
	}
}

// An errorWatcher tells a body that broke off, which is worth another try, from
// a file that is malformed.
type errorWatcher struct {
	io.Reader
	err error
}

func (w *errorWatcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}
