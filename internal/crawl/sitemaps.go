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
	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/sitemap"
)

const (
	// maxSitemapFiles covers the largest indexes that plugins write, at 1,000 pages a file.
	maxSitemapFiles = 500
	// maxSitemapPaths are remembered for reading, at about 30 bytes each. More are
	// if max_pages asks for it.
	maxSitemapPaths = 500_000

	// After clients have had the sitemaps read again, they cannot for rereadGap,
	// or rereadGapPerFile for each file if that is longer.
	rereadGap        = time.Minute
	rereadGapPerFile = 5 * time.Second
	// maxRedated new dates at once may be edits. More than that and half of all are a generator's clock.
	maxRedated = 100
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
	// further are those of the start paths that are sitemaps. They add pages, and rule none out.
	further []string
	// paths have each page's date in Unix seconds, or 0.
	paths map[uint64]int64
	// parts are those of the site in which they list a page.
	parts map[string]bool
	// ordered holds the first paths, as many as a pass can visit.
	ordered []string
	left    leftOut
	// err is set if a file could not be read whole, so that more may be listed.
	err error
}

// binding reports whether the origin has a sitemap, or may have. It then says which links are followed.
func (s *sitemaps) binding() bool { return s.found || s.err != nil }

// namedPages reports whether they name pages, or did until they were emptied.
func (s *sitemaps) namedPages() bool { return s != nil && (s.found || errors.Is(s.err, errEmptied)) }

func (s *sitemaps) covers(part string) bool { return s.parts[part] }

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
	// files counts those that were sitemaps.
	files int
	// inFurther says that the files being read are the operator's start paths.
	inFurther bool
	// redated are the pages whose date differs from that in paths.
	redated []string
}

// readSitemaps reads the sitemaps that robots.txt names, or else the usual ones.
func (p *pass) readSitemaps(ctx context.Context, named []string) *sitemaps {
	r := &sitemapReader{
		sitemaps: &sitemaps{paths: make(map[uint64]int64), parts: make(map[string]bool), left: newLeftOut()},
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
	r.readFurther(ctx, p.crawler.starts)
	return r.sitemaps
}

// readFurther reads those of the paths that are sitemaps.
func (r *sitemapReader) readFurther(ctx context.Context, paths []string) {
	roots := r.roots
	r.inFurther = true
	for _, path := range paths {
		if plain := plainPath(path); !pagekind.IsAsset(plain) && !strings.Contains(path, "sitemap") && !strings.Contains(path, "feed") || r.crawler.excluded(path) {
			continue
		}
		before := r.files
		if r.readAll(ctx, []string{path}); r.files > before {
			r.further = append(r.further, path)
		}
	}
	r.roots = roots
}

// watchGap is the least time between two readings of so many files, outside a crawl.
func watchGap(files int) time.Duration { return max(rereadGap, time.Duration(files)*rereadGapPerFile) }

// rereadSitemaps looks for pages published since the crawl, if that is due.
func (c *Crawler) rereadSitemaps(ctx context.Context) {
	due := func() bool { next := c.nextReread.Load(); return next == nil || !time.Now().Before(*next) }
	if !due() {
		return
	}
	_, _ = await(ctx, c.forClient(&c.clients.reads, "sitemaps", func(ctx context.Context) (*finding, error) {
		if pol := c.policy.get(); pol != nil && pol.sitemaps != nil && due() {
			c.nextReread.Store(new(time.Now().Add(watchGap(c.extendSitemaps(ctx, c.request, pol)))))
		}
		return nil, nil
	})) // if the origin cannot be asked, the old list stands
}

// extendSitemaps has what the sitemaps have gained indexed, and what they date
// anew looked at. It returns how many files it asked for. It removes nothing: a
// client chose the moment, which may be the middle of a deploy.
func (c *Crawler) extendSitemaps(ctx context.Context, request requester, pol *policy) (files int) {
	old := pol.sitemaps
	read := *old
	read.paths, read.parts, read.ordered, read.further, read.left = maps.Clone(old.paths), maps.Clone(old.parts), slices.Clip(old.ordered), nil, newLeftOut()
	r := &sitemapReader{
		sitemaps: &read, crawler: c, policy: pol, request: request, asked: make(map[string]bool),
		goOn: func(err error) bool { return err == nil },
	}
	if old.binding() {
		r.readAll(ctx, old.roots)
	}
	r.readFurther(ctx, old.further)
	read.err, read.left, read.further = old.err, old.left, old.further
	gained := len(read.paths) > len(old.paths)
	if gained || len(r.redated) > 0 {
		c.amendPolicy(func(now *policy) {
			if now.sitemaps == old { // or a pass has read them meanwhile
				now.sitemaps = &read
			}
		})
	}
	if gained {
		c.wake()
	}
	if len(r.redated) <= max(maxRedated, len(read.paths)/2) {
		for _, path := range r.redated {
			c.lookAgain(path, time.Time{})
		}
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
			if r.files++; !r.inFurther {
				r.present = true
				// Said at once, or a sitemap of ours would be advertised while the rest are read.
				c.updateStatus(func(s *Status) { s.Source = cmp.Or(s.Source, "sitemap") })
			}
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
		if path, ok := c.ownPath(r.policy, u); ok {
			r.addPage(path, entry.LastMod)
		}
	}
}

func (r *sitemapReader) addPage(path string, modified time.Time) {
	c, key := r.crawler, maphash.String(pathSeed, path)
	var date int64
	if !modified.IsZero() && time.Since(modified).Abs() > time.Second { // some generators stamp the time of the request
		date = modified.Unix()
	}
	if before, listed := r.paths[key]; listed {
		if date > before {
			r.paths[key], r.redated = date, append(r.redated, path)
		}
		return
	}
	if !r.inFurther {
		if r.found = true; path != c.cfg.Home {
			r.parts[strings.Clone(partOf(path))] = true
		}
	}
	if reason := c.neverPage(path); reason != "" {
		r.left.add(reason, path)
		return
	}
	r.paths[key] = date
	if reason := c.barred(r.policy, path); reason != "" {
		r.left.add(reason, path)
	} else if len(r.ordered) <= c.maxVisits() {
		r.ordered = append(r.ordered, path)
	}
}
