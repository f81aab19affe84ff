package dom

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxElements bounds memory. The one-page index of the Python manual has a tenth as many.
	maxElements = 400_000
	// The parser may reopen one formatting element for each bytesPerReopened of the page, and reopenAllowance more.
	bytesPerReopened = 32
	reopenAllowance  = 20_000
	// maxStrayCopied bounds the bytes that the parser copies as it moves stray text out of tables, which is quadratic.
	maxStrayCopied = 64 << 20
	// bytesPerNode is about what a node takes in memory.
	bytesPerNode = 128
	// runsPerNode is how many runs of text the parser may join, which it does by copying.
	runsPerNode = 64
)

var lineFeed = []byte{'\n'}

// filler is the shortest comment. It keeps two runs of text apart.
const filler = "<!>"

// A scanner rewrites a page so that the parser, which costs far more per byte,
// sees less of it: no scripts, styles, drawings, comments or indentation, and
// a number in place of each tag's attributes and of what takes the bypass.
type scanner struct {
	progress
	out []byte

	bypass     bypass
	written    []attribute
	lowered    []byte
	spelling   []byte
	serials    map[string]int
	sets       []*Attrs
	attributes []html.Attribute
	attrs      arena[Attrs]
	nodes      arena[Node]
}

// progress is the part of a scanner that starts afresh with each page.
type progress struct {
	src []byte
	// size is that of the page, of which src may be the start only.
	size int
	doc  *Document
	// faithful keeps every element and attribute, since a selector may name any.
	faithful bool
	// plain is set if the page has no NUL and no mark, which bypassing requires. bypassed is the bypass's text.
	plain, bypassing bool
	bypassed         string
	// skimming allows skim where none of the main elements is open, past unskimmable.
	skimming           bool
	mains, unskimmable int
	// onward has the start tags that skim found worth keeping.
	onward []tag

	// options is how many more of a menu's are read, and hiddenFields how many of a form's.
	options, hiddenFields  int
	tables                 int
	openTemplates          int
	cellRoles              bool
	elements               int
	formatting             reopener
	reopened               int
	strayText, strayCopied int
	sourceEnd              int
	noscriptEnd            int
	preformatted           int
	betweenCells           bool
	afterBlock             bool
	inParagraph            bool
	inBody                 bool
	templates              bool
}

// scan rewrites the page from a place on.
func (s *scanner) scan(from int) error {
	src := s.src
	for start, i := from, from; start < len(src); {
		i = indexByte(src, i, '<')
		switch {
		case i == len(src):
			s.text(src[start:], false)
		case startsTag(src, i):
			t := s.readTag(i)
			s.text(src[start:i], isBlock(t.atom))
			i = s.element(t)
		case i+1 < len(src) && (src[i+1] == '!' || src[i+1] == '?' || src[i+1] == '/' && i+2 < len(src)):
			s.text(src[start:i], false)
			end := commentEnd(src, i)
			s.comment(src[i:end])
			i = end
		default:
			i++
			continue
		}
		start = i
		if s.elements > maxElements {
			return fmt.Errorf("more than %d elements", maxElements)
		}
		if s.reopened > s.size/bytesPerReopened+reopenAllowance || len(s.formatting.open) > maxFormatting || s.strayCopied > maxStrayCopied {
			return errors.New("too much misnested markup")
		}
	}
	return nil
}

func (s *scanner) text(text []byte, beforeBlock bool) {
	if len(text) == 0 {
		return
	}
	newline := text[0] == '\n' || text[0] == '\r'
	if s.preformatted == 0 && skipSpace(text, 0) == len(text) {
		if beforeBlock && s.afterBlock || newline && (beforeBlock || s.afterBlock) {
			return
		}
		if text = text[:1]; newline {
			text = lineFeed
		}
	}
	s.reopened += s.formatting.reopen()
	if s.betweenCells && skipSpace(text, 0) < len(text) {
		s.strayText += len(text)
		s.strayCopied += s.strayText
	}
	// The parser drops a newline only directly after <pre>.
	if !s.bypassing || s.bypass.templates > 0 {
		s.bypass.tags++
	}
	if s.bypass.tags >= runsPerNode && bytes.HasSuffix(s.out, []byte(">")) && (!newline || !s.afterBlock) {
		s.out, s.bypass.tags = append(s.out, filler...), 0
	}
	s.afterBlock = false
	if s.bypassing && (s.preformatted == 0 || !newline) {
		s.out = s.bypass.appendRun(s.out, text)
	} else {
		s.out = append(s.out, text...)
	}
}

func (s *scanner) comment(comment []byte) {
	switch string(comment) {
	case "<!--$-->", "<!--$?-->", "<!--$!-->", "<!--/$-->":
		s.elements++
		s.out = append(s.out, comment...)
		return
	}
	const doctype = "<!doctype"
	if s.elements == 0 && len(comment) > len(doctype) && bytes.EqualFold(comment[:len(doctype)], []byte(doctype)) {
		s.out = append(s.out, comment...)
		return
	}
	s.omit()
}

// omit marks a cut, so that the text on both sides does not join into a tag or a character reference.
func (s *scanner) omit() {
	const longestReference = 33
	tail := s.out[max(0, len(s.out)-longestReference):]
	last := bytes.LastIndexAny(tail, "&<>; \n")
	if last >= 0 && (tail[last] == '&' || tail[last] == '<') {
		s.out = append(s.out, filler...)
		s.elements++
	}
}

// element writes a tag, deals with the content that is not HTML, and returns where to go on.
func (s *scanner) element(t tag) int {
	if t.cut {
		return t.end
	}
	if !s.faithful && s.isNeverRead(t) {
		s.omit()
		return t.end
	}
	if t.closing {
		s.track(t, 0)
		s.writeEnd(t)
		return t.end
	}
	s.elements++
	switch t.atom {
	case atom.Script:
		return s.script(t)
	case atom.Style:
		end := s.readStyle(t)
		s.hollow(t)
		return s.skipEndTag(end)
	case atom.Textarea:
		s.writeStart(t)
		s.writeEnd(t)
		return s.skipEndTag(rawTextEnd(s.src, t.end, "textarea"))
	case atom.Noembed:
		s.hollow(t)
		return s.skipEndTag(rawTextEnd(s.src, t.end, t.atom.String()))
	case atom.Iframe:
		s.writeStart(t)
		s.writeEnd(t)
		// Tag managers leave "<iframe/>" open in noscript, where it harms no browser that runs scripts.
		if t.end <= s.noscriptEnd && rawTextEnd(s.src[:s.noscriptEnd], t.end, "iframe") == s.noscriptEnd {
			return s.noscriptEnd
		}
		return s.skipEndTag(rawTextEnd(s.src, t.end, "iframe"))
	case atom.Body:
		s.inBody = true
	case atom.Noscript:
		// In the head, the parser would spill its content into the body.
		if !s.inBody {
			s.out, s.inBody = append(s.out, "<body>"...), true
		}
		if t.end > s.noscriptEnd {
			s.noscriptEnd = rawTextEnd(s.src, t.end, "noscript")
		}
	case atom.Title, atom.Xmp, atom.Noframes:
		return s.verbatim(t, rawTextEnd(s.src, t.end, t.atom.String()))
	case atom.Plaintext:
		s.writeStart(t)
		s.out = append(s.out, s.src[t.end:]...)
		return len(s.src)
	case atom.Svg:
		return s.drawing(t)
	case atom.Nav, atom.Header, atom.Footer:
		if s.skimming && s.mains == 0 {
			return s.frame(t)
		}
	case atom.Template:
		s.templates = true
		s.doc.NotFound = s.doc.NotFound || notFound.Match(s.value("data-dgst"))
	}
	s.track(t, s.writeStart(t))
	if t.atom == atom.Source {
		s.sourceEnd = len(s.out)
	}
	return t.end
}

func (s *scanner) writeStart(t tag) (serial int) {
	start := len(s.out)
	s.out = append(append(s.out, '<'), t.name...)
	serial = s.intern(t)
	if serial != 0 {
		s.out = strconv.AppendInt(append(s.out, ' '), int64(serial), 10)
	}
	if t.selfClosing && t.atom != atom.Svg {
		s.out = append(s.out, " /"...)
	}
	if s.out = append(s.out, '>'); s.bypassing {
		s.out = s.bypass.started(s.out, opening{tag: t.atom, serial: serial, start: start, end: len(s.out)}, len(s.formatting.open)-s.formatting.floor())
	}
	s.afterBlock = isBlock(t.atom)
	return serial
}

func (s *scanner) writeEnd(t tag) {
	var folded bool
	if s.out, folded = s.bypass.fold(s.out, t.atom); !folded {
		s.out = append(append(append(s.out, "</"...), t.name...), '>')
	}
	s.afterBlock = isBlock(t.atom)
}

// hollow leaves an element out, or only its content if a selector might count it.
func (s *scanner) hollow(t tag) {
	if !s.faithful {
		s.omit()
		return
	}
	s.writeStart(t)
	s.writeEnd(t)
}

func (s *scanner) verbatim(t tag, end int) int {
	s.writeStart(t)
	s.out = append(s.out, s.src[t.end:end]...)
	s.writeEnd(t)
	return s.skipEndTag(end)
}

func (s *scanner) skipEndTag(i int) int {
	if i == len(s.src) {
		return i
	}
	return s.readTag(i).end
}
