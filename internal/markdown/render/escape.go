package render

import (
	"bytes"
	"unicode/utf8"
)

// An escaper knows enough about a whole line to escape only what could be read as markup.
type escaper struct {
	// stars says whether a star could find a partner in the line.
	stars  bool
	tildes int
	// lastUnderscore is the last that could end emphasis, and lastAngle the last ">".
	lastUnderscore, lastAngle int
}

func (e *escaper) survey(text []byte, runs []run) {
	var styles style
	e.lastUnderscore, e.lastAngle = -1, -1
	// Searching forwards is many times faster, and most lines have neither sign.
	if bytes.IndexByte(text, '>') >= 0 {
		e.lastAngle = bytes.LastIndexByte(text, '>')
	}
	underscored := bytes.IndexByte(text, '_') >= 0
	for _, r := range runs {
		styles |= r.style
		for end := r.end; underscored && r.kind == prose; {
			i := bytes.LastIndexByte(text[r.start:end], '_')
			if i < 0 {
				break
			}
			end = r.start + i
			if next, _ := utf8.DecodeRune(text[end+1 : r.end]); !isWord(next) && next != '_' {
				e.lastUnderscore = end
				break
			}
		}
	}
	e.stars = styles&(strong|emphasis) != 0 || bytes.Count(text, []byte("*")) > 1
	e.tildes = bytes.Count(text, []byte("~"))
}

var special = [256]bool{'\\': true, '`': true, '*': true, '_': true, '~': true, '[': true, ']': true, '<': true, '&': true}

// appendEscaped appends text[start:end]. Markup may come to stand on either side of it.
func (e *escaper) appendEscaped(out, text []byte, start, end int, inLink bool) []byte {
	brackets := inLink && !bracketsPair(text[start:end])
	for i := start; i < end; {
		from := i
		for i < end && !special[text[i]] {
			i++
		}
		if out = append(out, text[from:i]...); i == end {
			break
		}
		c, after := text[i], i+1
		for after < end && text[after] == c && (c == '*' || c == '_' || c == '~') {
			after++
		}
		previous, _ := utf8.DecodeLastRune(text[start:i])
		next, _ := utf8.DecodeRune(text[after:end])
		escape := true
		switch c {
		case '\\':
			escape = !isWord(next) && next != ' '
		case '*':
			escape = e.stars && (previous != ' ' || next != ' ')
		case '_':
			escape = !isWord(previous) && next != ' ' && e.lastUnderscore >= after
		case '~':
			escape = e.tildes > 1 && previous != ' ' && i > 0
		case '[':
			escape = brackets || after < len(text) && text[after] == '^' || inLink && i == start && next == '['
		case ']':
			escape = brackets || after < len(text) && text[after] == '('
		case '<':
			escape = after < len(text) && (opensTag(text[after]) || text[after] != ' ' && e.lastAngle > i && looksLikeEmail(text[after:]))
		case '&':
			escape = startsReference(text[after:])
		}
		for ; i < after; i++ {
			if escape {
				out = append(out, '\\')
			}
			out = append(out, c)
		}
	}
	return out
}

// bracketsPair reports whether the brackets of a link's text can stay as they are.
func bracketsPair(text []byte) bool {
	depth := 0
	for i, c := range text {
		switch c {
		case '[':
			depth++
		case ']':
			depth--
		}
		if depth < 0 || depth > 1 || c == '[' && i+1 < len(text) && text[i+1] == '^' || c == ']' && (i+1 < len(text) && text[i+1] == '(') {
			return false
		}
	}
	return depth == 0
}

func opensTag(c byte) bool { return isLetter(c) || c == '/' || c == '!' || c == '?' }

func looksLikeEmail(text []byte) bool {
	end := bytes.IndexAny(text, " <@")
	return end >= 0 && text[end] == '@'
}

func startsReference(text []byte) bool {
	for i, c := range text {
		if !isLetter(c) && !isDigit(c) && (c != '#' || i > 0) {
			return c == ';' && i > 0
		}
	}
	return false
}

// blockSign returns the place of the character that would make a line of a
// paragraph start some other block, or -1.
func blockSign(line []byte) int {
	spaceAt := func(i int) bool { return i == len(line) || line[i] == ' ' }
	repeated := len(line) - len(bytes.TrimLeft(line, string(line[:1])))
	starts := false
	switch c := line[0]; c {
	case '>':
		starts = true
	case '#':
		starts = repeated <= 6 && spaceAt(repeated)
	case '~':
		starts = repeated >= 3
	case '+', '*', '-', '_', '=', '|', ':':
		bullet := (c == '+' || c == '*' || c == '-') && spaceAt(1)
		// A rule, a heading's underline or a table's second row has only such signs.
		starts = bullet || len(bytes.Trim(line, "*-_=|: ")) == 0 && (c != ':' && c != '|' || bytes.Contains(line, []byte("-")))
	case '[':
		// A link definition's label may run over lines, so it is enough that this one does not close it otherwise.
		end := bytes.IndexByte(line, ']')
		starts = end < 0 || bytes.HasPrefix(line[end:], []byte("]:")) || bytes.HasPrefix(line[end:], []byte("](")) ||
			end == 2 && bytes.ContainsAny(line[1:2], " xX")
	default:
		digits := len(line) - len(bytes.TrimLeft(line, "0123456789"))
		if digits > 0 && digits < len(line) && (line[digits] == '.' || line[digits] == ')') && spaceAt(digits+1) {
			return digits
		}
	}
	if starts {
		return 0
	}
	return -1
}

// escapeLineStart makes Markdown that was written for a heading or a cell fit to start a paragraph.
func escapeLineStart(markdown string) string {
	if markdown == "" || markdown[0] == '[' {
		return markdown
	}
	if at := blockSign([]byte(markdown)); at >= 0 {
		return markdown[:at] + `\` + markdown[at:]
	}
	return markdown
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
