package site

import (
	"example.org/agentready/internal/robots"
	"example.org/agentready/internal/urlpath"
)

// makesSitemap is false if the origin has a sitemap, at whatever address. One without pages would be invalid.
func (req *Request) makesSitemap(now published) bool {
	if !now.indexed || !now.routed.sitemap || req.site.index.crawler().Status().Source == "sitemap" {
		return false
	}
	if !req.fronted() || req.mayList()(req.site.homePath()) {
		return true
	}
	return len(req.listable(req.listing(req.HTTP.Context()).Pages)) > 0
}

// hasSitemap reports whether /sitemap.xml exists, whoever makes it.
func (req *Request) hasSitemap(now published) bool {
	if !now.routed.any() {
		return false
	}
	return req.makesSitemap(now) || req.site.config.Manifests[urlpath.Sitemap] != nil && now.routed.sitemap ||
		req.site.own.has(urlpath.Sitemap).soon(req.HTTP.Context(), publishPatience)
}

// sitemapToList returns the address to add to a robots.txt, or "".
func (s *Site) sitemapToList(req *Request, file []byte) string {
	if s.own == nil {
		return ""
	}
	now := s.published.soon(req.HTTP.Context(), publishPatience)
	if !req.makesSitemap(now) && len(robots.Parse(file).Sitemaps) > 0 || !req.hasSitemap(now) {
		return ""
	}
	return req.publicOrigin() + urlpath.Sitemap
}
