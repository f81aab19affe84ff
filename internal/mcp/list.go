package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/crawl"
)

const (
	// pagesPerList keeps an answer to a few thousand tokens.
	pagesPerList = 50
	// maxFolders are named above a list that has more to come.
	maxFolders = 30
)

type listCall struct {
	Prefix string `json:"prefix"`
	Cursor string `json:"cursor"`
}

type listAnswer struct {
	Total      int      `json:"total" jsonschema:"How many pages the whole list has."`
	Folders    []folder `json:"folders,omitempty" jsonschema:"The largest folders, in the first answer of a long list."`
	Pages      []page   `json:"pages" jsonschema:"In order of path."`
	NextCursor string   `json:"next_cursor,omitempty" jsonschema:"Absent at the end of the list."`
	Incomplete bool     `json:"incomplete,omitempty" jsonschema:"The site is still being indexed, so pages may be missing."`
	remarks
}

type folder struct {
	Prefix string `json:"prefix"`
	Pages  int    `json:"pages"`
}

type page struct {
	Title        string `json:"title"`
	URL          string `json:"url"`
	MarkdownURL  string `json:"markdown_url,omitempty" jsonschema:"The page as Markdown."`
	Description  string `json:"description,omitempty"`
	LastModified string `json:"last_modified,omitempty" jsonschema:"An RFC 3339 time, if the site tells it."`
}

func (s *Server) list(ctx context.Context, call listCall) (listAnswer, error) {
	// A cursor names the last path given, so it holds on any node and while the index changes.
	var after string
	if call.Cursor != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(call.Cursor)
		prefix, path, ok := strings.Cut(string(decoded), "\n")
		if err != nil || !ok {
			return listAnswer{}, badRequest("That cursor is not from this list. Pass next_cursor unchanged, or leave it out to start over.")
		}
		call.Prefix, after = cmp.Or(call.Prefix, prefix), path
	}
	all, err := s.cfg.Index.List(ctx, call.Prefix)
	if err != nil {
		return listAnswer{}, err
	}
	start, found := slices.BinarySearchFunc(all, after, func(p crawl.Page, path string) int { return strings.Compare(p.Path, path) })
	if found {
		start++
	}
	end := min(start+pagesPerList, len(all))

	answer := listAnswer{Total: len(all), Pages: make([]page, end-start), Incomplete: s.cfg.Index.Incomplete(ctx)}
	answer.add(indexNote(answer.Incomplete))
	for i, p := range all[start:end] {
		answer.Pages[i] = page{Title: cmp.Or(p.Title, p.Path), URL: s.url(p.Path), MarkdownURL: s.twinURL(ctx, p.Path), Description: p.Description}
		if !p.Modified.IsZero() {
			answer.Pages[i].LastModified = p.Modified.UTC().Format(time.RFC3339)
		}
	}
	if end < len(all) {
		answer.NextCursor = base64.RawURLEncoding.EncodeToString([]byte(strings.TrimSpace(call.Prefix) + "\n" + all[end-1].Path))
		if call.Cursor == "" {
			answer.Folders = largestFolders(all)
		}
	}
	return answer, nil
}

// largestFolders counts sorted pages by the first folder in which their paths differ.
func largestFolders(pages []crawl.Page) []folder {
	shared, last := pages[0].Path, pages[len(pages)-1].Path
	for !strings.HasSuffix(shared, "/") || !strings.HasPrefix(last, shared) {
		shared = shared[:len(shared)-1]
	}
	counts := make(map[string]int)
	for _, p := range pages {
		if slash := strings.IndexByte(p.Path[len(shared):], '/'); slash >= 0 {
			counts[p.Path[:len(shared)+slash+1]]++
		}
	}
	var folders []folder
	for _, prefix := range slices.Sorted(maps.Keys(counts)) {
		if counts[prefix] > 1 {
			folders = append(folders, folder{prefix, counts[prefix]})
		}
	}
	slices.SortStableFunc(folders, func(a, b folder) int { return b.Pages - a.Pages })
	return folders[:min(len(folders), maxFolders)]
}

func (a listAnswer) text() string {
	var text strings.Builder
	text.WriteString(a.paragraph())
	if a.Total == 0 {
		return text.String() + "No pages are listed there. Try a shorter prefix, or none."
	}
	fmt.Fprintf(&text, "Pages: %d of %d.\n", len(a.Pages), a.Total)
	if len(a.Folders) > 0 {
		text.WriteString("\nFolders, which can be passed as prefix:\n")
	}
	for _, f := range a.Folders {
		fmt.Fprintf(&text, "- %s (%d pages)\n", f.Prefix, f.Pages)
	}
	text.WriteString("\n")
	for _, p := range a.Pages {
		fmt.Fprintf(&text, "- %s %s", p.URL, p.Title)
		if p.Description != "" {
			text.WriteString(": " + p.Description)
		}
		text.WriteString("\n")
	}
	if a.NextCursor != "" {
		fmt.Fprintf(&text, "\nFor more, call list_pages with cursor %q.\n", a.NextCursor)
	}
	return text.String()
}
