package site

import (
	"net/http"

	"example.org/agentready/internal/mcp"
)

// serveTools hands a request to the MCP server or the JSON API.
func (s *Site) serveTools(w http.ResponseWriter, req *Request, now standing) error {
	reason := reasonAPI
	if req.URL.Path == mcp.Path {
		reason = reasonMCP
	}
	if !now.indexed || reason == reasonMCP && !s.config.BuiltInMCP {
		return req.pass(w, reasonNotPublished)
	}
	req.decide(outcomeTools, reason)
	// An earlier handler may have rewritten the path.
	asked := req.HTTP.WithContext(req.HTTP.Context())
	asked.URL = &req.URL
	s.index.opened.Load().tools.ServeHTTP(w, asked)
	return nil
}
