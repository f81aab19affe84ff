package dom

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// frame writes a header, footer or menu outside the main element, and returns where to go on.
// If it can, it writes only the forms and links in it by which an agent may go on from the page.
func (s *scanner) frame(t tag) int {
	start := len(s.out)
	s.writeStart(t)
	s.onward = s.onward[:0]
	styles := len(s.doc.Styles)
	end, ok := s.skim(t)
	if !ok || bytes.Contains(s.src[t.start:end], []byte("crumb")) || bytes.Contains(s.src[t.start:end], []byte("Crumb")) {
		s.doc.Styles = s.doc.Styles[:styles]
		return t.end
	}
	s.doc.Skimmed = true
	if len(s.onward) == 0 {
		s.out, s.bypass.open = s.out[:start], s.bypass.open[:max(0, len(s.bypass.open)-1)]
		s.omit()
		return end
	}
	whole, done := s.src, 0
	s.skimming = false
	for _, part := range s.onward {
		if part.start >= done {
			s.src = whole[:end]
			done = s.skipEndTag(rawTextEnd(s.src, part.end, part.atom.String()))
			s.src = whole[:done]
			// A limit that is passed here is still passed when the caller looks.
			_ = s.scan(part.start)
		}
	}
	s.src, s.skimming = whole, true
	s.writeEnd(t)
	return end
}

// mayLeadOn reports whether the link just read may be a way to reach the business or the next page.
func (s *scanner) mayLeadOn() bool {
	href := s.lower(bytes.TrimSpace(s.value("href")))
	return hasPrefix(href, "tel:") || hasPrefix(href, "mailto:") || bytes.Contains(href, []byte("ontact")) || bytes.Contains(href, []byte("ontakt")) ||
		bytes.Contains(s.lower(s.value("rel")), []byte("next")) || bytes.Contains(s.value("class"), []byte("ext")) && bytes.Contains(s.lower(s.value("class")), []byte("next"))
}

// skim returns where a frame ends, or false if it never does or holds something that needs all of it read.
func (s *scanner) skim(frame tag) (end int, ok bool) {
	src, i := s.src, frame.end
	if i < s.unskimmable {
		return 0, false
	}
	// No part of the page is searched twice.
	defer func() { s.unskimmable = i }()
	for depth := 1; depth > 0; {
		if i = indexByte(src, i, '<'); i == len(src) {
			return 0, false
		}
		if hasPrefix(src[i:], "<!") {
			i = commentEnd(src, i)
			continue
		}
		if !startsTag(src, i) {
			i++
			continue
		}
		t := s.readTag(i)
		switch i = t.end; {
		case t.atom == frame.atom && t.closing:
			depth--
		case t.atom == frame.atom:
			depth++
		case t.closing:
		case t.atom == atom.Form, t.atom == atom.A && s.mayLeadOn():
			s.onward = append(s.onward, t)
		case t.atom == atom.H1, t.atom == atom.Main, t.atom == atom.Meta,
			t.atom == atom.Template && s.value("id") != nil,
			t.atom == atom.Script && bytes.Contains(s.value("type"), []byte("ld+")):
			return 0, false
		case t.atom == atom.Script:
			i = scriptEnd(src, i)
		case t.atom == atom.Style:
			i = s.readStyle(t)
		case t.atom == atom.Noscript, t.atom == atom.Textarea:
			i = rawTextEnd(src, i, t.atom.String())
		}
	}
	return i, true
}
