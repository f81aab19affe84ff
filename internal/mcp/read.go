package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.org/agentready/internal/crawl"
)

type readCall struct {
	URL  string `json:"url"`
	Part number `json:"part"`
}

type readAnswer struct {
	remarks
	markdown string
}

func (a readAnswer) text() string { return a.paragraph() + a.markdown }

func (s *Server) read(ctx context.Context, call readCall) (readAnswer, error) {
	if strings.TrimSpace(call.URL) == "" {
		return readAnswer{}, badRequest("Give a path as \"url\", such as /, or a URL from search or list_pages.")
	}
	var answer readAnswer
	reading, err := s.findPage(ctx, call.URL, &answer.remarks)
	if err != nil {
		return answer, err
	}
	answer.markdown, _, err = excerpt(reading, int(call.Part), func(part int) string {
		if part == 0 {
			return fmt.Sprintf("read_page with url %q", s.url(reading.Path))
		}
		return fmt.Sprintf("read_page with url %q and part %d", s.url(reading.Path), part)
	})
	return answer, err
}

type fetchCall struct {
	ID string `json:"id"`
}

// fetchAnswer has the shape that ChatGPT asks for (developers.openai.com/api/docs/mcp).
type fetchAnswer struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Text  string `json:"text" jsonschema:"Markdown. Where there is more, its last line gives the id to fetch."`
	URL   string `json:"url" jsonschema:"The address to cite."`
	remarks
}

func (a fetchAnswer) text() string { return jsonText(a) }

// partMark puts a part's number into an id, since ChatGPT gives fetch no other argument.
const partMark = "#part="

func (s *Server) fetch(ctx context.Context, call fetchCall) (fetchAnswer, error) {
	if strings.TrimSpace(call.ID) == "" {
		return fetchAnswer{}, badRequest("Give the id of a search result as \"id\".")
	}
	address, digits, _ := strings.Cut(call.ID, partMark)
	part, _ := strconv.Atoi(strings.TrimSpace(digits)) // anything else is a fragment that names no section
	answer := fetchAnswer{ID: call.ID}
	reading, err := s.findPage(ctx, address, &answer.remarks)
	if err != nil {
		return answer, err
	}
	text, fragment, err := excerpt(reading, part, func(part int) string {
		if part == 0 {
			return fmt.Sprintf("fetch with id %q", reading.Path)
		}
		return fmt.Sprintf("fetch with id %q", reading.Path+partMark+strconv.Itoa(part))
	})
	answer.Title, answer.Text, answer.URL = cmp.Or(reading.Document.Title, reading.Path), text, s.url(reading.Path+escapeFragment(fragment))
	return answer, err
}

// findPage reads the page at an address or else, with a remark, the one that is plainly meant.
func (s *Server) findPage(ctx context.Context, address string, said *remarks) (*crawl.Reading, error) {
	reading, err := s.cfg.Index.Read(ctx, address)
	refusal, refused := errors.AsType[*crawl.Refusal](err)
	if !refused || !slices.Contains([]crawl.Reason{crawl.NotFound, crawl.SoftNotFound, crawl.NotLinked}, refusal.Reason) {
		return reading, err
	}
	guess := s.cfg.Index.Guess(ctx, address)
	if guess.Meant != "" {
		said.add("No page is known at that address. This is " + s.url(guess.Meant) + ", which seems to be meant.")
		_, fragment, _ := strings.Cut(address, "#")
		return s.cfg.Index.Read(ctx, guess.Meant+"#"+fragment)
	}
	if len(guess.Near) == 0 {
		return nil, err
	}
	var near strings.Builder
	for _, page := range guess.Near {
		fmt.Fprintf(&near, "\n- %s %s", s.url(page.Path), page.Title)
	}
	return nil, badRequest("%s\n\nThe nearest pages:%s", s.explainRefusal(refusal.Reason), &near)
}
