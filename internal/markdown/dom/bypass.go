package dom

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// mark stands on both sides of a piece's number. No UTF-8 has this byte, and no character reference gives it.
	mark = "\xff"
	// shortestRun is the length from which a run of text costs the parser more than its number does.
	shortestRun = 16
	// maxFolded is how deep the elements in one piece may nest, beyond the parser's own limit.
	maxFolded = 32
)

// A bypass takes around the parser what that would place just as it places text: long runs
// of text, and elements that are closed in order and close no other. The parser gets a number for each.
type bypass struct {
	pieces []piece
	// text has the content of all pieces.
	text []byte
	// open has the elements that may yet be folded into pieces.
	open     []opening
	closable closable
	// tags counts those that the parser has been given since the last filler. It joins the text around one that it ignores.
	tags int
	// templates counts those open. The first tag in one decides how the rest is parsed.
	templates int
}

// A piece is a run of text, or an element whose content is HTML text with the numbers of other pieces.
type piece struct {
	tag                atom.Atom
	serial, start, end int
}

// An opening is a start tag, written at out[start:end].
type opening piece

// appendRun appends a run of text to out, or its number.
func (b *bypass) appendRun(out, run []byte) []byte {
	if len(run) < shortestRun || skipSpace(run, 0) == len(run) || bytes.IndexByte(run, '&') >= 0 || bytes.IndexByte(run, '\r') >= 0 {
		return append(out, run...)
	}
	return b.appendNumber(out, piece{}, run)
}

// appendNumber keeps a piece and its content, which may lie past the end of out.
func (b *bypass) appendNumber(out []byte, p piece, content []byte) []byte {
	p.start = len(b.text)
	b.text = append(b.text, content...)
	p.end = len(b.text)
	b.pieces = append(b.pieces, p)
	return append(strconv.AppendInt(append(out, mark...), int64(len(b.pieces)-1), 10), mark...)
}

// started hears of the start tag that ends out, and returns out. Before it, formatting elements were open.
func (b *bypass) started(out []byte, o opening, formatting int) []byte {
	if o.tag == atom.Template {
		b.templates++
	}
	if b.templates > 0 {
		return out
	}
	foldable := b.closesNothing(o.tag, formatting)
	b.closable.start(o.tag)
	switch {
	case !foldable:
		b.open = b.open[:0]
		b.tags++
	case o.tag == atom.Br || o.tag == atom.Img || o.tag == atom.Source || o.tag == atom.Input:
		return b.appendNumber(out[:o.start], piece(o), nil)
	case len(b.open) == maxFolded:
		b.open = append(b.open[:0], o)
	default:
		b.open = append(b.open, o)
	}
	return out
}

// closesNothing reports whether the parser would put an element where it would put text (HTML, section 13.2.6.4.7).
func (b *bypass) closesNothing(tag atom.Atom, formatting int) bool {
	switch tag {
	case atom.Br, atom.Img, atom.Span, atom.Svg, atom.Code, atom.B, atom.Strong, atom.I, atom.Em, atom.Small, atom.Sup, atom.Label, atom.Time, atom.Picture,
		atom.Source, atom.U, atom.S, atom.Sub, atom.Del, atom.Ins, atom.Abbr, atom.Cite, atom.Bdi, atom.Kbd, atom.Mark:
		return true
	case atom.Input:
		return !b.closable.has(atom.Select) && !b.closable.has(atom.Table)
	case atom.A:
		return !b.closable.has(atom.A)
	case atom.Button:
		return !b.closable.has(atom.Button)
	case atom.Li:
		if last := len(b.open) - 1; last < 0 || b.open[last].tag != atom.Ul && b.open[last].tag != atom.Ol {
			return false
		}
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if b.closable.has(atom.H1) {
			return false
		}
	case atom.Div, atom.P, atom.Ul, atom.Ol, atom.Section, atom.Article, atom.Figure, atom.Figcaption, atom.Blockquote, atom.Aside, atom.Header, atom.Footer, atom.Nav:
	default:
		return false
	}
	// Text would reopen a formatting element that a block closed. A block does not.
	for _, o := range b.open {
		if formatting > 0 && isFormatting(o.tag) {
			formatting--
		}
	}
	return !b.closable.has(atom.P) && !b.closable.has(atom.Math) && formatting == 0
}

// fold replaces the element that an end tag closes with its number, if it holds no tag that the parser has to see.
func (b *bypass) fold(out []byte, tag atom.Atom) (folded []byte, ok bool) {
	switch {
	case b.templates > 0 && tag == atom.Template:
		b.templates--
	case b.templates == 0:
		b.closable.end(tag)
	}
	if last := len(b.open) - 1; last >= 0 && b.open[last].tag == tag {
		o := b.open[last]
		if content := out[o.end:]; bytes.IndexByte(content, '<') < 0 && bytes.IndexByte(content, '\r') < 0 {
			b.open = b.open[:last]
			return b.appendNumber(out[:o.start], piece(o), content), true
		}
	}
	b.open = b.open[:0]
	b.tags++
	return out, false
}

func (b *bypass) reset() { *b = bypass{pieces: b.pieces[:0], text: b.text[:0], open: b.open[:0]} }

// unfold adds text to parent, with pieces in place of their numbers. Text that the parser did not see is still escaped.
func (s *scanner) unfold(parent *Node, text string, escaped bool) {
	var run joiner
	for text != "" {
		before, rest, found := cutAtMark(text)
		if escaped && before != "" {
			before = html.UnescapeString(before)
		}
		if run.add(before); !found {
			break
		}
		number := 0
		for ; rest[0] != mark[0]; rest = rest[1:] {
			number = 10*number + int(rest[0]-'0')
		}
		p := s.bypass.pieces[number]
		if text = rest[1:]; p.tag == 0 {
			run.add(s.bypassed[p.start:p.end])
			continue
		}
		s.addText(parent, run.take())
		n := s.nodes.next()
		n.Name, n.Tag, n.Attrs = p.tag.String(), p.tag, s.sets[p.serial]
		parent.Insert(n, nil)
		s.unfold(n, s.bypassed[p.start:p.end], true)
	}
	s.addText(parent, run.take())
}

func cutAtMark(text string) (before, after string, found bool) {
	if text[0] == mark[0] {
		return "", text[1:], true
	}
	return strings.Cut(text, mark)
}

func (s *scanner) addText(parent *Node, text string) {
	if text != "" {
		n := s.nodes.next()
		n.Name, n.Data, n.Attrs = TextName, text, noAttrs
		parent.Insert(n, nil)
	}
}

// A joiner joins strings, and copies nothing if there is only one.
type joiner struct {
	only string
	all  []byte
}

func (j *joiner) add(text string) {
	switch {
	case text == "":
	case j.only == "" && len(j.all) == 0:
		j.only = text
	default:
		j.all, j.only = append(append(j.all, j.only...), text...), ""
	}
}

func (j *joiner) take() string {
	text := j.only
	if len(j.all) > 0 {
		text = string(j.all)
	}
	j.only, j.all = "", j.all[:0]
	return text
}
