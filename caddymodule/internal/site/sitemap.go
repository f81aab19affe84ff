package site

import (
	"context"

	"example.org/agentready/internal/robots"
	"example.org/agentready/internal/urlpath"
)

// makesSitemap is false if the origin has a sitemap, at whatever address.
func (s *Site) makesSitemap(now standing) bool {
	return now.indexed && now.reach.sitemap && s.index.crawler().Status().Source != "sitemap"
}

// hasSitemap reports whether /sitemap.xml exists, whoever makes it.
func (s *Site) hasSitemap(ctx context.Context, now standing) bool {
	if !now.reach.any() {
		return false
	}
	return s.makesSitemap(now) || s.config.Manifests[urlpath.Sitemap] != nil && now.reach.sitemap ||
		s.own.has(urlpath.Sitemap).soon(ctx, standingPatience)
}

// sitemapToList returns the address to add to a robots.txt, or "".
func (s *Site) sitemapToList(req *Request, file []byte) string {
	if s.own == nil {
		return ""
	}
	now := s.standing.soon(req.HTTP.Context(), standingPatience)
	if !s.makesSitemap(now) && len(robots.Parse(file).Sitemaps) > 0 || !s.hasSitemap(req.HTTP.Context(), now) {
		return ""
	}
	return req.publicOrigin() + urlpath.Sitemap
}
