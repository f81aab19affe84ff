package site

import (
	"net/http"
	"strings"

	"example.org/agentready/wellknown"
)

// serveGuarded serves a configured file to whoever may see the home page.
// Anyone else gets what the server would say without the module.
func (s *Site) serveGuarded(w http.ResponseWriter, req *Request, document *wellknown.Document, outcome, reason string) error {
	if !explainsSignIn(req.URL.Path) {
		ctx := req.HTTP.Context()
		// Through an outage the last answer stands.
		if stranger, _ := req.origin().access.get(ctx); !stranger.public() {
			client, err := homeAccess(ctx, req.asClient(), req.origin().url)
			if err != nil {
				return req.relayOutage(w, err)
			}
			if !client.public() {
				return req.pass(w, reasonPrivateSite)
			}
			document = document.Private()
		}
	}
	req.decide(outcome, reason)
	document.ServeHTTP(w, req.HTTP)
	return nil
}

// explainsSignIn reports whether a path is one that a refused client needs.
func explainsSignIn(path string) bool {
	return path == authGuidePath || strings.HasPrefix(path, resourcePath) ||
		strings.HasPrefix(path, "/.well-known/oauth-authorization-server") ||
		strings.Contains(path, "/.well-known/openid-configuration")
}
