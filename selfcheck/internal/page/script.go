package page

import "strings"

// WithoutComments returns a script with a space for each comment. It is no
// parser, so it leans to keeping text: a comment must follow a space or
// punctuation, as the slashes of "https://" and "*/*" do not.
func WithoutComments(script string) string {
	var code strings.Builder
	kept := 0
	for i := 0; i < len(script); {
		rest := script[i:]
		switch c := rest[0]; {
		case c == '"', c == '\'', c == '`':
			i += literalLength(rest)
		case c != '/':
			i++
		case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"):
			if !endsInAny(script[:i], " \t\r\n;,=(){}[]") && i > kept {
				i += 2
				continue
			}
			code.WriteString(script[kept:i] + " ")
			i += commentLength(rest)
			kept = i
		case expectsValue(script[:i]):
			i += literalLength(rest)
		default:
			i++
		}
	}
	return code.String() + script[kept:]
}

func endsInAny(text, chars string) bool {
	return text == "" || strings.IndexByte(chars, text[len(text)-1]) >= 0
}

// expectsValue tells the slash that opens a regular expression from a division.
func expectsValue(before string) bool {
	before = strings.TrimRight(before, " \t\r\n")
	return endsInAny(before, "(,=:[!&|?{;>") || strings.HasSuffix(before, "return")
}

func commentLength(text string) int {
	end := "\n"
	if text[1] == '*' {
		end = "*/"
	}
	_, after, _ := strings.Cut(text[2:], end)
	return len(text) - len(after)
}

// literalLength measures the string or regular expression that text starts
// with. Only a template goes on past its line.
func literalLength(text string) int {
	quote, inClass := text[0], false
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == quote && !inClass, c == '\n' && quote != '`':
			return i + 1
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
	return len(text)
}
