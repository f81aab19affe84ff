package mcp

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"example.org/agentready/internal/search"
	"example.org/agentready/internal/twin"
)

const (
	defaultResults = 8
	maxResults     = 20
	// maxQueryLength is in characters: a question of several sentences.
	maxQueryLength = 500
)

type searchCall struct {
	Query    string `json:"query"`
	Limit    number `json:"limit"`
	Prefix   string `json:"prefix"`
	Language string `json:"language"`
}

// searchAnswer has the shape that ChatGPT asks for (developers.openai.com/api/docs/mcp), and more.
type searchAnswer struct {
	Query      string   `json:"query"`
	Results    []result `json:"results" jsonschema:"The best page first."`
	Missing    []string `json:"missing_words,omitempty" jsonschema:"The query's words that are nowhere on the site. Results may be for a near spelling."`
	Incomplete bool     `json:"incomplete,omitempty" jsonschema:"The site is still being indexed, so pages may be missing."`
	remarks
}

type result struct {
	ID          string `json:"id" jsonschema:"What the fetch tool takes."`
	Title       string `json:"title"`
	URL         string `json:"url" jsonschema:"The page, with the fragment of its best section if that has one."`
	MarkdownURL string `json:"markdown_url,omitempty" jsonschema:"The whole page as Markdown."`
	Section     string `json:"section,omitempty" jsonschema:"The best section's heading."`
	Snippet     string `json:"snippet,omitempty" jsonschema:"Plain text from that section. Absent if the page could not be checked just now."`
	Passage     string `json:"passage,omitempty" jsonschema:"Whole paragraphs and code from that section, in Markdown. Only the first few results have one."`
}

func (s *Server) search(ctx context.Context, call searchCall) (searchAnswer, error) {
	query := search.Query{Text: strings.Join(strings.Fields(call.Query), " "), Prefix: call.Prefix, Language: strings.TrimSpace(call.Language)}
	switch {
	case query.Text == "":
		return searchAnswer{}, badRequest("Give the words to search for as \"query\".")
	case utf8.RuneCountInString(query.Text) > maxQueryLength:
		return searchAnswer{}, badRequest("The query has over %d characters. Keep the words that matter most.", maxQueryLength)
	case call.Limit < 0:
		return searchAnswer{}, badRequest("The limit must be from 1 to %d.", maxResults)
	case query.Language != "" && !languageTag.MatchString(query.Language):
		return searchAnswer{}, badRequest("The language must be a tag such as de or pt-BR.")
	}
	found, err := s.cfg.Index.Search(ctx, query, min(cmp.Or(int(call.Limit), defaultResults), maxResults))
	answer := searchAnswer{Query: query.Text, Results: make([]result, len(found.Results)), Missing: found.Missing, Incomplete: s.cfg.Index.Incomplete(ctx)}
	for i, r := range found.Results {
		id := r.Path + escapeFragment(r.Anchor)
		answer.Results[i] = result{
			ID: id, Title: cmp.Or(r.Title, r.Path), URL: s.url(id), MarkdownURL: s.twinURL(ctx, r.Path),
			Section: r.Heading, Snippet: r.Snippet, Passage: r.Passage,
		}
	}
	answer.add(indexNote(answer.Incomplete))
	switch {
	case len(answer.Results) > 0:
	case query.Prefix != "" || query.Language != "":
		answer.add("No page matches under that prefix or in that language. Try without them, or other words.")
	default:
		answer.add("No page matches. Try fewer or other words, or call list_pages to see what the site has.")
	}
	return answer, err
}

var languageTag = regexp.MustCompile(`^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,4}$`)

// inDirective are the characters that a text directive gives a meaning to (URL Fragment Text Directives, section 3.2).
var inDirective = strings.NewReplacer("-", "%2D", ",", "%2C", "&", "%26")

// escapeFragment returns a fragment with its #, or nothing for none.
func escapeFragment(fragment string) string {
	escaped := (&url.URL{Fragment: fragment}).String()
	if anchor, text, ok := strings.Cut(escaped, search.TextDirective); ok {
		return anchor + search.TextDirective + inDirective.Replace(text)
	}
	return escaped
}

func (s *Server) twinURL(ctx context.Context, path string) string {
	if of := twin.OfAddress(path); of != "" && s.cfg.Index.HasTwin(ctx, path) {
		return s.url(of)
	}
	return ""
}

// indexNote goes with an answer that may lack pages, or a model would conclude that the site does.
func indexNote(incomplete bool) string {
	if incomplete {
		return "The site is still being indexed, so pages may be missing here. read_page can read those that another page links."
	}
	return ""
}

func (a searchAnswer) text() string { return jsonText(a) }
