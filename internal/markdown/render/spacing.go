package render

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// standsApart reports whether an inline element is laid out as a box of its own.
func standsApart(n *dom.Node) bool {
	switch n.Tag {
	case atom.Button:
		return n.Next == nil || !n.Next.HasWords()
	case atom.Label, atom.Option:
		return n.First != nil
	case atom.Cite:
		return n.Prev == nil && n.Parent.Parent != nil && n.Parent.Parent.Tag == atom.Blockquote && n.Parent.Tag == atom.Div
	}
	if n.Class != "" && n.HasClass("block", "d-block", "flex", "d-flex", "grid", "badge") {
		return true
	}
	if n.Parent.Class != "" && n.Parent.HasClass("flex", "d-flex", "inline-flex", "grid") {
		return true
	}
	return n.Style != "" && hasBoxDisplay(n) || n.Parent.Style != "" && hasBoxDisplay(n.Parent) && !strings.Contains(n.Parent.Style, "block")
}

func hasBoxDisplay(n *dom.Node) bool {
	_, value, ok := strings.Cut(n.Style, "display:")
	value = strings.TrimSpace(value)
	return ok && (strings.HasPrefix(value, "block") || strings.HasPrefix(value, "flex") || strings.HasPrefix(value, "grid"))
}

// wouldFuse guesses whether a stylesheet sets two adjacent elements apart.
// A word split across tags does not change from letters to digits, or to a capital.
func (w *writer) wouldFuse(before, n *dom.Node) bool {
	first := n.FirstText()
	if first == nil || n.Tag == atom.Sup || n.Tag == atom.Sub {
		return false
	}
	if before.Tag == atom.A && n.Tag == atom.A || before.IsStruck() != n.IsStruck() {
		return true
	}
	last, _ := utf8.DecodeLastRune(w.line.text)
	next, _ := utf8.DecodeRuneInString(first.Data)
	if unicode.IsDigit(last) && (unicode.IsDigit(next) || unicode.Is(unicode.Sc, next) && len(first.Data) > utf8.RuneLen(next)) {
		return true
	}
	if before.Class == "" && n.Class == "" {
		return false
	}
	return (unicode.IsLower(last) || unicode.IsDigit(last) || last == ':' || unicode.Is(unicode.Sc, last)) && unicode.IsUpper(next) ||
		unicode.IsLetter(last) && (unicode.IsDigit(next) || unicode.Is(unicode.Sc, next)) ||
		unicode.IsDigit(last) && unicode.IsLetter(next)
}

// isOwnBox reports whether n, which touches bare text, may be a label that a stylesheet sets apart from it.
func isOwnBox(n *dom.Node) bool {
	return n.Class != "" && (n.Tag == atom.Span || n.Tag == atom.A || n.Tag == atom.Small || n.Tag == atom.Time) && !strings.Contains(n.Class, "highlight")
}

// startsApart guesses whether n is set apart from the bare text before it: it starts with a capital or a price, inside a word.
func (w *writer) startsApart(n *dom.Node) bool {
	last, _ := utf8.DecodeLastRune(w.line.text)
	if w.line.separator != "" || !isOwnBox(n) || !unicode.IsLetter(last) && !unicode.IsDigit(last) {
		return false
	}
	first := n.FirstText()
	if first == nil {
		return false
	}
	next, _ := utf8.DecodeRuneInString(first.Data)
	return unicode.IsUpper(next) && (!unicode.IsUpper(last) || strings.Contains(strings.TrimSpace(first.Data), " ")) || unicode.Is(unicode.Sc, next) && unicode.IsLetter(last)
}

// endsApart is startsApart for bare text that follows the element just closed.
func (w *writer) endsApart(text string) bool {
	next, _ := utf8.DecodeRuneInString(text)
	if (unicode.IsDigit(next) || unicode.Is(unicode.Sc, next)) && w.closed.IsStruck() {
		return true
	}
	if !unicode.IsUpper(next) && !unicode.Is(unicode.Sc, next) || !isOwnBox(w.closed) {
		return false
	}
	// A single letter is a drop capital.
	last, _ := utf8.DecodeLastRune(w.line.text)
	second, _ := utf8.DecodeRuneInString(text[min(1, len(text)):])
	return unicode.IsLower(last) || last == '%' || unicode.IsUpper(last) && w.closed.Size.Text > 1 && !unicode.IsUpper(second)
}
