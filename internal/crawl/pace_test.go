package crawl

import (
	"net/http"
	"testing"
	"time"
)

func TestCrawlSettlesUnderARateLimit(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		withSite(t, func(t *testing.T, s *site) {
			const pages = 300
			s.fill(pages)
			var served time.Time
			for path, handler := range s.routes {
				if len(path) > 1 {
					s.routes[path] = func(w http.ResponseWriter, r *http.Request) {
						if time.Since(served) < 800*time.Millisecond {
							w.WriteHeader(status)
							return
						}
						served = time.Now()
						handler(w, r)
					}
				}
			}
			c := s.crawl()
			elapse(15 * time.Minute)
			if refused := len(only(s.taken(), "/p/")) - pages; refused > pages/10 || c.Status().Pages != pages+1 {
				t.Errorf("%d answers of %d; status %+v", refused, status, c.Status())
			}
		})
	}
}
