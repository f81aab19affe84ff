package mcp

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"example.org/agentready/internal/twin"
)

const (
	defaultResults = 8
	maxResults     = 20
	// maxQueryLength is in characters: a question of several sentences.
	maxQueryLength = 500
)

type searchCall struct {
	Query string `json:"query"`
	Limit number `json:"limit"`
}

type searchAnswer struct {
	Query      string   `json:"query"`
	Results    []result `json:"results" jsonschema:"The best page first."`
	Incomplete bool     `json:"incomplete,omitempty" jsonschema:"The site is still being indexed, so pages may be missing."`
}

type result struct {
	Title       string `json:"title"`
	URL         string `json:"url" jsonschema:"The page, with the fragment of its best section if that has one."`
	MarkdownURL string `json:"markdown_url,omitempty" jsonschema:"The whole page as Markdown."`
	Section     string `json:"section,omitempty" jsonschema:"The best section's heading."`
	Snippet     string `json:"snippet,omitempty" jsonschema:"Plain text from that section. Absent if the page could not be checked just now."`
}

func (s *Server) search(ctx context.Context, call searchCall) (searchAnswer, error) {
	query := strings.Join(strings.Fields(call.Query), " ")
	switch {
	case query == "":
		return searchAnswer{}, badRequest("Give the words to search for as \"query\".")
	case utf8.RuneCountInString(query) > maxQueryLength:
		return searchAnswer{}, badRequest("The query has over %d characters. Keep the words that matter most.", maxQueryLength)
	case call.Limit < 0:
		return searchAnswer{}, badRequest("The limit must be from 1 to %d.", maxResults)
	}
	found, err := s.cfg.Index.Search(ctx, query, min(cmp.Or(int(call.Limit), defaultResults), maxResults))
	answer := searchAnswer{Query: query, Results: make([]result, len(found)), Incomplete: s.cfg.Index.Incomplete(ctx)}
	for i, r := range found {
		address := s.url(r.Path)
		if r.Anchor != "" {
			address += "#" + (&url.URL{Fragment: r.Anchor}).EscapedFragment()
		}
		answer.Results[i] = result{
			Title: cmp.Or(r.Title, r.Path), URL: address, MarkdownURL: s.twinURL(ctx, r.Path), Section: r.Heading, Snippet: r.Snippet,
		}
	}
	return answer, err
}

func (s *Server) twinURL(ctx context.Context, path string) string {
	if of := twin.OfAddress(path); of != "" && s.cfg.Index.HasTwin(ctx, path) {
		return s.url(of)
	}
	return ""
}

// indexNote opens an answer that may lack pages, or a model would conclude that the site does.
func indexNote(incomplete bool) string {
	if incomplete {
		return "The site is still being indexed, so pages may be missing here. read_page can read those that another page links.\n\n"
	}
	return ""
}

func (a searchAnswer) text() string {
	var text strings.Builder
	text.WriteString(indexNote(a.Incomplete))
	if len(a.Results) == 0 {
		return text.String() + fmt.Sprintf("No page matches %q. Try fewer or other words, or call list_pages to see what the site has.", a.Query)
	}
	fmt.Fprintf(&text, "Pages that match %q, best first. Pass a URL to read_page for the full text.\n", a.Query)
	for i, r := range a.Results {
		fmt.Fprintf(&text, "\n%d. %s\n   URL: %s\n", i+1, r.Title, r.URL)
		if r.Section != "" && !strings.HasPrefix(r.Title, r.Section) {
			fmt.Fprintf(&text, "   Section: %s\n", r.Section)
		}
		if r.Snippet != "" {
			fmt.Fprintf(&text, "   Snippet: %s\n", r.Snippet)
		}
	}
	return text.String()
}
