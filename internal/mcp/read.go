package mcp

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.org/agentready/internal/search"
)

// partBytes is about 10,000 tokens, well within what clients let a tool return.
const partBytes = 40_000

type readCall struct {
	URL  string `json:"url"`
	Part number `json:"part"`
}

type readAnswer string

func (a readAnswer) text() string { return string(a) }

func (s *Server) read(ctx context.Context, call readCall) (readAnswer, error) {
	if strings.TrimSpace(call.URL) == "" {
		return "", badRequest("Give a path as \"url\", such as /, or a URL from search or list_pages.")
	}
	reading, err := s.cfg.Index.Read(ctx, call.URL)
	if err != nil {
		return "", err
	}
	doc, address := reading.Document, s.url(reading.Path)
	parts := splitParts(doc.Body)
	if call.Part < 0 || int(call.Part) > len(parts) {
		return "", badRequest("There is no part %d of that page. Its parts are numbered from 1 to %d.", call.Part, len(parts))
	}
	if len(parts) == 1 {
		return readAnswer(doc.Markdown), nil
	}

	first := max(int(call.Part), 1) - 1
	last, start, where := first, parts[first].start, ""
	if call.Part == 0 && reading.Fragment != "" {
		where = " (the page has no such section)"
		if section, ok := search.FindSection(doc, reading.Fragment); ok {
			offset := section.Start
			first = slices.IndexFunc(parts, func(p part) bool { return offset < p.end })
			last, start, where = first, offset, ", from the section asked for"
			if first+1 < len(parts) && parts[first].end-offset < partBytes/4 { // too little to be worth a call
				last++
			}
		}
	}

	var text strings.Builder
	text.Write(doc.Markdown[:len(doc.Markdown)-len(doc.Body)])
	if first == last {
		fmt.Fprintf(&text, "[Part %d of %d%s.]\n\n", first+1, len(parts), where)
	} else {
		fmt.Fprintf(&text, "[Parts %d and %d of %d%s.]\n\n", first+1, last+1, len(parts), where)
	}
	if start == parts[first].start && first > 0 && parts[first-1].openFence != "" {
		text.WriteString(parts[first-1].openFence + "\n")
	}
	text.Write(bytes.TrimRight(doc.Body[start:parts[last].end], "\n"))
	if fence := parts[last].openFence; fence != "" {
		text.WriteString("\n" + fence)
	}
	if last+1 < len(parts) {
		fmt.Fprintf(&text, "\n\n[The page goes on. Call read_page with url %q and part %d.]", address, last+2)
	}
	return readAnswer(text.String() + "\n"), nil
}

// A part is a stretch of a page's Markdown.
type part struct {
	start, end int
	// openFence is that of a code block which goes on in the next part, or empty.
	openFence string
}

// How good a place the start of a line is to end a part.
const (
	betweenLines = iota
	betweenBlocks
	beforeHeading
)

// splitParts ends each part at the best place in its second half.
func splitParts(body []byte) []part {
	var parts []part
	start, fence := 0, ""
	for len(body)-start > partBytes {
		next, best := part{start: start}, betweenLines
		offset, afterBlank := start, false
		for line := range bytes.Lines(body[start : start+partBytes]) {
			quality := betweenLines
			if fence == "" && afterBlank {
				if quality = betweenBlocks; line[0] == '#' {
					quality = beforeHeading
				}
			}
			if offset-start > partBytes/2 && quality >= best {
				next.end, next.openFence, best = offset, fence, quality
			}
			offset, afterBlank, fence = offset+len(line), len(line) == 1, fenceAfter(line, fence)
		}
		if next.end == 0 { // one long line
			next.end, next.openFence = start+partBytes, fence
			for next.end > start+partBytes-utf8.UTFMax && !utf8.RuneStart(body[next.end]) {
				next.end--
			}
		}
		parts = append(parts, next)
		start, fence = next.end, next.openFence
	}
	return append(parts, part{start: start, end: len(body)})
}

// fenceAfter returns the code fence that is open after a line, given the one open before it.
func fenceAfter(line []byte, open string) string {
	const longestFence = 100 // anything longer is a drawing
	line = bytes.TrimSpace(line)
	if !bytes.HasPrefix(line, []byte("```")) && !bytes.HasPrefix(line, []byte("~~~")) {
		return open
	}
	rest := bytes.TrimLeft(line, string(line[:1]))
	fence := string(line[:len(line)-len(rest)])
	switch {
	case open == "" && len(fence) <= longestFence && !bytes.ContainsRune(rest, '`'):
		return fence
	case open != "" && len(rest) == 0 && strings.HasPrefix(fence, open):
		return ""
	}
	return open
}
