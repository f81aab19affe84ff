package render

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/agentready/internal/markdown/dom"
)

const (
	hardBreak = "  \n"
	cellBreak = "<br>"
)

type style uint8

const (
	linked style = 1 << iota
	struck
	strong
	emphasis
	// inHeading has no sign of its own; it makes bold needless.
	inHeading
)

type kind uint8

const (
	prose kind = iota
	code
	// markup is written as it is, and so is a gap, which stands between words.
	markup
	gap
)

// A run is a stretch of one kind and style.
type run struct {
	kind   kind
	style  style
	target string
	// start and end locate prose, code and spaces in the line's text; markup is the rest's.
	start, end int
	markup     string
}

// runSize is about what a run takes in memory.
const runSize = 56

// A line gathers the text of one block, with white space collapsed, and writes it as Markdown.
type line struct {
	text []byte
	runs []run
	// separator and prefix are written before the next run, if one comes.
	separator, prefix string

	out []byte
	// limit is the length past which out is left unfinished, since one link's target may be written many times.
	limit int
	escaper
}

func (l *line) hasText() bool { return len(l.runs) > 0 }

// separate asks for a gap before the next run. A break outranks a space.
func (l *line) separate(separator string) {
	if len(l.runs) > 0 && (l.separator == "" || separator != " ") {
		l.separator = separator
	}
}

// open makes the last run one like r, after any gap that is due.
func (l *line) open(r run) {
	if r.style &^= inHeading; r.target != "" {
		r.style |= linked
	}
	if l.separator != "" {
		last := &l.runs[len(l.runs)-1]
		l.text = append(l.text, ' ')
		if l.separator == " " && l.prefix == "" && last.kind == prose && r.kind == prose && last.style == r.style && last.target == r.target {
			last.end++
		} else {
			// A gap has the styles common to both sides, so that none starts or ends with a space.
			between := run{kind: gap, style: last.style & r.style &^ linked, markup: l.separator, start: len(l.text) - 1, end: len(l.text)}
			if last.target == r.target && r.target != "" {
				between.style, between.target = between.style|linked, r.target
			}
			l.runs = append(l.runs, between)
		}
		l.separator = ""
	}
	r.start, r.end = len(l.text), len(l.text)
	if l.prefix != "" {
		l.runs = append(l.runs, run{kind: markup, markup: l.prefix, start: r.start, end: r.end})
		l.prefix = ""
	}
	if n := len(l.runs) - 1; n < 0 || r.kind == markup || l.runs[n].kind != r.kind || l.runs[n].style != r.style || l.runs[n].target != r.target {
		l.runs = append(l.runs, r)
	}
}

func (l *line) add(r run, text string) {
	if r.kind == markup {
		r.markup, text = text, ""
	}
	l.open(r)
	l.text = append(l.text, text...)
	l.runs[len(l.runs)-1].end = len(l.text)
}

// attach adds markup to the last run, ahead of any gap.
func (l *line) attach(text string) {
	if len(l.runs) > 0 {
		last := l.runs[len(l.runs)-1]
		l.runs = append(l.runs, run{kind: markup, style: last.style, target: last.target, markup: text, start: last.end, end: last.end})
	}
}

// endTerm puts a colon between a term and its definition, unless the term ends in punctuation.
func (l *line) endTerm() {
	l.separator = ""
	if !bytes.HasSuffix(l.text, []byte(":")) && !bytes.HasSuffix(l.text, []byte("?")) {
		l.add(run{}, ":")
	}
	l.separate(" ")
}

// addText adds a page's text and reports whether any of it shows.
func (l *line) addText(r run, text string) (shown bool) {
	for i := 0; i < len(text); {
		// Take the longest stretch that needs no change: printable ASCII with single spaces inside.
		start := i
		for i < len(text) && (isPrintable(text[i]) || text[i] == ' ' && i > start && i+1 < len(text) && isPrintable(text[i+1])) {
			i++
		}
		piece := text[start:i]
		if i == start {
			c, size := utf8.DecodeRuneInString(text[i:])
			i += size
			if unicode.IsSpace(c) {
				l.separate(" ")
				continue
			}
			if dom.Unseen(c) {
				continue
			}
			if piece = text[start:i]; c == utf8.RuneError {
				piece = "\uFFFD"
			}
		}
		l.add(r, piece)
		shown = true
	}
	return shown
}

func isPrintable(c byte) bool { return c > ' ' && c < 0x7f }

// finish returns the line as Markdown, valid until the next, and empties it. In a paragraph, unlike
// a heading or a cell, the start of a line could begin another kind of block.
func (l *line) finish(paragraph bool) []byte {
	if len(l.runs) == 0 {
		return nil
	}
	l.out = l.out[:0]
	l.survey(l.text, l.runs)
	l.write(0, len(l.runs), 0, paragraph)
	l.text, l.runs, l.separator = l.text[:0], l.runs[:0], ""
	return l.out
}

// write writes runs[from:to], all of which are already inside the styles in open.
func (l *line) write(from, to int, open style, paragraph bool) {
	for i := from; i < to && len(l.out) <= l.limit; {
		widest, end := l.widestStyle(i, to, open)
		switch widest {
		case 0:
			l.writeRun(i, open, paragraph)
			end = i + 1
		case linked:
			if bytes.HasSuffix(l.out, []byte("!")) {
				l.out = append(l.out[:len(l.out)-1], `\!`...)
			}
			l.out = append(l.out, '[')
			l.write(i, end, open|linked, paragraph)
			l.out = append(append(append(l.out, "]("...), l.runs[i].target...), ')')
		default:
			before, after := l.delimiters(widest, i, end, open)
			l.out = append(l.out, before...)
			l.write(i, end, open|widest, paragraph)
			l.out = append(l.out, after...)
		}
		i = end
	}
}

// widestStyle returns the style not yet open that reaches furthest from runs[i], and where it ends.
func (l *line) widestStyle(i, to int, open style) (widest style, end int) {
	first := &l.runs[i]
	for s := linked; s <= emphasis && first.kind != gap; s <<= 1 {
		if first.style&^open&s == 0 {
			continue
		}
		j := i + 1
		for j < to && l.runs[j].style&s != 0 && (s != linked || l.runs[j].target == first.target) {
			j++
		}
		for l.runs[j-1].kind == gap {
			j--
		}
		if j > end {
			widest, end = s, j
		}
	}
	return widest, end
}

// delimiters returns the signs around runs[from:to]. CommonMark (section 6.2)
// ignores one that stands between punctuation inside and a letter outside.
// Emphasis is then left out, but being struck changes the meaning.
func (l *line) delimiters(s style, from, to int, open style) (before, after string) {
	first, last := &l.runs[from], &l.runs[to-1]
	inFirst, _ := utf8.DecodeRune(l.text[first.start:first.end])
	inLast, _ := utf8.DecodeLastRune(l.text[last.start:last.end])
	outFirst, _ := utf8.DecodeLastRune(l.out)
	outLast, _ := utf8.DecodeRune(l.text[last.end:])
	plain := func(r *run) bool { return r.kind == prose && r.style&^open == s }
	opens := !isWord(outFirst) || plain(first) && isWord(inFirst)
	closes := !isWord(outLast) || plain(last) && isWord(inLast)
	// Two closing and opening stars in a row would be read as one run of stars.
	touches := from > 0 && l.runs[from-1].style&^open&(strong|emphasis) != 0 && outFirst == '*'
	switch {
	case s == struck && opens && closes && l.tildes == 0:
		return "~~", "~~"
	case s == struck:
		return "<del>", "</del>"
	case !opens || !closes || touches || !bytes.ContainsFunc(l.text[first.start:last.end], isWord):
		return "", ""
	case s == strong:
		return "**", "**"
	}
	return "*", "*"
}

// isWord reports whether CommonMark counts r as neither space nor punctuation.
func isWord(r rune) bool {
	if r < utf8.RuneSelf {
		return isLetter(byte(r)) || isDigit(byte(r))
	}
	return !unicode.IsSpace(r) && !unicode.IsPunct(r) && !unicode.IsSymbol(r)
}

func (l *line) writeRun(i int, open style, paragraph bool) {
	r := &l.runs[i]
	switch r.kind {
	case code:
		// Two code spans that touch would share their backticks.
		if bytes.HasSuffix(l.out, []byte("`")) {
			l.out = append(l.out, ' ')
		}
		l.out = appendCodeSpan(l.out, string(l.text[r.start:r.end]))
	case prose:
		start := r.start
		if paragraph && (len(l.out) == 0 || l.out[len(l.out)-1] == '\n') {
			if at := blockSign(l.text[start:l.lineEnd(i)]); at >= 0 && start+at < r.end {
				l.out = append(append(l.out, l.text[start:start+at]...), '\\', l.text[start+at])
				start += at + 1
			}
		}
		if bytes.HasSuffix(l.out, []byte("]")) && start < r.end && (l.text[start] == '(' || l.text[start] == ':' && len(l.out) == len(l.runs[0].markup)) {
			l.out = append(l.out, '\\')
		}
		l.out = l.appendEscaped(l.out, l.text, start, r.end, open&linked != 0)
	default:
		if bytes.HasSuffix(l.out, []byte("!")) && strings.HasPrefix(r.markup, "[") {
			l.out = append(l.out[:len(l.out)-1], `\!`...)
		}
		l.out = append(l.out, r.markup...)
	}
}

// lineEnd returns where in the text the output line that holds runs[i] ends.
func (l *line) lineEnd(i int) int {
	for ; i < len(l.runs); i++ {
		if l.runs[i].markup == hardBreak {
			return l.runs[i].start
		}
	}
	return len(l.text)
}

func appendCodeSpan(out []byte, text string) []byte {
	ticks, pad := strings.Repeat("`", longestBackticks(text)+1), ""
	if text[0] == '`' || text[len(text)-1] == '`' {
		pad = " "
	}
	return append(out, ticks+pad+text+pad+ticks...)
}

func longestBackticks(text string) (longest int) {
	for i, length := 0, 0; i < len(text); i++ {
		if length++; text[i] != '`' {
			length = 0
		}
		longest = max(longest, length)
	}
	return longest
}
