package dom

import (
	"bytes"
	"regexp"
)

// streamCall matches the calls by which React completes a boundary ($RC, $RR) or a segment ($RS).
var streamCall = regexp.MustCompile(`\$R([CRS])\(\s*["']([^"']+)["']\s*,\s*["']([^"']+)["']`)

func (s *scanner) script(t tag) int {
	end := scriptEnd(s.src, t.end)
	code := s.src[t.end:end]
	switch kind := s.lower(bytes.TrimSpace(s.value("type"))); {
	case hasPrefix(kind, "math/tex"):
		return s.verbatim(t, end)
	case hasPrefix(kind, "application/ld+json"):
		s.doc.LinkedData = append(s.doc.LinkedData, code)
	default:
		s.doc.Scripted = true
		if source := s.lower(s.value("src")); bytes.Contains(source, []byte("mathjax")) || bytes.Contains(source, []byte("katex")) {
			s.doc.Typesets = true
		}
		if s.templates {
			s.findMoves(code)
		}
	}
	s.hollow(t)
	return s.skipEndTag(end)
}

// notFound matches the error by which Next.js gives up on a page after it has
// sent status 200: in a placeholder's attribute, or in React's call for a failed boundary.
var notFound = regexp.MustCompile(`^(\$RX\("[^"]*",")?NEXT_(HTTP_ERROR_FALLBACK;404|NOT_FOUND)`)

func (s *scanner) findMoves(code []byte) {
	if !bytes.Contains(code, []byte("$R")) {
		return
	}
	if i := bytes.LastIndex(code, []byte(`$RX("`)); i >= 0 && notFound.Match(code[i:]) {
		s.doc.NotFound = true
	}
	for _, call := range streamCall.FindAllSubmatch(code, maxElements) {
		move := Move{To: string(call[2]), From: string(call[3])}
		if call[1][0] == 'S' {
			move.From, move.To = move.To, move.From
		}
		s.doc.Streamed = append(s.doc.Streamed, move)
	}
}

// readStyle keeps the text of the style element just opened, and returns where that ends.
func (s *scanner) readStyle(t tag) int {
	end := rawTextEnd(s.src, t.end, "style")
	media := string(s.lower(bytes.TrimSpace(s.value("media"))))
	if (media == "" || media == "all" || media == "screen") && t.end > s.noscriptEnd && s.openTemplates == 0 {
		s.doc.Styles = append(s.doc.Styles, s.src[t.end:end])
	}
	return end
}
