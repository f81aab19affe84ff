package extract

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// isHoverBox reports whether n only appears while the pointer is over the words beside it.
// Those words often have a name like its own, and stay.
func (e *extractor) isHoverBox(n *dom.Node) bool {
	h := e.hint(n)
	if n.Role == "tooltip" {
		return true
	}
	if h.flags&hover == 0 || n.First == nil {
		return false
	}
	if h.flags&hoverBox != 0 {
		return true
	}
	// It may wrap the words and their box.
	inner := n.FindNear(func(d *dom.Node) bool {
		return (d.Role == "tooltip" || e.hint(d).flags&hover != 0) && d.FirstText() != nil
	})
	if inner != nil && n.FindNear(func(d *dom.Node) bool { return d.HasWords() && !inner.Contains(d) }) != nil {
		return false
	}
	says := func(other *dom.Node) bool {
		return other != nil && (other.HasWords() || !other.IsBlock() && other.FirstText() != nil)
	}
	if !says(n.Prev) && !says(n.Next) && (n.IsBlock() || !says(n.PrevElement())) {
		return false
	}
	if n.IsBlock() || n.FindNear(func(d *dom.Node) bool { return d.IsBlock() || d.Tag == atom.Br }) != nil {
		return true
	}
	// The words that open a box are few, and come first in what wraps both.
	return h.flags&onHover != 0 || len(n.Text()) > sentence || e.hint(n.Parent).flags&hover != 0 && (says(n.Prev) || says(n.PrevElement()))
}

// markNote recognises a footnote or a note in the margin that is written in its sentence, and reports whether n is one.
// One that is hidden needs a sign that shows, which the footnote's own replaces.
func (e *extractor) markNote(n *dom.Node) bool {
	if e.hint(n).flags&note == 0 || n.IsBlock() || n.Tag == atom.A || n.Tag == atom.Sup || !n.IsInSentence() ||
		n.FindNear(func(d *dom.Node) bool { return e.hint(d).flags&note != 0 && d.First != nil || staysOnPage(d) }) != nil {
		return false
	}
	const longestSign = 4
	if len(n.Text()) <= longestSign {
		return false
	}
	sign := n.Prev
	if sign != nil && sign.IsText() && sign.Prev != nil && !sign.HasWords() {
		sign = sign.Prev
	}
	signed := false
	if sign != nil && (sign.IsElement() || sign.Prev == nil && !n.Parent.IsBlock()) {
		text := strings.Trim(sign.Data+sign.Text(), "[]() ")
		signed = text != "" && len(text) <= longestSign && !strings.ContainsFunc(text, unicode.IsLetter)
	}
	if signed {
		sign.Remove()
	} else if e.hiding(n) != "" {
		return false
	}
	n.Part = dom.Footnote
	return true
}

// restoreTeX replaces a typeset formula, which is drawn for the eye, with the form of it that can be read.
// It reports whether n is gone.
func (e *extractor) restoreTeX(n *dom.Node) bool {
	if e.hint(n).flags&formula == 0 && n.Name != "mjx-container" {
		return false
	}
	if tex := texOf(n.Attrs); tex != "" && n.Tag != atom.Td && n.Tag != atom.Input && n.FindTag(atom.P) == nil {
		source := dom.NewElement(atom.Math, "")
		if source.Set("alttext", tex); n.IsBlock() || strings.Contains(n.Class, "display") || n.Attr("display") == "true" {
			source.Set("display", "block")
		}
		n.Replace(source)
		return true
	}
	if n.Name != "mjx-container" && n.HasClass("MathJax_Preview", "MathJax", "MathJax_Display") {
		n.Remove()
		return true
	}
	source := n.FindTag(atom.Math)
	if source != nil {
		n.Replace(source)
	}
	return source != nil
}

func texOf(a *dom.Attrs) string {
	return cmp.Or(a.Attr("data-math"), a.Attr("data-latex"), a.Attr("data-tex"), a.Attr("data-formula"))
}
