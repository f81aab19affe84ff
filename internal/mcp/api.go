package mcp

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"

	"example.org/agentready/internal/urlpath"
)

func (s *Server) serveSearch(w http.ResponseWriter, r *http.Request) {
	if s.limited(w, r, WriteProblem) {
		return
	}
	s.cfg.OnCall(r.Context(), searchTool)
	parameters := r.URL.Query()
	var limit number
	if limit.UnmarshalJSON([]byte(parameters.Get("limit"))) != nil {
		WriteProblem(w, http.StatusBadRequest, fmt.Sprintf("The limit must be a number from 1 to %d.", maxResults))
		return
	}
	query := cmp.Or(parameters.Get("q"), parameters.Get("query"))
	if query == "" {
		WriteProblem(w, http.StatusBadRequest, "Give the words to search for in q, as in "+s.url(urlpath.Search)+"?q=pricing")
		return
	}
	found, err := s.search(r.Context(), searchCall{Query: query, Limit: limit, Prefix: parameters.Get("prefix"), Language: parameters.Get("language")})
	found.add(ignored(maps.Keys(parameters), "q", "query", "limit", "prefix", "language"))
	s.writeAnswer(w, searchTool, &found, err)
}

func (s *Server) servePages(w http.ResponseWriter, r *http.Request) {
	if s.limited(w, r, WriteProblem) {
		return
	}
	s.cfg.OnCall(r.Context(), listTool)
	parameters := r.URL.Query()
	pages, err := s.list(r.Context(), listCall{Prefix: parameters.Get("prefix"), Cursor: parameters.Get("cursor")})
	pages.add(ignored(maps.Keys(parameters), "prefix", "cursor"))
	s.writeAnswer(w, listTool, &pages, err)
}

func (s *Server) serveOpenAPI(w http.ResponseWriter, r *http.Request) {
	document := s.current().openAPI
	hash := sha256.Sum256(document)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "public, max-age=3600")
	w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, hash[:12]))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(document))
}

func (s *Server) writeAnswer(w http.ResponseWriter, tool string, a answer, err error) {
	if err != nil {
		p := s.explain(tool, err)
		WriteProblem(w, p.status, p.detail)
		return
	}
	writeJSON(w, http.StatusOK, "application/json", mustMarshal(a))
}

// problemDetails is the body of an error (RFC 9457).
type problemDetails struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail" jsonschema:"What is wrong, and what to do instead."`
}

const problemType = "application/problem+json"

// WriteProblem answers with an error in the form that the JSON API has.
func WriteProblem(w http.ResponseWriter, status int, detail string) {
	writeJSON(w, status, problemType, mustMarshal(problemDetails{http.StatusText(status), status, detail}))
}

func writeJSON(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // an error means that the client has gone
}
