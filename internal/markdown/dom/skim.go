package dom

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// skim passes over a header, footer or menu outside the main element, so that
// the parser never sees it. It returns where that ends,
// or false if the element never ends or holds something that a conversion reads.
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
		case t.atom == atom.H1, t.atom == atom.Main, t.atom == atom.Meta,
			t.atom == atom.Template && s.value("id") != nil,
			t.atom == atom.Script && bytes.Contains(s.value("type"), []byte("ld+")):
			return 0, false
		case t.atom == atom.Script:
			i = scriptEnd(src, i)
		case t.atom == atom.Style, t.atom == atom.Textarea:
			i = rawTextEnd(src, i, t.atom.String())
		}
	}
	return i, true
}
