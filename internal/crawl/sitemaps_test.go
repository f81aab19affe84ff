package crawl

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// withSitemaps gives the site /p/0 and /p/1, each in a file of a sitemap index.
func (s *site) withSitemaps(rules string) {
	s.fill(2)
	s.set("/robots.txt", plain("User-agent: *\n"+rules+"\nSitemap: /maps.xml"))
	s.set("/maps.xml", plain("<sitemapindex><sitemap><loc>/map0.xml</loc></sitemap><sitemap><loc>/map1.xml</loc></sitemap></sitemapindex>"))
	s.set("/map0.xml", urlset("/p/0", "/drafts/a"))
	s.set("/map1.xml", urlset("/p/1"))
}

func TestRetriesOfAPageSpareTheSitemaps(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.withSitemaps("Disallow: /drafts/")
		s.set("/p/1", serve(500, ""))
		c := s.crawl()
		elapse(23 * time.Hour)
		if asked := only(s.taken(), "/map"); len(asked) != 3 || c.Status().Skipped[Disallowed] != 1 {
			t.Errorf("asked %v; status %+v", asked, c.Status())
		}
		s.set("/map0.xml", urlset("/p/1"))
		elapse(2 * time.Hour)
		c.wantPages("/")
	})
}

func TestSitemapIsKnownBeforeAllOfItIsRead(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.withSitemaps("Crawl-delay: 30")
		if status := s.crawl().Status(); status.Source != "sitemap" || status.Pages != 1 {
			t.Errorf("status %+v", status)
		}
	})
}

func TestPagesOfAFailingSitemapAreStillRevalidated(t *testing.T) {
	withSite(t, func(_ *testing.T, s *site) {
		s.withSitemaps("")
		c := s.crawl()
		s.set("/maps.xml", serve(500, ""))
		s.set("/p/1", http.NotFound)
		elapse(25 * time.Hour)
		c.wantPages("/", "/p/0")
	})
}

func TestPagePublishedSinceTheCrawlIsReadAndIndexed(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(4)
		s.set("/robots.txt", plain("Sitemap: https://example.com/posts.xml"))
		s.set("/posts.xml", urlset("/p/0", "/p/1"))
		c := s.crawl()
		s.set("/posts.xml", urlset("/p/2", "/p/1"))
		s.taken()
		if got := c.read("/p/2.md"); got != "/p/2" {
			t.Errorf("the new page gives %q", got)
		}
		if got := c.read("/p/3"); got != "/p/3" {
			t.Errorf("a page that is only linked gives %q", got)
		}
		elapse(time.Second)
		c.wantPages("/", "/p/0", "/p/1", "/p/2")
		if asked := s.taken(); len(only(asked, "/posts.xml")) != 1 || len(only(asked, "/p/")) != 3 {
			t.Errorf("asked for %v", asked)
		}
	})
}

func TestMadeUpPathsSeldomCauseSitemapRequests(t *testing.T) {
	for name, test := range map[string]struct {
		sitemap http.HandlerFunc
		want    int
	}{
		"one file": {slow(time.Second, urlset("/p/0")), 10},
		"failing":  {serve(500, ""), 10},
		"missing":  {http.NotFound, 10},
		"an index": {serve(200, "<sitemapindex>"+numberedSitemaps(119)+"</sitemapindex>", "Content-Type: application/xml"), 120},
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				s.fill(1)
				s.set("/sitemap.xml", urlset("/p/0"))
				c := s.crawl()
				s.set("/sitemap.xml", test.sitemap)
				s.taken()
				var clients sync.WaitGroup
				for i := range 1100 {
					clients.Go(func() {
						if got := c.read(fmt.Sprint("/made-up/", i)); got != string(NotLinked) {
							t.Errorf("read %q", got)
						}
					})
					time.Sleep(time.Second / 2)
				}
				clients.Wait()
				if asked := s.taken(); len(asked) != test.want {
					t.Errorf("%d requests, want %d", len(asked), test.want)
				}
				c.wantPages("/", "/p/0")
			})
		})
	}
}

func numberedSitemaps(n int) string {
	var entries strings.Builder
	for i := range n {
		fmt.Fprintf(&entries, "<sitemap><loc>https://example.com/part-%d.xml</loc></sitemap>", i)
	}
	return entries.String()
}
