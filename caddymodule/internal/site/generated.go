package site

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/urlpath"
	"example.org/agentready/internal/webmcp"
	"example.org/agentready/negotiate"
	"example.org/agentready/wellknown"
)

// maxPublicOrigins is for how many addresses documents are kept. Without
// url, a trusted proxy may give the site more than one.
const maxPublicOrigins = 2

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
		if !strings.HasPrefix(path, urlpath.AgentFolder) && (path == urlpath.SkillsIndex || !strings.HasPrefix(path, urlpath.SkillsFolder)) {
			g.contested[path] = true
		}
	}
	return g
}

// mayHave reports whether a path could be one of ours, without asking the origin anything.
func (g *generated) mayHave(path string) bool {
	return g != nil && (path == urlpath.LLMsText || path == urlpath.Sitemap || g.contested[path] ||
		strings.HasPrefix(path, urlpath.AgentFolder) || strings.HasPrefix(path, urlpath.SkillsFolder) && g.contested[urlpath.SkillsIndex])
}

// serveGenerated answers a path that may be ours. The origin's own file wins.
func (s *Site) serveGenerated(w http.ResponseWriter, req *Request) error {
	ctx, path := req.HTTP.Context(), req.URL.Path
	signIn := strings.HasPrefix(path, urlpath.ProtectedResource) || path == urlpath.AuthGuide
	now, err := s.standing.within(ctx, firstPagePatience+standingPatience)
	switch {
	case now.access == accessUnknown && strings.HasPrefix(path, urlpath.AgentFolder):
		return req.relayOutage(w, err)
	case now.access == accessUnknown && !signIn:
		return req.pass(w, reasonOriginStatus)
	case now.access != accessOpen && !signIn:
		return req.pass(w, reasonPrivateSite)
	}
	if tellsOfPages(path) {
		if refused, err := s.refusesClient(req); err != nil {
			return req.relayOutage(w, err)
		} else if refused {
			return req.pass(w, reasonClientRefused)
		}
	}
	switch {
	case path == urlpath.MCP, path == urlpath.Search, path == urlpath.Pages, path == urlpath.OpenAPI:
		return s.serveTools(w, req, now)
	case path == urlpath.WebMCP && s.config.WebMCP && req.reads():
		req.decide(outcomeManifest, reasonGenerated)
		webmcp.ServeScript(w, req.HTTP)
		return nil
	case path == urlpath.Badge && s.config.Badge != nil && req.reads():
		req.decide(outcomeManifest, reasonGenerated)
		s.config.Badge.ServeHTTP(w, req.HTTP)
		return nil
	case !req.reads() && req.HTTP.Method != http.MethodOptions:
		return req.pass(w, reasonMethod)
	}

	var unsure error
	if now.indexed && (path == urlpath.LLMsText || path == urlpath.Sitemap) || s.generated.contested[path] {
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
	if tellsOfPages(path) && s.index.crawler().Incomplete() && w.Header()["Cache-Control"] == nil {
		w.Header().Set("Cache-Control", "no-cache") // the list grows by the second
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
	req.decide(negotiate.OutcomePassed, reasonOriginStatus)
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
	ours := now.indexed && strings.HasPrefix(path, urlpath.AgentFolder)
	if strings.HasPrefix(path, urlpath.SkillsFolder) && s.manifests(req, now)[urlpath.SkillsIndex] != nil {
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
	req.decide(negotiate.OutcomePassed, reasonOriginStatus)
	failure := &Error{Status: http.StatusBadGateway, Err: fmt.Errorf("asking the origin: %w", cause)}
	if outage, ok := errors.AsType[*outageError](cause); ok {
		failure.Status = outage.status
		if outage.retryAfter != "" {
			w.Header().Set("Retry-After", outage.retryAfter)
		}
	}
	return failure
}
