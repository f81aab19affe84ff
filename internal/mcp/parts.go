package mcp

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// partBytes is about 10,000 tokens, well within what clients let a tool return.
const partBytes = 40_000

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
