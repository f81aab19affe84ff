package crawl

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/contentcoding"
	"example.org/agentready/internal/sitemap"
)

const (
	// maxSitemapFiles covers the largest indexes that plugins write, at 1,000 pages a file.
	maxSitemapFiles = 500
	// maxSitemapPaths are remembered for reading, at about 20 bytes each. More are
	// if max_pages asks for it.
	maxSitemapPaths = 500_000

	// After clients have had the sitemaps read again, they cannot for rereadGap,
	// or rereadGapPerFile for each file if that is longer.
	rereadGap        = time.Minute
	rereadGapPerFile = 5 * time.Second
)

var errEmptied = errors.New("the sitemap no longer names any page")

// usualSitemaps are tried in turn when robots.txt leads to none.
var usualSitemaps = []string{"/sitemap.xml", "/sitemap_index.xml"}

var pathSeed = maphash.MakeSeed()

// sitemaps is what the origin's sitemaps list. It is not modified once shared.
type sitemaps struct {
	// found says that they name a page of this site. Some generators write an empty file.
	found bool
	// present says that a file could be read at all.
	present bool
	// roots are the addresses that led to them.
	roots []string
	paths map[uint64]struct{}
	// ordered holds the first paths, as many as a pass can visit.
	ordered []string
	skipped map[Reason]int
	// err is set if a file could not be read whole, so that more may be listed.
	err error
}

// binding reports whether the origin has a sitemap, or may have. Its pages are then the only ones.
func (s *sitemaps) binding() bool { return s.found || s.err != nil }

// namedPages reports whether they name pages, or did until they were emptied.
func (s *sitemaps) namedPages() bool { return s != nil && (s.found || errors.Is(s.err, errEmptied)) }

func (s *sitemaps) lists(path string) bool {
	if s == nil {
		return false
	}
	_, ok := s.paths[maphash.String(pathSeed, path)]
	return ok
}

// A sitemapReader reads a site's sitemaps, following indexes.
type sitemapReader struct {
	*sitemaps
	crawler *Crawler
	policy  *policy
	request requester
	// goOn is told how the request for each file ended, and may stop the reading.
	goOn  func(error) bool
	asked map[string]bool
}

// readSitemaps reads the sitemaps that robots.txt names, or else the usual ones.
func (p *pass) readSitemaps(ctx context.Context, named []string) *sitemaps {
	r := &sitemapReader{
		sitemaps: &sitemaps{paths: make(map[uint64]struct{}), skipped: make(map[Reason]int)},
		crawler:  p.crawler, policy: p.policy, request: p.pace.request, asked: make(map[string]bool),
		goOn: func(err error) bool {
			if p.pace.hurry = false; err != nil {
				p.noteFailure(err)
			}
			return !p.failing()
		},
	}
	r.readAll(ctx, named)
	for _, path := range usualSitemaps {
		if !r.binding() {
			r.readAll(ctx, []string{path})
		}
	}
	return r.sitemaps
}

// rereadSitemaps looks for pages published since the crawl, if that is due.
func (c *Crawler) rereadSitemaps(ctx context.Context) {
	due := func() bool { next := c.nextReread.Load(); return next == nil || !time.Now().Before(*next) }
	if !due() {
		return
	}
	_, _ = await(ctx, c.forClient(&c.clients.reads, "sitemaps", func(ctx context.Context) (*finding, error) {
		if pol := c.policy.get(); pol != nil && pol.sitemaps != nil && due() {
			files := c.extendSitemaps(ctx, pol)
			c.nextReread.Store(new(time.Now().Add(max(rereadGap, time.Duration(files)*rereadGapPerFile))))
		}
		return nil, nil
	})) // if the origin cannot be asked, the old list stands
}

// extendSitemaps adds what the sitemaps have gained, has it indexed, and returns
// how many files it asked for. It removes nothing: a client chose the moment,
// which may be the middle of a deploy.
func (c *Crawler) extendSitemaps(ctx context.Context, pol *policy) (files int) {
	old := pol.sitemaps
	r := &sitemapReader{
		sitemaps: &sitemaps{found: true, paths: maps.Clone(old.paths), ordered: slices.Clip(old.ordered), skipped: make(map[Reason]int)},
		crawler:  c, policy: pol, request: c.request, asked: make(map[string]bool),
		goOn: func(err error) bool { return err == nil },
	}
	r.readAll(ctx, old.roots)
	if r.err, r.skipped = old.err, old.skipped; len(r.paths) > len(old.paths) {
		c.amendPolicy(func(now *policy) {
			if now.sitemaps == old { // or a pass has read them meanwhile
				now.sitemaps = r.sitemaps
			}
		})
		c.wake()
	}
	return len(r.asked)
}

func (r *sitemapReader) readAll(ctx context.Context, addresses []string) {
	c := r.crawler
	r.roots = addresses
	queue := slices.Clone(addresses)
	for i := 0; i < len(queue) && len(r.asked) < maxSitemapFiles && !r.full() && ctx.Err() == nil; i++ {
		u, err := c.cfg.Origin.Parse(queue[i])
		if err != nil || r.asked[u.RequestURI()] {
			continue
		}
		r.asked[u.RequestURI()] = true
		err = c.fetchFile(ctx, r.request, u, func(body io.Reader) error {
			watched := &contentcoding.WatchedBody{Reader: body}
			file, err := sitemap.Read(watched)
			if err != nil {
				return watched.Err
			}
			r.present = true
			// Said at once, or a sitemap of ours would be advertised while the rest are read.
			c.updateStatus(func(s *Status) { s.Source = cmp.Or(s.Source, "sitemap") })
			if file.Kind == sitemap.Index {
				for _, entry := range file.Entries[:min(len(file.Entries), max(0, 2*maxSitemapFiles-len(queue)))] {
					queue = append(queue, entry.URL)
				}
			} else {
				r.add(file.Entries)
			}
			return watched.Err
		})
		if r.err = cmp.Or(err, r.err); !r.goOn(err) {
			return
		}
	}
}

func (r *sitemapReader) full() bool {
	return len(r.paths) >= max(maxSitemapPaths, r.crawler.maxVisits())
}

// add takes the entries on this site. A file that names the site nowhere is
// taken to call it by its first host, such as the origin's internal name.
func (r *sitemapReader) add(entries []sitemap.Entry) {
	c := r.crawler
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
		if err != nil || r.full() || !u.IsAbs() && !strings.HasPrefix(u.Path, "/") { // a template may leave "None"
			continue
		}
		if isWeb(u) && strings.EqualFold(u.Host, alias) {
			u.Host = c.cfg.Origin.Host
		}
		if u.RawQuery != "" && c.isOwn(u) {
			r.found = true
			r.skipped[HasQuery]++
		} else if path, ok := c.ownPath(r.policy, u); ok && !r.lists(path) {
			r.found = true
			r.paths[maphash.String(pathSeed, path)] = struct{}{}
			if reason := c.barred(r.policy, path); reason != "" {
				r.skipped[reason]++
			} else if len(r.ordered) <= r.crawler.maxVisits() {
				r.ordered = append(r.ordered, path)
			}
		}
	}
}
