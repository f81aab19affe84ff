package crawl

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"example.org/agentready/internal/markdown"
)

func slow(d time.Duration, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(d):
		case <-r.Context().Done():
		}
		next(w, r)
	}
}

func TestPace(t *testing.T) {
	for _, tt := range []struct {
		name, robots string
		rate         float64
		first        http.HandlerFunc
		want         time.Duration
	}{
		{name: "a fifth of the time", want: 500 * time.Millisecond},
		{name: "rate", rate: 4, want: 250 * time.Millisecond},
		{name: "Crawl-delay", robots: "User-agent: *\nCrawl-delay: 3", want: 3100 * time.Millisecond},
		{name: "rate over Crawl-delay", robots: "User-agent: *\nCrawl-delay: 3", rate: 1, want: time.Second},
		{name: "5xx", rate: 100, first: serve(500, ""), want: firstBackoff},
		{name: "Retry-After", rate: 100, first: serve(429, "", "Retry-After: 120"), want: 2 * time.Minute},
	} {
		t.Run(tt.name, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				s.fill(2)
				s.set("/robots.txt", plain(tt.robots))
				if s.set("/p/0", slow(100*time.Millisecond, page("Slow", "Text."))); tt.first != nil {
					s.set("/p/0", tt.first)
				}
				s.crawl(func(cfg *Config) { cfg.Rate = tt.rate })
				elapse(5 * time.Minute)
				if requests := only(s.taken(), "/p/"); requests[1].at.Sub(requests[0].at) != tt.want {
					t.Errorf("requests %v, want them %v apart", requests[:2], tt.want)
				}
			})
		})
	}
}

func TestHomePageComesFirst(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(3)
		s.set("/", withHead("Kettles", `<meta name="description" content="All our kettles.">`))
		s.set("/robots.txt", plain("User-agent: *\nCrawl-delay: 30"))
		s.set("/sitemap.xml", slow(time.Second, urlset("/p/0")))
		start := time.Now()
		c := s.start()
		<-c.Ready()
		if c.wantPages("/"); time.Since(start) > 0 || c.identity.Load().name != "Kettles" {
			t.Errorf("home %+v after %v", c.identity.Load(), time.Since(start))
		}
		c.stop()

		next := New(s.config())
		if <-next.Ready(); *next.identity.Load() != *c.identity.Load() {
			t.Errorf("the next configuration starts with %+v", next.identity.Load())
		}
	})
}

func TestOriginDownAtStartIsTriedSoon(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(1)
		s.set("!", serve(502, ""))
		c := s.crawl()
		<-c.Ready()
		if status := c.Status(); status.State != stateRetrying || status.Error != "GET /robots.txt: status 502" {
			t.Errorf("status %+v", status)
		}
		s.set("!", nil)
		elapse(firstRetry)
		c.wantPages("/", "/p/0")
	})
}

func TestOutageKeepsTheIndex(t *testing.T) {
	for name, down := range map[string]http.HandlerFunc{"502": serve(502, ""), "404 for everything": http.NotFound} {
		t.Run(name, func(t *testing.T) {
			withSite(t, func(_ *testing.T, s *site) {
				s.fill(2)
				c := s.crawl()
				s.set("!", down)
				elapse(30 * time.Hour)
				c.wantPages("/", "/p/0", "/p/1")
				s.set("!", nil)
				s.set("/p/1", http.NotFound)
				elapse(maxOutageRetry)
				c.wantPages("/", "/p/0")
			})
		})
	}
}

func TestPagesLostToADeployComeBack(t *testing.T) {
	withSite(t, func(_ *testing.T, s *site) {
		s.fill(3)
		c := s.crawl()
		elapse(time.Hour)
		s.set("!", http.NotFound)
		c.find("welcome kettle")
		c.wantPages("/")
		s.set("!", nil)
		elapse(secondLook)
		c.wantPages("/", "/p/0", "/p/1", "/p/2")

		s.set("!", page("Maintenance", "Back soon."))
		elapse(23*time.Hour - secondLook)
		c.wantPages("/")
		s.set("!", nil)
		elapse(secondLook)
		c.wantPages("/", "/p/0", "/p/1", "/p/2")
	})
}

func TestOutageInMidCrawlStopsIt(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(50)
		s.set("/p/5", func(w http.ResponseWriter, r *http.Request) {
			s.set("!", serve(503, ""))
			s.set("/p/5", page("Five", "Text."))
			page("Five", "Text.")(w, r)
		})
		c := s.crawl()
		elapse(time.Hour)
		s.set("!", nil)
		elapse(maxOutageRetry)
		if asked := len(only(s.taken(), "/p/")); asked != 50+failuresInARow || c.Status().Pages != 51 {
			t.Errorf("%d requests for pages; status %+v", asked, c.Status())
		}
	})
}

func TestFailingPageStaysAndIsRetriedAlone(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(2)
		s.set("/p/0", page("Zero", links("/child")))
		s.set("/child", page("Child", "Text."))
		c := s.crawl()
		s.set("/p/0", serve(500, ""))
		s.taken()
		elapse(26 * time.Hour)
		c.wantPages("/", "/child", "/p/0", "/p/1")
		requests := s.taken()
		if failing, sound := len(only(requests, "/p/0")), len(only(requests, "/p/1")); failing < 2 || failing > 30 || sound != 1 {
			t.Errorf("%d requests for the failing page and %d for the sound one", failing, sound)
		}
	})
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestBodyThatBreaksOffIsNotBelieved(t *testing.T) {
	for _, broken := range []string{"/p/0", "/sitemap.xml", "/robots.txt"} {
		withSite(t, func(t *testing.T, s *site) {
			s.fill(2)
			s.set("/robots.txt", plain("User-agent: *\nDisallow: /private"))
			s.set("/sitemap.xml", urlset("/p/0", "/p/1"))
			s.crawl().stop()
			elapse(25 * time.Hour)
			c := s.crawl(func(cfg *Config) {
				cfg.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
					resp, err := s.RoundTrip(r)
					if r.URL.Path == broken {
						resp.Body = io.NopCloser(io.MultiReader(io.LimitReader(resp.Body, 35), iotest.ErrReader(io.ErrUnexpectedEOF)))
					}
					return resp, err
				})
			})
			elapse(time.Minute)
			if c.wantPages("/", "/p/0", "/p/1"); c.Listing().Pages[1].Title != "Page 0" || !strings.Contains(c.Status().Error, broken) {
				t.Errorf("%s: status %+v", broken, c.Status())
			}
		})
	}
}

func TestPanicCostsOnePage(t *testing.T) {
	withSite(t, func(_ *testing.T, s *site) {
		s.fill(2)
		s.crawl(func(cfg *Config) {
			convert := cfg.Convert
			cfg.Convert = func(ctx context.Context, page markdown.Page) (*markdown.Document, error) {
				if page.URL.Path == "/p/0" {
					panic("bug")
				}
				return convert(ctx, page)
			}
		}).wantPages("/", "/p/1")
	})
}

func TestNextCrawlRevalidates(t *testing.T) {
	const date = "Last-Modified: Mon, 01 Feb 1999 00:00:00 GMT"
	for name, tt := range map[string]struct {
		headers []string
		want    int
	}{
		"ETag":             {[]string{`ETag: "1"`}, http.StatusNotModified},
		"date":             {[]string{date}, http.StatusNotModified},
		"no validator":     {nil, http.StatusOK},
		"ETag with cookie": {[]string{`ETag: "1"`, "Set-Cookie: a=b"}, http.StatusOK},
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				s.fill(1, tt.headers...)
				c := s.crawl()
				listing := c.Listing()
				s.taken()
				s.conversions.Store(0)
				elapse(24 * time.Hour)
				if requests := only(s.taken(), "/p/"); len(requests) != 1 || requests[0].status != tt.want || s.conversions.Load() != 1 {
					t.Errorf("requests %v, and %d conversions where only the home page needs one", requests, s.conversions.Load())
				}
				if c.Listing() != listing {
					t.Error("the listing changed")
				}
				if known := !listing.Pages[1].Modified.IsZero(); known != slices.Contains(tt.headers, date) {
					t.Errorf("modified %v", listing.Pages[1].Modified)
				}
			})
		})
	}
}

func TestDateOfTheRequestIsNoLastModified(t *testing.T) {
	if got := readCaching(http.Header{"Last-Modified": {time.Now().UTC().Format(http.TimeFormat)}}); !got.modified.IsZero() {
		t.Errorf("modified %v", got.modified)
	}
}

func TestNextCrawlFollowsTheSite(t *testing.T) {
	withSite(t, func(_ *testing.T, s *site) {
		s.set("/", page("Home", links("/gone", "/unlinked", "/original", "/copy")))
		s.set("/gone", page("Gone", "Text."))
		s.set("/unlinked", page("Unlinked", "Text."))
		s.set("/original", page("Same", "Text.", `ETag: "1"`))
		s.set("/copy", page("Same", "Text.", `ETag: "1"`))
		c := s.crawl()
		c.wantPages("/", "/gone", "/original", "/unlinked")

		s.set("/", page("Home", links("/gone", "/new", "/copy")))
		s.set("/gone", serve(410, ""))
		s.set("/new", page("New", "Text."))
		elapse(24 * time.Hour)
		c.wantPages("/", "/copy", "/new")
	})
}

func TestRefreshDistrustsValidators(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(1, `ETag: "1"`)
		c := s.crawl()
		s.set("/p/0", page("Changed", "Text.", `ETag: "1"`))
		elapse(time.Second)
		c.Refresh()
		synctest.Wait()
		if got := c.Listing().Pages[1].Title; got != "Changed" {
			t.Errorf("title %q", got)
		}
	})
}

func TestReloadChecksGentlyAndFindsNewLogins(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(40)
		s.set("/p/0", page("Zero", links("/staff/a", "/staff/b", "/staff/c")))
		staff := []string{"/staff/a", "/staff/b", "/staff/c"}
		for _, path := range staff {
			s.set(path, page(path, "Text."))
		}
		s.crawl().stop()
		for _, path := range append(staff, "/p/39") {
			s.set(path, serve(401, ""))
		}
		s.taken()
		elapse(time.Second)

		c := s.crawl()
		if asked := only(s.taken(), "/p/"); len(asked) != 1 || c.Status().Pages != 41 || c.Status().State != stateVerifying {
			t.Errorf("at once: asked for %v; status %+v", asked, c.Status())
		}
		elapse(40 * verifyGap)
		if c.Status().Pages != 40 || c.Status().State != stateIdle {
			t.Errorf("in the end: status %+v", c.Status())
		}
	})
}

func TestReloadFindsPagesThatWereOpened(t *testing.T) {
	withSite(t, func(_ *testing.T, s *site) {
		s.fill(1)
		s.set("/p/0", serve(401, ""))
		s.crawl().stop()
		s.fill(1)
		elapse(time.Second)
		c := s.crawl()
		elapse(time.Minute)
		c.wantPages("/", "/p/0")
	})
}

func TestExcludeTakesEffectBeforeAnyRequest(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(2)
		old := s.crawl()
		c := running{Crawler: New(s.config(excluding("/p/1"))), t: t}
		if c.wantPages("/", "/p/0"); len(c.find("k1")) > 0 || c.read("/p/1") != string(Excluded) {
			t.Error("an excluded page is still offered")
		}
		old.stop()
		s.crawl(excluding("/p/1")).stop()
		if _, stored := s.store.Page("/p/1"); stored {
			t.Error("an excluded page is still stored")
		}
		s.crawl().wantPages("/", "/p/0", "/p/1")
	})
}

func TestNewConverterOptionsConvertAgain(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(1)
		s.set("/p/0", serve(200, document("Zero", "", `<p>A kettle.</p><p class="x">An advert.</p>`), `ETag: "1"`))
		s.crawl().stop()
		converter, _ := markdown.New(markdown.Options{Drop: []string{".x"}})
		c := s.crawl(func(cfg *Config) {
			cfg.Fingerprint = "drop .x"
			cfg.Convert = func(_ context.Context, page markdown.Page) (*markdown.Document, error) {
				return converter.Convert(page)
			}
		})
		if len(c.find("advert")) != 0 || len(c.find("kettle")) != 1 {
			t.Error("the old conversion is still searched")
		}
	})
}

func TestSiteDeployedAfterTheStartIsFoundSoon(t *testing.T) {
	for name, before := range map[string]http.HandlerFunc{"404": http.NotFound, "closed": plain("User-agent: *\nDisallow: /")} {
		t.Run(name, func(t *testing.T) {
			withSite(t, func(_ *testing.T, s *site) {
				s.fill(1)
				s.set("!", before)
				c := s.crawl()
				elapse(3 * time.Hour)
				c.wantPages()
				s.set("!", nil)
				elapse(secondLook)
				c.wantPages("/", "/p/0")
			})
		})
	}
}
