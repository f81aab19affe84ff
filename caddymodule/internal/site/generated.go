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

// documents are files by their paths.
type documents = map[string]*wellknown.Document

// generated makes a site's documents when they are asked for.
type generated struct {
	// contested are the manifests' paths at which the origin may have its own.
	contested map[string]bool

	manifests, llmsText, folders, sitemap renderings
}

func (s *Site) newGenerated() *generated {
	g := &generated{contested: map[string]bool{}, folders: renderings{size: maxFolderLists}}
	everything := s.describeOpen(published{hasLLMsText: true}, s.ownView())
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

// published returns what the site publishes, which for a sign-in document may be unknown.
func (req *Request) published() published {
	now, _ := req.site.published.within(req.HTTP.Context(), firstPagePatience+publishPatience)
	return now
}

func (s *Site) serveManifest(w http.ResponseWriter, req *Request) error {
	return s.serveDocument(w, req, s.generated.contested[req.URL.Path], func() documents { return s.manifests(req) })
}

func (s *Site) serveSkill(w http.ResponseWriter, req *Request) error {
	// An unknown skill must be a 404, also where the origin answers 200 for any path.
	if manifests := s.manifests(req); manifests[urlpath.SkillsIndex] != nil && manifests[req.URL.Path] == nil {
		return req.notFound(w)
	}
	return s.serveManifest(w, req)
}

func (s *Site) serveSitemap(w http.ResponseWriter, req *Request) error {
	contested := req.URL.Path == urlpath.Sitemap && req.published().indexed
	return s.serveDocument(w, req, contested, func() documents { return s.sitemap(req) })
}

func (s *Site) serveScript(w http.ResponseWriter, req *Request) error {
	if !s.config.WebMCP || !req.reads() {
		return s.serveUnpublished(w, req)
	}
	req.decide(outcomeManifest, reasonGenerated)
	webmcp.ServeScript(w, req.HTTP)
	return nil
}

func (s *Site) serveBadge(w http.ResponseWriter, req *Request) error {
	if s.config.Badge == nil || !req.reads() {
		return s.serveUnpublished(w, req)
	}
	req.decide(outcomeManifest, reasonGenerated)
	s.config.Badge.ServeHTTP(w, req.HTTP)
	return nil
}

// serveDocument answers with one of the generated documents. At a contested path the origin's own file wins.
func (s *Site) serveDocument(w http.ResponseWriter, req *Request, contested bool, generate func() documents) error {
	var unsure error
	if contested {
		var has bool
		if has, unsure = s.own.has(req.URL.Path).within(req.HTTP.Context(), publishPatience); has {
			return req.pass(w, reasonOriginFile)
		}
	}
	document := generate()[req.URL.Path]
	if document == nil {
		return s.serveUnpublished(w, req)
	}
	if unsure != nil {
		// The origin may be slow, or limiting our requests alone. Its answer to this client decides.
		if answered, err := req.passUnlessMissing(w); answered {
			return err
		}
	}
	if req.incomplete.Load() && w.Header()["Cache-Control"] == nil {
		w.Header().Set("Cache-Control", "no-cache") // the list grows by the second
	}
	req.decide(outcomeManifest, reasonGenerated)
	req.send(w, document)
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

// serveUnpublished answers a path of ours at which we have nothing now.
func (s *Site) serveUnpublished(w http.ResponseWriter, req *Request) error {
	if req.inOwnFolder() && req.published().indexed {
		return req.notFound(w)
	}
	return req.pass(w, reasonNotPublished)
}

// inOwnFolder reports whether the path is one at which no origin has a file.
func (req *Request) inOwnFolder() bool { return strings.HasPrefix(req.URL.Path, urlpath.AgentFolder) }

func (req *Request) notFound(w http.ResponseWriter) error {
	req.decide(outcomeManifest, reasonNotPublished)
	http.NotFound(w, req.HTTP)
	return nil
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
