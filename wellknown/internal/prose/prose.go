// Package prose makes text that a page supplied safe to write into a document.
package prose

import (
	"regexp"
	"strings"
	"unicode"

	"example.org/agentready/internal/twin"
)

// Line returns text as one line of at most limit characters, without the
// control and invisible characters that could hide or reorder what is read.
func Line(text string, limit int) string {
	const nonJoiner, joiner = '\u200c', '\u200d' // these spell words and emoji
	var line []rune
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			if len(line) > 0 && line[len(line)-1] != ' ' {
				line = append(line, ' ')
			}
		case len(line) >= limit:
			return strings.TrimSpace(string(line[:limit-1])) + "…"
		case r == joiner || r == nonJoiner || !unicode.In(r, unicode.Cc, unicode.Cf):
			line = append(line, r)
		}
	}
	return strings.TrimSpace(string(line))
}

var (
	entity     = regexp.MustCompile(`^&#?\w+;`)
	listNumber = regexp.MustCompile(`^(\d+)([.)](?: |$))`)
)

// Markdown escapes a line so that it reads as text within a line of Markdown.
func Markdown(line string) string {
	inWord := func(i int) bool {
		return 0 <= i && i < len(line) && line[i] < unicode.MaxASCII && unicode.In(rune(line[i]), unicode.Letter, unicode.Digit)
	}
	var out strings.Builder
	for i := range len(line) {
		c := line[i]
		if strings.IndexByte("[]\\<`*", c) >= 0 || c == '_' && (!inWord(i-1) || !inWord(i+1)) || c == '&' && entity.MatchString(line[i:]) {
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	return out.String()
}

// Block is Markdown for text that opens a heading or a quotation.
func Block(line string) string {
	line = listNumber.ReplaceAllString(Markdown(line), `$1\$2`)
	if strings.IndexAny(line, "#>+-~") == 0 {
		line = `\` + line
	}
	return line
}

// URL escapes whatever could end a URL early in Markdown, XML or a header.
// Escapes that are already there are kept.
func URL(address string) string { return twin.Escape(address, "()") }
