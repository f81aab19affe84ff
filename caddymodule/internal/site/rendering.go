package site

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown"
)

// renderings keeps documents while all that they are made from stays the same.
type renderings struct {
	mu     sync.Mutex
	recent *lru.Cache[string, documents]
}

func (r *renderings) get(from wellknown.Site, version uint64, render func() documents) documents {
	key := fmt.Sprintf("%q %q %q %v %v %v %v %v %v %d", from.Origin, from.Name, from.Description,
		from.HasLLMsText, from.HasSitemap, from.SearchAPI, from.MCP != nil, from.SignInOnly, from.Taken, version)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recent == nil {
		r.recent, _ = lru.New[string, documents](maxPublicOrigins) // fails only for no size
	}
	rendered, ok := r.recent.Get(key)
	if !ok {
		rendered = render()
		r.recent.Add(key, rendered)
	}
	return rendered
}

// generate returns our document for the request's path, or nil.
func (s *Site) generate(req *Request, now standing) *wellknown.Document {
	switch path := req.URL.Path; {
	case path == urlpath.LLMsText, strings.HasPrefix(path, urlpath.LLMsFolder):
		if !now.indexed {
			return nil
		}
		description := s.describeOpen(now, req.publicOrigin())
		description.HasSitemap = s.hasSitemap(req.HTTP.Context(), now)
		return s.listPages(&s.generated.llmsText, description, description.LLMsText)[path]
	case path == urlpath.Sitemap, strings.HasPrefix(path, urlpath.SitemapFolder):
		if !s.makesSitemap(now) {
			return nil
		}
		description := wellknown.Site{Origin: req.publicOrigin()}
		return s.listPages(&s.generated.sitemap, description, description.Sitemap)[path]
	default:
		return s.manifests(req, now)[path]
	}
}

func (s *Site) manifests(req *Request, now standing) documents {
	description := s.describe(now, req.publicOrigin())
	description.HasSitemap = s.hasSitemap(req.HTTP.Context(), now)
	description.Taken = s.taken(req.HTTP.Context())
	return s.generated.manifests.get(description, uint64(now.access), func() documents {
		manifests, err := description.Manifests()
		if err != nil {
			s.config.Logger.Error("the manifests cannot be generated", "error", err)
		}
		return manifests.Documents
	})
}

// taken returns the paths at which a configured file or the origin's own is served.
func (s *Site) taken(ctx context.Context) map[string]bool {
	for path := range s.generated.contested {
		s.own.has(path).peek() // asks for all at once
	}
	ctx, cancel := context.WithTimeout(ctx, standingPatience)
	defer cancel()
	taken := maps.Clone(s.generated.contested)
	for path := range taken {
		taken[path], _ = s.own.has(path).get(ctx)
	}
	for path := range s.config.Manifests {
		taken[path] = true
	}
	return taken
}

func (s *Site) listPages(kept *renderings, from wellknown.Site, render func([]wellknown.Page) documents) documents {
	listing := s.index.crawler().Listing()
	return kept.get(from, listing.Version, func() documents {
		pages := make([]wellknown.Page, len(listing.Pages))
		for i, page := range listing.Pages {
			pages[i] = wellknown.Page{Path: page.Path, Title: page.Title, Description: page.Description, LastMod: page.Modified, NoTwin: !s.hasTwin(page.Path)}
		}
		return render(pages)
	})
}
