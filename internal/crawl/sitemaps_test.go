package crawl

import (
	"net/http"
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
