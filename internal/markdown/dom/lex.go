package dom

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// The functions here find where things end by the rules of the HTML standard,
// section 13.2.5. Each returns len(src) for what never ends.

// maxWritten is how many of a tag's attributes are looked at.
const maxWritten = 8 * maxAttributes

// tag is a start or end tag.
type tag struct {
	name                 []byte
	atom                 atom.Atom
	closing, selfClosing bool
	// cut reports that the page ends inside the tag, which then does not count.
	cut        bool
	start, end int
	// shape is the value of the attribute Shape, if the element gets one.
	shape []byte
}

// attribute is one attribute as written: src[start:end], with its name up to nameEnd.
type attribute struct{ start, nameEnd, valueStart, valueEnd, end int }

var endsName = [256]bool{' ': true, '\n': true, '\t': true, '\r': true, '\f': true, '/': true, '>': true}

func startsTag(src []byte, i int) bool {
	return i+1 < len(src) && isLetter(src[i+1]) || i+2 < len(src) && src[i+1] == '/' && isLetter(src[i+2])
}

// readTag reads the tag at src[i] and leaves its attributes in s.written.
func (s *scanner) readTag(i int) (t tag) {
	src := s.src
	t.start = i
	if i++; src[i] == '/' {
		t.closing = true
		i++
	}
	start := i
	for i < len(src) && !endsName[src[i]] {
		i++
	}
	t.name = src[start:i]
	t.atom = s.atomOf(t.name)
	s.written = s.written[:0]
	for ; i < len(src); i++ {
		if src[i] == '>' {
			t.end = i + 1
			return t
		}
		t.selfClosing = src[i] == '/'
		if !endsName[src[i]] {
			a := readAttribute(src, i)
			if len(s.written) < maxWritten {
				s.written = append(s.written, a)
			}
			i = a.end - 1
		}
	}
	t.cut, t.end = true, len(src)
	return t
}

func (s *scanner) atomOf(name []byte) atom.Atom {
	// These are most of a page's tags.
	switch string(name) {
	case "div":
		return atom.Div
	case "span":
		return atom.Span
	case "a":
		return atom.A
	case "li":
		return atom.Li
	case "p":
		return atom.P
	case "svg":
		return atom.Svg
	case "img":
		return atom.Img
	case "ul":
		return atom.Ul
	case "button":
		return atom.Button
	case "path":
		return 0
	}
	return atom.Lookup(s.lower(name))
}

func readAttribute(src []byte, i int) attribute {
	a := attribute{start: i}
	for i++; i < len(src) && !endsName[src[i]] && src[i] != '='; {
		i++
	}
	a.nameEnd, a.valueStart, a.valueEnd, a.end = i, i, i, i
	if i = skipSpace(src, i); i == len(src) || src[i] != '=' {
		return a
	}
	if i = skipSpace(src, i+1); i < len(src) && (src[i] == '"' || src[i] == '\'') {
		a.valueStart, a.valueEnd = i+1, indexByte(src, i+1, src[i])
		a.end = min(a.valueEnd+1, len(src))
		return a
	}
	for a.valueStart = i; i < len(src) && !isSpace(src[i]) && src[i] != '>'; {
		i++
	}
	a.valueEnd, a.end = i, i
	return a
}

// lower returns name in ASCII lower case, valid until the next call.
func (s *scanner) lower(name []byte) []byte {
	i := 0
	for i < len(name) && !isUpper(name[i]) {
		i++
	}
	if i == len(name) {
		return name
	}
	s.lowered = append(s.lowered[:0], name...)
	for i, c := range s.lowered {
		if isUpper(c) {
			s.lowered[i] = c | 0x20
		}
	}
	return s.lowered
}

func skipSpace(src []byte, i int) int {
	for i < len(src) && isSpace(src[i]) {
		i++
	}
	return i
}

func indexByte(src []byte, from int, c byte) int {
	if i := bytes.IndexByte(src[from:], c); i >= 0 {
		return from + i
	}
	return len(src)
}

func hasPrefix(src []byte, prefix string) bool {
	return len(src) >= len(prefix) && string(src[:len(prefix)]) == prefix
}

// namedAt reports whether a whole tag name, given in lower case, stands at src[i].
func namedAt(src []byte, i int, name string) bool {
	if i+len(name) >= len(src) || !endsName[src[i+len(name)]] {
		return false
	}
	for j := range len(name) {
		if src[i+j]|0x20 != name[j] {
			return false
		}
	}
	return true
}

// commentEnd returns the end of the comment, doctype or other declaration at src[i].
func commentEnd(src []byte, i int) int {
	if !hasPrefix(src[i:], "<!--") {
		return min(indexByte(src, i, '>')+1, len(src))
	}
	for end := i + len("<!--"); ; end++ {
		if end = indexByte(src, end, '>'); end == len(src) {
			return end
		}
		if string(src[end-2:end]) == "--" || end >= i+len("<!----!") && string(src[end-3:end]) == "--!" {
			return end + 1
		}
	}
}

// rawTextEnd returns where the end tag of a raw text element starts.
func rawTextEnd(src []byte, i int, name string) int {
	for ; ; i++ {
		if i = indexByte(src, i, '<'); i == len(src) || hasPrefix(src[i:], "</") && namedAt(src, i+2, name) {
			return i
		}
	}
}

// scriptEnd is rawTextEnd for scripts, in which "<!--" and then "<script>" make the next end tag text.
func scriptEnd(src []byte, i int) int {
	escaped, nested := false, false
	for ; i < len(src); i++ {
		if !escaped {
			i = indexByte(src, i, '<')
		}
		switch rest := src[i:]; {
		case hasPrefix(rest, "</") && namedAt(src, i+2, "script"):
			if !nested {
				return i
			}
			nested = false
		case hasPrefix(rest, "<!--"):
			escaped = true
		case hasPrefix(rest, "-->"):
			escaped, nested = false, false
		case escaped && rest[0] == '<' && namedAt(src, i+1, "script"):
			nested = true
		}
	}
	return len(src)
}
