package site

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/product"
	"example.org/agentready/internal/urlpath"
)

// publishPatience is how long the first clients after a start wait to learn what the site has.
const publishPatience = 3 * time.Second

// published is what the site publishes now. Pages advertise nothing else.
type published struct {
	homePage
	routed routed
	// indexed says that the crawl is running and has a page.
	indexed bool
	// filling says that the crawl is running and has none yet.
	filling bool
	// hasLLMsText says that /llms.txt exists, whoever makes it.
	hasLLMsText bool

	// pageLinks and homeLinks are values for the Link field.
	pageLinks, homeLinks string
}

func (s *Site) learnPublished(ctx context.Context) (now published, err error) {
	if s.own != nil {
		// Through an outage the last answer stands.
		if now.homePage, err = s.own.home.get(ctx); now.access == accessUnknown {
			return now, err
		}
	}
	if s.own == nil || now.access == accessOpen {
		if now.routed, err = s.learnRouted(ctx); err != nil {
			return now, err
		}
	}
	if s.index != nil {
		if now.routed.agent && s.published.state.Load().value.access != accessOpen && s.tasks.turns.MayBurst() {
			for _, path := range append([]string{urlpath.LLMsText}, catalogPaths...) {
				s.own.has(path).peek() // all at once, and while the first page is crawled
			}
		}
		now.indexed, now.filling = s.index.follow(ctx, now.access == accessOpen && now.routed.agent)
	}
	now.hasLLMsText = now.indexed && now.routed.llmsText && s.resolves(ctx, urlpath.LLMsText) || s.exists(ctx, now, urlpath.LLMsText)

	links := slices.Clone(s.config.Links)
	if now.hasLLMsText {
		links = appendNew(links, "<"+urlpath.LLMsText+`>; rel="describedby"`)
	}
	now.pageLinks = strings.Join(links, ", ")
	now.homeLinks = strings.Join(appendNew(links, s.catalogLinks(ctx, now)...), ", ")
	s.logChange(s.published.state.Load().value, now)
	return now, nil
}

// exists reports whether a file that we do not generate can be advertised.
func (s *Site) exists(ctx context.Context, now published, path string) bool {
	reached := now.routed.wellKnown
	if path == urlpath.LLMsText {
		reached = now.routed.llmsText
	}
	if s.config.Manifests[path] != nil && reached {
		return true
	}
	if s.own == nil || !now.routed.any() {
		return false
	}
	has, _ := s.own.has(path).get(ctx)
	return has
}

// catalogLinks returns the home page's further links.
func (s *Site) catalogLinks(ctx context.Context, now published) []string {
	// Only the links are wanted, which are relative; a catch-all site generates nothing.
	description := s.describe(now, s.ownView())
	generated, _ := description.Manifests() // the offer was checked at load
	description.Taken = map[string]bool{}
	for _, path := range catalogPaths {
		// Where we have one to give, it does not matter whether the origin has its own.
		description.Taken[path] = generated.Documents[path] == nil && s.exists(ctx, now, path)
	}
	generated, _ = description.Manifests()
	return slices.DeleteFunc(generated.HomeLinks, func(link string) bool {
		return slices.ContainsFunc(catalogPaths, func(path string) bool {
			return strings.HasPrefix(link, "<"+path+">") && !description.Taken[path] && !s.resolves(ctx, path)
		})
	})
}

var catalogPaths = []string{urlpath.APICatalog, urlpath.AICatalog, urlpath.ARD}

// resolves reports whether a document that we generate can be advertised. An
// origin that answers 500 for any unknown path would have that relayed instead.
func (s *Site) resolves(ctx context.Context, path string) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return s.config.Manifests[path] != nil || s.own.has(path).everLearnt(ctx) || ctx.Err() != nil // slow is not broken
}

func appendNew(links []string, more ...string) []string {
	for _, link := range more {
		if !slices.ContainsFunc(links, func(old string) bool { return strings.HasPrefix(old, link) }) {
			links = append(links, link)
		}
	}
	return links
}

// logChange tells the operator why a site publishes less than they may expect.
func (s *Site) logChange(before, now published) {
	if before.access == now.access {
		return
	}
	switch log := s.config.Logger; {
	case now.access == accessRefused:
		log.Info("the home page refuses anonymous visitors or sends them to a login, so there is no crawl, MCP server or generated manifest; " +
			"if a part of the site is public, say where it starts, as with 'home /docs/' in the agent_ready block; " +
			"if the site is public and admits only a CDN, admit " + product.VisitorIP + " too")
	case now.access == accessMoved:
		log.Info("the home page redirects to another host, so there is no crawl, MCP server or generated manifest")
	case now.routed.twinsLost: // that warning has the cause
	case !now.routed.agent || !now.routed.wellKnown:
		log.Info("requests for /_agent/ or /.well-known/ do not reach this agent_ready, so it publishes nothing there; put it in the site block to change that")
	}
}

// Links implements negotiate.Site. A person's page never waits for it.
func (req *Request) Links(path string) string {
	now := req.site.published.peek()
	switch {
	case now.homeLinks == "": // nothing is known yet
		return strings.Join(req.site.config.Links, ", ")
	case path == "/", path == req.site.config.Home, path == now.path:
		return now.homeLinks
	default:
		return now.pageLinks
	}
}

// Index implements negotiate.Site. It waits a little after a start, so that a
// page's Markdown and ETag are the same then as a moment later.
func (req *Request) Index() string {
	if req.site.published.soon(req.HTTP.Context(), publishPatience).hasLLMsText {
		return urlpath.LLMsText
	}
	return ""
}
