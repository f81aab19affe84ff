package site

import (
	"errors"
	"net/http"

	"example.org/agentready/caddymodule/internal/tally"
	"example.org/agentready/internal/botauth"
	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/urlpath"
	"example.org/agentready/negotiate"
	"example.org/agentready/wellknown"
)

// Error is a failure for the server to render, with nothing written yet.
type Error struct {
	Status int
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }

// Serve answers a request. It returns an *Error, or an error of the server's unchanged.
func (s *Site) Serve(w http.ResponseWriter, req *Request) (err error) {
	req.site, req.Chain = s, req
	req.agent = tally.Identify(req.VerifiedAgent, req.HTTP.UserAgent())
	defer s.countAnswer(req)
	if s.challenges() || req.looksUp() || req.Forwarded {
		err = s.routeWatched(w, req)
	} else {
		err = s.route(w, req)
	}
	if errors.Is(err, capture.ErrIncomplete) {
		return &Error{Status: http.StatusBadGateway, Err: err}
	}
	return err
}

// routeWatched is route, for a request whose answer we must see whoever gives it.
func (s *Site) routeWatched(w http.ResponseWriter, req *Request) error {
	watch := func(status int, header http.Header) capture.Action {
		if s.challenges() && header["Www-Authenticate"] != nil {
			wellknown.Site{Origin: req.publicOrigin(), OAuth: s.config.Offer.OAuth, MCP: s.config.Offer.MCP}.AddResourceMetadata(header, req.URL.Path)
		}
		if outcome := req.Decision.Outcome; req.Forwarded && outcome != negotiate.OutcomePassed && outcome != negotiate.OutcomeHTML && outcome != negotiate.OutcomeFallback {
			httpfield.MakePrivate(header)
		}
		if req.looksUp() {
			s.countIfMissing(req, status, header)
		}
		return capture.Forward
	}
	res, err := capture.Run(req.HTTP.Context(), w, capture.Policy{Decide: watch}, func(w http.ResponseWriter) error { return s.route(w, req) })
	switch {
	case res.Status != 0:
	case err != nil: // Caddy's own handlers refuse by returning an error
		watch(req.StatusOf(err), w.Header())
	default:
		watch(0, w.Header())
	}
	return err
}

// challenges reports whether Bearer challenges are to point at our resource metadata.
func (s *Site) challenges() bool { return s.own != nil && s.config.Offer.OAuth != nil }

func (s *Site) route(w http.ResponseWriter, req *Request) error {
	path := req.URL.Path
	switch document := s.config.Manifests[path]; {
	case path == urlpath.Robots && req.reads():
		return s.serveRobots(w, req)
	case document != nil && (req.reads() || req.HTTP.Method == http.MethodOptions):
		return s.serveGuarded(w, req, document, outcomeManifest, reasonConfigured)
	case path == botauth.DirectoryPath && s.config.Keys != nil && req.reads():
		return s.serveKeys(w, req)
	case s.generated.mayHave(path):
		return s.serveGenerated(w, req)
	default:
		return s.servePage(w, req)
	}
}
