package render

import (
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// generic writes an element whose tag gives it no structure, though its role or class may.
func (w *writer) generic(n *dom.Node) {
	rows := ariaRows(n)
	kind, isAdmonition := admonitionKind(n)
	switch {
	case rows != nil && w.flat == "":
		w.flush()
		w.paragraph(w.joinGrid(w.grid(rows)))
	case !n.IsBlock():
		w.inline(n)
	case n.Class != "" && isCodeBox(n):
		w.codeBlock(n)
	case n.Class != "" && n.HasClass("line-numbers-wrapper") && isGutter(n):
	case n.IsStruck():
		w.flush()
		w.styled(n, struck)
		w.flush()
	case isAdmonition:
		w.admonition(n, kind)
	case isAdmonitionTitle(n):
		w.label(n)
	case w.flat == "" && isShortRow(n):
		w.row(n)
	default:
		w.block(n)
	}
}

// isShortRow reports whether a well-known class sets a few words side by side, as in "Posted", "in", "News".
func isShortRow(n *dom.Node) bool {
	const longest = 100
	if n.Class == "" || n.Size.Text == 0 || n.Size.Text > longest || !n.HasClass("is-layout-flex", "flex", "d-flex") || n.HasClass("is-vertical", "flex-col", "flex-column") {
		return false
	}
	return n.Find(func(d *dom.Node) bool {
		return d.IsBlock() && d.Tag != atom.Div && d.Tag != atom.P || d.Tag == atom.Code || d.Tag == atom.Input || d.Tag == atom.Br || d.Role == "heading" ||
			d.Class != "" && d.HasClass("is-vertical", "flex-col", "flex-column")
	}) == nil
}

// row writes the blocks in n as one paragraph.
func (w *writer) row(n *dom.Node) {
	w.flush()
	w.flat = " "
	w.children(n)
	w.flat = ""
	w.flush()
}
