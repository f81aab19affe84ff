package dom

import (
	"bytes"
	"hash/crc32"
	"strconv"

	"golang.org/x/net/html/atom"
)

// Shape is the attribute that an svg element in a table gets in place of its drawing.
// It is the name of the symbol used, or else a number that is equal for equal drawings.
const Shape = "#shape"

func shapeOf(drawing []byte) []byte {
	const longest = 2048
	drawing, _, _ = bytes.Cut(drawing[:min(len(drawing), longest)], []byte("</svg"))
	if _, use, ok := bytes.Cut(drawing, []byte("<use ")); ok {
		_, name, _ := bytes.Cut(use, []byte("#"))
		if end := bytes.IndexAny(name, `"' >`); end > 0 {
			return name[:end]
		}
	}
	return strconv.AppendUint(nil, uint64(crc32.ChecksumIEEE(bytes.TrimSpace(drawing))), 10)
}

// drawing writes an svg element with its title as its only content.
func (s *scanner) drawing(svg tag) int {
	if (len(s.formatting.cells) > 0 || s.cellRoles) && !svg.selfClosing {
		svg.shape = shapeOf(s.src[svg.end:])
	}
	s.writeStart(svg)
	defer s.writeEnd(svg)
	src, i := s.src, svg.end
	titled, embedded := false, 0
	for depth := 1; depth > 0 && !svg.selfClosing; {
		if i = indexByte(src, i, '<'); i == len(src) {
			break
		}
		if hasPrefix(src[i:], "<!--") {
			i = commentEnd(src, i)
			continue
		}
		if !startsTag(src, i) {
			i++
			continue
		}
		t, step := s.readTag(i), 1
		if t.closing {
			step = -1
		} else if t.selfClosing {
			step = 0
		}
		switch {
		case t.atom == atom.Svg:
			depth += step
		case t.atom == atom.Foreignobject || t.atom == atom.ForeignObject || t.atom == atom.Desc:
			embedded = max(0, embedded+step)
		case t.atom == atom.Title && step == 1 && !titled:
			titled = true
			s.out = append(s.out, src[t.end:indexByte(src, t.end, '<')]...)
		case embedded == 0 && endsDrawing(t.atom):
			return i
		}
		i = t.end
	}
	return i
}

// endsDrawing reports whether a tag belongs to the HTML around an svg element that was left open.
func endsDrawing(tag atom.Atom) bool {
	switch tag {
	case atom.B, atom.Br, atom.Button, atom.Code, atom.Em, atom.I, atom.Img, atom.Span, atom.Strong:
		return true
	}
	return isBlock(tag)
}
