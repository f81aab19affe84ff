package site

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/mcp"
	"example.org/agentready/internal/robots"
	"example.org/agentready/internal/webmcp"
	"example.org/agentready/wellknown"
)

const (
	agentFolder     = "/_agent/"
	badgePath       = agentFolder + "badge.svg"
	llmsFolder      = agentFolder + "llms/"
	sitemapFolder   = agentFolder + "sitemap/"
	skillsFolder    = "/.well-known/agent-skills/"
	skillsIndexPath = skillsFolder + "index.json"
	resourcePath    = "/.well-known/oauth-protected-resource"
	authGuidePath   = "/auth.md"

	// maxPublicOrigins is for how many addresses documents are kept. Without
	// url, a trusted proxy may give the site more than one.
	maxPublicOrigins = 2
)

// documents are files by their paths.
type documents = map[string]*wellknown.Document

// generated makes a site's documents when they are asked for.
type generated struct {
	// contested are the manifests' paths at which the origin may have its own.
	contested map[string]bool

	manifests, llmsText, sitemap renderings
}

func (s *Site) newGenerated() *generated {
	g := &generated{contested: map[string]bool{}}
	everything := s.describeOpen(standing{hasLLMsText: true}, s.config.Address.String())
	if everything.SearchAPI = s.index != nil; everything.SearchAPI && s.config.BuiltInMCP {
		everything.MCP = new(wellknown.MCPServer)
	}
	all, _ := everything.Manifests() // the offer was checked at load
	for path := range all.Documents {
		if !strings.HasPrefix(path, agentFolder) && (path == skillsIndexPath || !strings.HasPrefix(path, skillsFolder)) {
			g.contested[path] = true
		}
	}
	return g
}

// mayHave reports whether a path could be one of ours, without asking the origin anything.
func (g *generated) mayHave(path string) bool {
	return g != nil && (path == llmsPath || path == sitemapPath || g.contested[path] ||
		strings.HasPrefix(path, agentFolder) || strings.HasPrefix(path, skillsFolder) && g.contested[skillsIndexPath])
}

// renderings keeps documents while all that they are made from stays the same.
type renderings struct {
	mu     sync.Mutex
	recent *lru.Cache[string, documents]
}

func (r *renderings) get(from wellknown.Site, version uint64, render func() documents) documents {
	key := fmt.Sprintf("%q %q %q %v %v %v %v %v %d", from.Origin, from.Name, from.Description,
		from.HasLLMsText, from.HasSitemap, from.SearchAPI, from.MCP != nil, from.Taken, version)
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

// serveGenerated answers a path that may be ours. The origin's own file wins.
func (s *Site) serveGenerated(w http.ResponseWriter, req *Request) error {
	ctx, path := req.HTTP.Context(), req.URL.Path
	signIn := path == resourcePath || path == authGuidePath
	now, err := s.standing.within(ctx, firstPagePatience+standingPatience)
	switch {
	case now.access == accessUnknown && strings.HasPrefix(path, agentFolder):
		return req.relayOutage(w, err)
	case now.access == accessUnknown && !signIn:
		return req.pass(w, reasonOriginStatus)
	case now.access != accessOpen && !signIn:
		return req.pass(w, reasonPrivateSite)
	case tellsOfPages(path) && s.refusesClient(req):
		return req.pass(w, reasonClientRefused)
	case path == mcp.Path, path == mcp.SearchPath, path == mcp.PagesPath, path == mcp.OpenAPIPath:
		return s.serveTools(w, req, now)
	case path == webmcp.ScriptPath && s.config.WebMCP && req.reads():
		req.decide(outcomeManifest, reasonGenerated)
		webmcp.ServeScript(w, req.HTTP)
		return nil
	case path == badgePath && s.config.Badge != nil && req.reads():
		req.decide(outcomeManifest, reasonGenerated)
		s.config.Badge.ServeHTTP(w, req.HTTP)
		return nil
	case !req.reads() && req.HTTP.Method != http.MethodOptions:
		return req.pass(w, reasonMethod)
	}

	var unsure error
	if now.indexed && (path == llmsPath || path == sitemapPath) || s.generated.contested[path] {
		var has bool
		if has, unsure = s.own.has(path).within(ctx, standingPatience); has {
			return req.pass(w, reasonOriginFile)
		}
	}
	document := s.generate(req, now)
	if document == nil {
		return s.serveUngenerated(w, req, now)
	}
	if unsure != nil {
		// The origin may be slow, or limiting our requests alone. Its answer to this client decides.
		if answered, err := req.passUnlessMissing(w); answered {
			return err
		}
	}
	req.decide(outcomeManifest, reasonGenerated)
	document.ServeHTTP(w, req.HTTP)
	return nil
}

// passUnlessMissing passes the request on, and sends the answer unless it says that there is no such file.
func (req *Request) passUnlessMissing(w http.ResponseWriter) (answered bool, err error) {
	missing := func(status int) bool {
		return status == 0 || httpfield.IsMissing(status) || httpfield.IsRefusal(status)
	}
	req.decide(outcomePassed, reasonOriginStatus)
	res, err := capture.Run(req.HTTP.Context(), w, capture.Policy{
		Header: w.Header().Clone(),
		Decide: func(status int, header http.Header) capture.Action {
			if missing(status) || status == http.StatusOK && httpfield.IsHTML(header) {
				return capture.Discard
			}
			return capture.Forward
		},
	}, req.Next)
	return res.Action == capture.Forward || err != nil && !missing(req.StatusOf(err)), err
}

// serveUngenerated answers a path of ours at which we have nothing now.
func (s *Site) serveUngenerated(w http.ResponseWriter, req *Request, now standing) error {
	path := req.URL.Path
	ours := now.indexed && strings.HasPrefix(path, agentFolder)
	if strings.HasPrefix(path, skillsFolder) && s.manifests(req, now)[skillsIndexPath] != nil {
		// An unknown skill must be a 404, also where the origin answers 200 for any path.
		ours = true
	}
	if ours {
		req.decide(outcomeManifest, reasonNotPublished)
		http.NotFound(w, req.HTTP)
		return nil
	}
	return req.pass(w, reasonNotPublished)
}

// relayOutage passes on the status that the origin gave when it was asked.
func (req *Request) relayOutage(w http.ResponseWriter, cause error) error {
	req.decide(outcomePassed, reasonOriginStatus)
	failure := &Error{Status: http.StatusBadGateway, Err: fmt.Errorf("asking the origin: %w", cause)}
	if outage, ok := errors.AsType[*outageError](cause); ok {
		failure.Status = outage.status
		if outage.retryAfter != "" {
			w.Header().Set("Retry-After", outage.retryAfter)
		}
	}
	return failure
}

// generate returns our document for the request's path, or nil.
func (s *Site) generate(req *Request, now standing) *wellknown.Document {
	switch path := req.URL.Path; {
	case path == llmsPath, strings.HasPrefix(path, llmsFolder):
		if !now.indexed {
			return nil
		}
		description := s.describeOpen(now, req.publicOrigin())
		description.HasSitemap = s.hasSitemap(req.HTTP.Context(), now)
		return s.listPages(&s.generated.llmsText, description, description.LLMsText)[path]
	case path == sitemapPath, strings.HasPrefix(path, sitemapFolder):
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
			pages[i] = wellknown.Page{Path: page.Path, Title: page.Title, Description: page.Description, LastMod: page.Modified}
		}
		return render(pages)
	})
}

// makesSitemap is false if the origin has a sitemap, at whatever address.
func (s *Site) makesSitemap(now standing) bool {
	return now.indexed && now.reach.sitemap && s.index.crawler().Status().Source != "sitemap"
}

// hasSitemap reports whether /sitemap.xml exists, whoever makes it.
func (s *Site) hasSitemap(ctx context.Context, now standing) bool {
	if !now.reach.any() {
		return false
	}
	return s.makesSitemap(now) || s.config.Manifests[sitemapPath] != nil && now.reach.sitemap ||
		s.own.has(sitemapPath).soon(ctx, standingPatience)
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
	return req.publicOrigin() + sitemapPath
}
