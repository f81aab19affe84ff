package render

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// formula returns the TeX of an element that is a formula, and whether it stands on its own line.
func formula(n *dom.Node) (tex string, display, ok bool) {
	switch {
	case n.Tag == atom.Math:
		tex = n.Attr("alttext")
		if source := n.Find(func(d *dom.Node) bool { return d.Attr("encoding") == "application/x-tex" }); source != nil {
			tex = source.Text()
		}
		if tex == "" {
			tex = mathML(n, maxMathDepth)
		}
		return tex, n.Attr("display") == "block", true
	case n.Tag == atom.Img && n.IsFormula():
		return strings.Trim(n.Attr("alt"), "$"), false, true
	case n.Tag == atom.Script:
		return n.Text(), strings.Contains(n.Attr("type"), "display"), true
	case n.Class != "" && n.HasClass("math", "arithmatex", "js-inline-math", "js-display-math"):
		// The source that MathJax would typeset.
		if n.FindNear(func(d *dom.Node) bool { return d.Class == n.Class }) != nil {
			break
		}
		text, tag := n.Text(), ""
		if number := n.FindNear(func(d *dom.Node) bool { return d.HasClass("eqno") }); number != nil {
			text, tag = strings.TrimSpace(strings.TrimPrefix(text, number.Text())), ` \tag{`+strings.Trim(number.Text(), "()")+"}"
		}
		if strings.HasPrefix(text, `\begin{`) {
			return text + tag, true, true
		}
		for _, signs := range [][2]string{{`\(`, `\)`}, {`\[`, `\]`}, {"$$", "$$"}, {"$", "$"}} {
			if rest, found := strings.CutPrefix(text, signs[0]); found && strings.HasSuffix(rest, signs[1]) {
				return strings.TrimSuffix(rest, signs[1]) + tag, signs[0] == `\[` || signs[0] == "$$", true
			}
		}
	}
	return "", false, false
}

// inertTeX adds spaces, which TeX ignores, where a reader that knows no math would see a tag, a link or code.
var inertTeX = strings.NewReplacer("<", "< ", "](", "] (", "`", "'", `\$`, `\$`, "$", `\$`)

func (w *writer) math(tex string, display bool) {
	tex = dom.OneLine(inertTeX.Replace(tex))
	switch {
	case tex == "":
	case display && w.flat == "":
		w.flush()
		w.paragraph("$$" + tex + "$$")
	default:
		w.put(markup, "$"+tex+"$")
	}
}

// maxMathDepth is how deep a formula keeps its structure, since each level copies the text of the next.
const maxMathDepth = 24

// mathML translates the common elements of presentation MathML.
func mathML(n *dom.Node, depth int) string {
	if depth == 0 && n.IsElement() {
		return n.Text()
	}
	if n.IsText() {
		return strings.TrimSpace(n.Data)
	}
	var parts []string
	for child := n.First; child != nil; child = child.Next {
		if part := mathML(child, depth-1); child.IsElement() || child.IsText() && part != "" {
			parts = append(parts, part)
		}
	}
	group := func(i int) string {
		if i >= len(parts) {
			return "{}"
		}
		return "{" + parts[i] + "}"
	}
	base := func() string {
		if len(parts) > 0 && utf8.RuneCountInString(parts[0]) == 1 {
			return parts[0]
		}
		return group(0)
	}
	switch n.Name {
	case "annotation", "annotation-xml", "mphantom":
		return ""
	case "mfrac":
		return `\frac` + group(0) + group(1)
	case "msqrt":
		return `\sqrt{` + strings.Join(parts, "") + "}"
	case "mroot":
		return `\sqrt[` + group(1) + "]" + group(0)
	case "msup", "mover":
		return base() + "^" + group(1)
	case "msub", "munder":
		return base() + "_" + group(1)
	case "msubsup", "munderover":
		return base() + "_" + group(1) + "^" + group(2)
	case "mtext":
		return `\text` + group(0)
	case "mfenced":
		return "(" + strings.Join(parts, ", ") + ")"
	case "mtable":
		return `\begin{matrix}` + strings.Join(parts, ` \\ `) + `\end{matrix}`
	case "mtr":
		return strings.Join(parts, " & ")
	}
	return strings.Join(parts, "")
}

// texSigns are what MathJax and KaTeX look for in a page's text. Formulas after the first stand on their own line.
var texSigns = [][2]string{{`\(`, `\)`}, {`\[`, `\]`}, {"$$", "$$"}}

// textWithTeX writes text in which a script would typeset formulas.
func (w *writer) textWithTeX(text string) {
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' && text[i] != '$' {
			continue
		}
		for kind, signs := range texSigns {
			if !strings.HasPrefix(text[i:], signs[0]) {
				continue
			}
			tex, rest, closed := strings.Cut(text[i+len(signs[0]):], signs[1])
			if !closed {
				w.text(text)
				return
			}
			if w.room -= 2 * runSize; w.isFull() {
				return
			}
			w.text(text[:i])
			w.math(tex, kind > 0)
			text, i = rest, -1
			break
		}
	}
	w.text(text)
}
