package crawl

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

type routes = map[string]http.HandlerFunc

func TestWhatIsIndexed(t *testing.T) {
	const shell = `<!doctype html><html><head><title>App</title><script src="/app.js"></script></head><body><div id="root"></div></body></html>`
	a, b := page("A", "Apples."), page("B", "Bananas.")
	for _, tt := range []struct {
		name string
		// routes has a home page that links to /a and /b, unless it says otherwise.
		routes routes
		want   []string
		// unasked must not be requested.
		unasked []string
	}{
		{name: "links", routes: routes{"/a": page("A", links("sub/c#top", "//other.example/d", "mailto:a@example.com", "/e?sort=2", "/f.PDF")),
			"/sub/c": b}, want: []string{"/", "/a", "/sub/c"}, unasked: []string{"/d", "/e", "/f"}},
		{name: "base element", routes: routes{"/a": serve(200, document("A", `<base href="/x/">`, links("c"))), "/x/c": b}, want: []string{"/", "/a", "/x/c"}},
		{name: "one spelling of a path", routes: routes{"/": page("Home", links("/café", "/caf%c3%a9", "/x/../café", "/a b", "/%61(1)")),
			"/café": a, "/a b": b, "/a(1)": page("C", "Cherries.")}, want: []string{"/", "/a%20b", "/a(1)", "/caf%C3%A9"}},
		{name: "links in a legacy charset", routes: routes{"/": serve(200, document("Home", "", links("/caf\xe9")), "Content-Type: text/html; charset=iso-8859-1"),
			"/café": a}, want: []string{"/", "/caf%C3%A9"}},
		{name: "UTF-16", routes: routes{"/a": serve(200, "\xff\xfe"+strings.Join(strings.Split(document("A", "<META NAME=robots CONTENT=' NoIndex '>", links(" /c\r\n")), ""), "\x00")+"\x00"),
			"/c": b}, want: []string{"/", "/c"}},
		{name: "links that act", routes: routes{"/": page("Home", links("/logout", "/cart/add/3", "/posts/1/delete", "/docs/delete")+
			`<a href="/a" data-method="post">x</a><a href="/b" rel="external NOFOLLOW">y</a>`), "/docs/delete": a},
			want: []string{"/", "/docs/delete"}, unasked: []string{"/logout", "/cart", "/posts", "/a", "/b"}},

		{name: "robots.txt", routes: routes{"/robots.txt": plain("\ufeffuser-agent: *\r\ndisallow: /a\r\n"), "/a": a, "/b": b}, want: []string{"/", "/b"}, unasked: []string{"/a"}},
		{name: "our own robots group", routes: routes{"/robots.txt": plain("User-agent: *\nDisallow: /\nUser-agent: AgentReady\nDisallow: /b"), "/a": a, "/b": b}, want: []string{"/", "/a"}},
		{name: "robots.txt closes all", routes: routes{"/robots.txt": plain("User-agent: *\nDisallow: /"), "/a": a}, unasked: []string{"/a"}},
		{name: "robots.txt labelled HTML, moved", routes: routes{"/robots.txt": redirectTo("/r"), "/r": serve(200, "User-agent: *\nDisallow: /a"), "/a": a}, want: []string{"/"}},
		{name: "robots.txt and sitemap forbidden", routes: routes{"*": serve(403, ""), "/a": a}, want: []string{"/", "/a"}},
		{name: "robots.txt failing", routes: routes{"/robots.txt": serve(500, ""), "/a": a}, unasked: []string{"/a"}},

		{name: "noindex is still followed", routes: routes{"/a": serve(200, document("A", `<META NAME="Robots" content="NOINDEX,follow">`, links("/c"))), "/c": b}, want: []string{"/", "/c"}},
		{name: "nofollow is still indexed", routes: routes{"/a": page("A", links("/c"), "X-Robots-Tag: nofollow")}, want: []string{"/", "/a"}, unasked: []string{"/c"}},
		{name: "X-Robots-Tag", routes: routes{"/a": page("A", "x", "X-Robots-Tag: max-snippet: 5, noindex"), "/b": page("B", "y", "X-Robots-Tag: otherbot: noindex, none")}, want: []string{"/", "/b"}},
		{name: "no image previews", routes: routes{"/a": withHead("A", `<meta name="robots" content="max-image-preview:none">`)}, want: []string{"/", "/a"}},

		{name: "refused", routes: routes{"/a": serve(401, document("A", "", "x")), "/b": serve(403, "")}, want: []string{"/"}},
		{name: "not HTML", routes: routes{"/a": plain("text"), "/b": serve(204, "")}, want: []string{"/"}},
		{name: "too large", routes: routes{"/a": page("A", strings.Repeat("x", 8<<20))}, want: []string{"/"}},
		{name: "login redirects", routes: routes{"/a": redirectTo("/users/sign_in"), "/b": redirectTo("https://id.example/authorize?x=1"), "/users/sign_in": a}, want: []string{"/"}},
		{name: "login form", routes: routes{"/a": serve(200, document("Members", "", `<p>Members only.</p><form><input type="password"></form>`))}, want: []string{"/"}},
		{name: "private", routes: routes{"/a": page("A", "x", "Cache-Control: private"), "/b": page("B", "y", "Cache-Control: Private, no-store")}, want: []string{"/"}},
		{name: "private as frameworks send it", routes: routes{"/a": page("A", "x", "Cache-Control: private, no-cache, no-store, max-age=0, must-revalidate"),
			"/b": page("B", "y", "Cache-Control: no-store", "Set-Cookie: PHPSESSID=1")}, want: []string{"/", "/a", "/b"}},
		{name: "private like the home page", routes: routes{"/": page("Home", links("/a"), "Cache-Control: private"), "/a": page("A", "x", "Cache-Control: private")}, want: []string{"/", "/a"}},
		{name: "private in the sitemap", routes: routes{"/sitemap.xml": urlset("/a"), "/a": page("A", "x", "Cache-Control: private")}, want: []string{"/", "/a"}},

		{name: "redirects", routes: routes{"/a": redirectTo("http://app:3000/a/"), "/a/": a, "/b": redirectTo("/c"), "/c": redirectTo("/b")}, want: []string{"/", "/a/"}},
		{name: "home redirects", routes: routes{"/": redirectTo("/en/"), "/en/": page("Home", links("a")), "/en/a": a}, want: []string{"/en/", "/en/a"}},
		{name: "home redirects to a query", routes: routes{"/": redirectTo("/w/index.php?title=Main"), "/w/index.php": page("Wiki", links("a")), "/w/a": a}, want: []string{"/w/a", "/w/index.php?title=Main"}},
		{name: "home redirects to a closed query", routes: routes{"/robots.txt": plain("User-agent: *\nDisallow: /*?"), "/": redirectTo("/a?x=1"), "/a": a}, unasked: []string{"/a"}},
		{name: "home redirects to a login", routes: routes{"/": redirectTo("/login?next=/"), "/login": a}, unasked: []string{"/login"}},
		{name: "home refreshes", routes: routes{"/": withHead("Moved", `<meta http-equiv="Refresh" content="0; URL='latest/'">`), "/latest/": a}, want: []string{"/latest/"}},
		{name: "refresh for browsers without scripts", routes: routes{"/a": withHead("A", `<noscript><meta http-equiv="refresh" content="0;url=/b"></noscript>`)}, want: []string{"/", "/a"}},
		{name: "duplicates", routes: routes{"/": page("Home", links("index.html", "a", "b")), "/index.html": page("Home", links("index.html", "a", "b")), "/a": a, "/b": a}, want: []string{"/", "/a"}},
		{name: "canonical", routes: routes{"/a": canonical("A", "http://example.com/c"), "/c": a}, want: []string{"/", "/c"}},
		{name: "canonical that leads nowhere", routes: routes{"/a": canonical("A", "/gone"), "/b": canonical("B", "/b/"), "/b/": redirectTo("/b")}, want: []string{"/", "/a", "/b"}},
		{name: "canonicals in a ring", routes: routes{"/a": canonical("A", "/b"), "/b": canonical("B", "/a")}, want: []string{"/", "/b"}},
		{name: "canonical always the home page", routes: routes{"/a": canonical("A", "/"), "/b": canonical("B", "https://example.com")}, want: []string{"/", "/a", "/b"}},
		{name: "canonical on another host", routes: routes{"/a": canonical("A", "http://app:3000/a"), "/b": canonical("B", "https://news.example/story")}, want: []string{"/", "/a", "/b"}},
		{name: "links under the origin's own name", routes: routes{"/": serve(200, document("Home", `<link rel=canonical href="http://app:3000/">`, links("http://app:3000/a"))), "/a": a}, want: []string{"/", "/a"}},

		{name: "soft 404", routes: routes{"*": page("Shop", "We have nothing like that."), "/a": a}, want: []string{"/", "/a"}},
		{name: "soft 404 that repeats the path", routes: routes{"/a": a, "*": func(w http.ResponseWriter, r *http.Request) {
			page("Shop", "Nothing lives at "+r.URL.Path+" today.")(w, r)
		}}, want: []string{"/", "/a"}},
		{name: "soft 404 by its title", routes: routes{"/a": page("Page not found | Shop", "Sorry."), "/b": page("404 Not Found - HTTP", strings.Repeat("This status means much. ", 50))}, want: []string{"/", "/b"}},
		{name: "missing pages redirect to a real one", routes: routes{"*": redirectTo("/a"), "/a": a}, want: []string{"/", "/a"}},
		{name: "single-page app", routes: routes{"!": serve(200, shell)}, want: []string{"/"}},
		{name: "single-page app with a sitemap", routes: routes{"/": serve(200, shell), "*": serve(200, shell), "/sitemap.xml": urlset("/a", "/b"), "/b": b}, want: []string{"/", "/b"}},

		{name: "sitemap instead of links", routes: routes{"/sitemap.xml": urlset("http://example.com/c", "https://other.example/a", "/b?sort=1"), "/c": a, "/a": a, "/b": b},
			want: []string{"/", "/c"}, unasked: []string{"/b?"}},
		{name: "sitemaps under an internal name", routes: routes{
			"/robots.txt": plain("Sitemap: http://app:3000/maps.xml"),
			"/maps.xml":   plain("<sitemapindex><sitemap><loc>http://app:3000/m.xml?from=1</loc></sitemap><sitemap><loc>/maps.xml</loc></sitemap></sitemapindex>"),
			"/m.xml":      urlset("http://app:3000/c"), "/c": a, "/b": b,
		}, want: []string{"/", "/c"}},
		{name: "sitemap that robots.txt names is gone", routes: routes{"/robots.txt": plain("Sitemap: /old.xml"), "/sitemap_index.xml": urlset("/c"), "/c": a}, want: []string{"/", "/c"}},
		{name: "sitemap failing", routes: routes{"/sitemap.xml": serve(503, ""), "/a": a}, want: []string{"/"}, unasked: []string{"/a"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				s.set("/", page("Home", "Welcome. "+links("/a", "/b")))
				for path, handler := range tt.routes {
					s.set(path, handler)
				}
				c := s.crawl()
				c.wantPages(tt.want...)
				// A reload replays the crawl from the store, and a day later it is revalidated.
				c.stop()
				elapse(time.Minute)
				c = s.crawl()
				for _, wait := range []time.Duration{0, time.Hour, 25 * time.Hour} {
					elapse(wait)
					c.wantPages(tt.want...)
				}
				for _, r := range s.taken() {
					if !strings.Contains(r.uri, missingName) && slices.ContainsFunc(tt.unasked, func(p string) bool { return strings.HasPrefix(r.uri, p) }) {
						t.Fatalf("asked for %s", r.uri)
					}
				}
			})
		})
	}
}

func TestEndlessSpacesEnd(t *testing.T) {
	for name, next := range map[string]func(path string) string{
		"counter": func(path string) string {
			n, _ := strconv.Atoi(strings.TrimPrefix(path, "/x/"))
			return links(fmt.Sprint("/x/", n+1))
		},
		"calendar": func(path string) string {
			month, err := time.Parse("/x/2006/01", path)
			if err != nil {
				month = time.Now()
			}
			return links(month.AddDate(0, 1, 0).Format("/x/2006/01"), month.AddDate(0, -1, 0).Format("/x/2006/01"))
		},
		"relative link": func(string) string { return links("more/") },
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, func(t *testing.T, s *site) {
				s.set("/", page("Home", links("/x/")))
				s.set("*", func(w http.ResponseWriter, r *http.Request) {
					if !strings.HasPrefix(r.URL.Path, "/x/") {
						http.NotFound(w, r)
						return
					}
					page(r.URL.Path, next(r.URL.Path))(w, r)
				})
				if status := s.crawl().Status(); status.Pages < 3 || status.Pages > 2*maxBarrenHops || status.Skipped[Endless] == 0 {
					t.Errorf("status %+v", status)
				}
			})
		})
	}
}

func TestRealPagesGoBeforeAFloodOfNumberedOnes(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.fill(2 * commonShape)
		s.set("/p/0", page("First", links("/about")))
		s.set("/about", page("About", links("/about/team")))
		s.set("/about/team", page("Team", "Us."))
		c := s.crawl(func(cfg *Config) { cfg.MaxPages = commonShape + 10 })
		if status := c.Status(); !slices.Contains(c.paths(), "/about/team") || status.Pages != commonShape+10 || !status.Truncated {
			t.Errorf("status %+v", status)
		}
	})
}

func TestLongPaginationIsFollowed(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		const pages = 2 * maxBarrenHops
		s.set("/", page("Home", links("/page/0")))
		for i := range pages {
			post := fmt.Sprintf("/post-%c%c", 'a'+i/26, 'a'+i%26)
			s.set(fmt.Sprint("/page/", i), page(fmt.Sprint("Page ", i), links(post, fmt.Sprint("/page/", i+1))))
			s.set(post, page(post, "Text."))
		}
		if got := s.crawl().Status().Pages; got != 1+2*pages {
			t.Errorf("%d pages", got)
		}
	})
}

func FuzzMarkup(f *testing.F) {
	f.Add(`<base href=/x/><a href="a#b" rel=nofollow><a href=c><meta name=robots content="bot: none"><meta http-equiv=refresh content="0;url=/">`)
	f.Fuzz(func(t *testing.T, html string) {
		for _, link := range readMarkup([]byte(html), "text/html").links {
			if link.target == "" || strings.Contains(link.target, "#") {
				t.Errorf("link %q", link)
			}
		}
	})
}

func TestSiteOfQueryStringsIsReported(t *testing.T) {
	addresses := []string{"/?x=1", "/?x=2", "/index.php?y=A b", "https://example.com/?x=4"}
	withSite(t, func(t *testing.T, s *site) {
		s.set("/", page("Home", "Welcome. "+links(addresses...)+links("?x=1", "https://other.example/?p=5")))
		var log strings.Builder
		c := s.crawl(func(cfg *Config) { cfg.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
		elapse(25 * time.Hour)
		c.stop()
		if got := c.Status().Skipped[HasQuery]; got != len(addresses) || strings.Count(log.String(), "have a query string") != 1 {
			t.Errorf("%d skipped; log:\n%s", got, &log)
		}
	})
}

func TestSiteIsNamedByWhatItsTitlesShare(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		s.set("/", page("Hive – Bees on a roof", "Welcome. "+links("/visit")))
		s.set("/visit", page("Visit – Hive", "On Saturdays."))
		s.crawl().stop()
		for _, c := range []*Crawler{New(s.config()), s.crawl().Crawler} {
			if name, description := c.Identity(); name != "Hive" || description != "Bees on a roof" {
				t.Errorf("got %q and %q", name, description)
			}
		}
	})
}
