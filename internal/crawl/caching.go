package crawl

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

// caching is what a response's caching headers tell the crawl.
type caching struct {
	private  bool
	etag     string
	modified time.Time
}

var (
	privateDirective    = regexp.MustCompile(`(?i)(^|,)\s*private\s*(,|$)`)
	revalidateDirective = regexp.MustCompile(`(?i)no-cache|must-revalidate`)
	personalDirective   = regexp.MustCompile(`(?i)private|no-store`)
)

func readCaching(header http.Header) caching {
	control := strings.Join(header.Values("Cache-Control"), ",")
	// Next.js, Rails, Laravel and Drupal send "private" on public pages, always
	// beside a demand to revalidate. Without one, somebody meant it.
	result := caching{private: privateDirective.MatchString(control) && !revalidateDirective.MatchString(control)}
	if personalDirective.MatchString(control) || header.Get("Set-Cookie") != "" {
		return result // its validators may not cover all that varies
	}
	if etag := header.Get("ETag"); len(etag) <= maxETag {
		result.etag = etag
	}
	// Scripts stamp the time of the request, and reproducible builds 1970 or 1980.
	const earliestYear = 1991
	if modified, err := http.ParseTime(header.Get("Last-Modified")); err == nil && modified.Year() >= earliestYear {
		date, err := http.ParseTime(header.Get("Date"))
		if err != nil {
			date = time.Now()
		}
		isFile := header.Get("Accept-Ranges") == "bytes"
		if date.Sub(modified) > requestTimeout || isFile && !modified.After(date) {
			result.modified = modified.UTC()
		}
	}
	return result
}
