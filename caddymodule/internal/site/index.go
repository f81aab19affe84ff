package site

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.org/agentready/internal/convertqueue"
	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/inprocess"
	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/mcp"
	"example.org/agentready/internal/product"
	"example.org/agentready/internal/robots"
	"example.org/agentready/internal/search"
	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown"
)

// firstPagePatience is how long the standing waits for the home page to be indexed.
const firstPagePatience = 5 * time.Second

// Crawl configures a site's index.
type Crawl struct {
	MaxPages int
	Interval time.Duration
	Rate     float64
	// Pages shows an anonymous visitor the pages that the module covers, decoded.
	Pages http.RoundTripper
	// OpenStore is called once, when the site is first found to be public.
	OpenStore func() (*search.Store, error)
}

// index runs the crawler while the site is public.
type index struct {
	site   *Site
	opened atomic.Pointer[openIndex]

	// Only the standing's learning uses these.
	stop    context.CancelFunc
	stopped chan struct{}
}

type openIndex struct {
	crawler *crawl.Crawler
	limiter *mcp.Limiter
	tools   *lru.Cache[view, *toolset]
}

// crawler returns nil for a site with no index, or one that has never been public.
func (x *index) crawler() *crawl.Crawler {
	if x == nil || x.opened.Load() == nil {
		return nil
	}
	return x.opened.Load().crawler
}

// follow starts or stops the crawl, and reports whether it has pages or may soon.
func (x *index) follow(ctx context.Context, wanted bool) (indexed, filling bool) {
	if !wanted {
		if x.stop != nil {
			x.stop()
			<-x.stopped
			x.stop = nil
		}
		return false, false
	}
	if x.stop == nil {
		if err := x.start(ctx); err != nil {
			if ctx.Err() == nil {
				x.site.config.Logger.Error("the index cannot be opened, so there is no sitemap, llms.txt or search", "error", err)
			}
			return false, false
		}
	}
	indexed = x.crawler().Status().Pages > 0
	return indexed, !indexed
}

func (x *index) start(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if x.opened.Load() == nil {
		opened, err := x.open()
		if err != nil {
			return err
		}
		x.opened.Store(opened)
	}
	running, stop := context.WithCancel(x.site.tasks.ctx)
	stopped := make(chan struct{})
	x.stop, x.stopped = stop, stopped
	x.site.tasks.run(func(context.Context) {
		defer close(stopped)
		x.crawler().Run(running)
	})
	select {
	case <-x.crawler().Ready():
	case <-time.After(firstPagePatience):
	case <-ctx.Done():
	}
	return nil
}

// crawlView is the origin's pages under the robots.txt and sitemap that the site really serves.
type crawlView struct {
	pages      http.RoundTripper
	configured map[string]*wellknown.Document
	logger     *slog.Logger
}

func (s *Site) crawlView() crawlView {
	view := crawlView{pages: s.config.Crawl.Pages, configured: maps.Clone(s.config.Manifests), logger: s.config.Logger}
	merged := s.config.Robots.Merge(s.configuredRobots(), wellknown.RobotsOptions{}).Document
	if s.configuredRobots() != nil || !robots.Parse(merged.Bytes()).Allowed(product.Name, "/") {
		view.configured[urlpath.Robots] = merged
	}
	return view
}

func (v crawlView) RoundTrip(req *http.Request) (*http.Response, error) {
	if document := v.configured[req.URL.Path]; document != nil {
		return inprocess.RoundTrip(req, document, v.logger)
	}
	return v.pages.RoundTrip(req)
}

func (x *index) open() (*openIndex, error) {
	config := &x.site.config
	store, err := config.Crawl.OpenStore()
	if err != nil {
		return nil, err
	}
	crawler := crawl.New(crawl.Config{
		Origin: config.Address, Transport: x.site.crawlView(), Store: store,
		Convert:     x.site.convert,
		Fingerprint: fmt.Sprintf("%s %q %q", product.Version(), config.Markdown.Select, config.Markdown.Drop),
		MaxSize:     config.Markdown.MaxSize, Exclude: config.Markdown.Exclude,
		MaxPages: config.Crawl.MaxPages, Interval: config.Crawl.Interval, Rate: config.Crawl.Rate,
		Logger: config.Logger,
	})
	tools, _ := lru.New[view, *toolset](maxViews) // fails only for no size
	return &openIndex{crawler: crawler, limiter: mcp.NewLimiter(), tools: tools}, nil
}

// convert waits for its turn among the process's conversions.
func (s *Site) convert(ctx context.Context, page markdown.Page) (*markdown.Document, error) {
	leave, err := convertqueue.Enter(ctx, int64(len(page.HTML)))
	if err != nil {
		return nil, err
	}
	defer leave()
	return s.converter.Convert(page)
}
