package crawl

import (
	"net/http"
	"testing"
	"time"
)

func TestDivertedPathIsAskedOnce(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"home": redirectTo("/"), "to the list": serve(303, "", "Location: /list"), "with a notice": serve(307, "", "Location: /list?done=1"),
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				list := page("List", links("/zap/4"))
				s.set("/", page("Home", links("/list")))
				s.set("/list", list)
				s.set("/zap/4", answer)
				c := s.crawl()
				elapse(25 * time.Hour)
				c.read("/zap/4")
				c.read("/zap/4.md")
				c.Refresh()
				elapse(time.Hour)
				c.stop()
				c = s.crawl(func(cfg *Config) { cfg.Fingerprint = "other options" })
				for _, handler := range []http.HandlerFunc{page("List", "Empty."), list} {
					s.set("/list", handler)
					elapse(25 * time.Hour)
				}
				c.wantPages("/", "/list")
				if asked := only(s.taken(), "/zap"); len(asked) != 1 {
					t.Errorf("asked %v", asked)
				}
			})
		})
	}
}

func TestPageReturnsFromARedirect(t *testing.T) {
	a := page("A", "Apples.")
	away := func(s *site) running { s.set("/a", redirectTo("/")); return s.crawl() }
	for name, divert := range map[string]func(*site) running{
		"indexed before": func(s *site) running {
			s.set("/a", a)
			c := s.crawl()
			s.set("/a", redirectTo("/"))
			elapse(50 * time.Hour)
			return c
		},
		"in the sitemap":       func(s *site) running { s.set("/sitemap.xml", urlset("/a")); return away(s) },
		"in a later sitemap":   func(s *site) running { defer s.set("/sitemap.xml", urlset("/a")); return away(s) },
		"a permanent redirect": func(s *site) running { s.set("/a", serve(301, "", "Location: /")); return s.crawl() },
		"the home page":        func(s *site) running { s.set("!", redirectTo("/soon")); return s.crawl() },
		"maintenance during the first crawl": func(s *site) running {
			s.set("/a", func(w http.ResponseWriter, r *http.Request) {
				s.set("!", redirectTo("/soon"))
				redirectTo("/soon")(w, r)
			})
			return s.crawl()
		},
		"a login, and a refresh": func(s *site) running {
			s.set("/a", redirectTo("/login"))
			c := s.crawl()
			s.set("/a", a)
			elapse(time.Second)
			c.Refresh()
			return c
		},
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, func(_ *testing.T, s *site) {
				s.set("/", page("Home", links("/a")))
				c := divert(s)
				s.set("!", nil)
				s.set("/a", a)
				elapse(25 * time.Hour)
				c.wantPages("/", "/a")
			})
		})
	}
}

func TestDivertedPathIsReadWhereItLed(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.set("/", page("Home", links("/latest")))
		s.set("/latest", redirectTo("/v1"))
		s.set("/v1", page("One", "Old."))
		s.set("/v2", page("Two", "New."))
		c := s.crawl()
		s.set("/latest", redirectTo("/v2"))
		before := c.read("/latest")
		elapse(time.Second)
		c.Refresh()
		elapse(time.Minute)
		if after := c.read("/latest"); before != "/v1" || after != "/v2" {
			t.Errorf("read %s, then %s", before, after)
		}
	})
}

func TestActionThatOnlyAReadFollowsIsAskedForOnce(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.set("/", page("Home", links("/todo/4/frob")))
		s.set("/sitemap.xml", urlset("/todo/4"))
		s.set("/todo/4/frob", redirectTo("/"))
		c := s.crawl()
		for range 3 {
			c.read("/todo/4/frob")
			elapse(25 * time.Hour)
		}
		if asked := only(s.taken(), "/todo/4/frob"); len(asked) != 1 {
			t.Errorf("asked %v", asked)
		}
	})
}
