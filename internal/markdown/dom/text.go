package dom

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Unseen reports whether r shows a reader nothing: a control, a glyph of an
// icon font, a bidirectional override, or one of the tag characters, which
// spell invisible ASCII. Joiners are seen, in Persian and in emoji.
func Unseen(r rune) bool {
	switch {
	case r < 0xa0:
		return r < ' ' && r != '\n' && r != '\t' || r >= 0x7f
	case r < 0x200b:
		return r == 0xad
	}
	return r == 0x200b || r == 0xfeff || r >= 0x202a && r <= 0x202e || r >= 0x2060 && r <= 0x2069 ||
		r >= 0xe000 && r <= 0xf8ff || r >= 0xfffe && r <= 0xffff || r >= 0xe0000
}

// OneLine returns text as valid UTF-8 with single spaces and nothing Unseen.
func OneLine(text string) string {
	var line strings.Builder
	line.Grow(len(text))
	space := false
	for _, r := range text {
		switch {
		case r > ' ' && r < 0x7f && !space:
			line.WriteByte(byte(r))
		case unicode.IsSpace(r):
			space = line.Len() > 0
		case !Unseen(r):
			if space {
				line.WriteByte(' ')
			}
			line.WriteRune(r)
			space = false
		}
	}
	return line.String()
}

// Shorten cuts text to at most limit bytes and an ellipsis.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f')
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
