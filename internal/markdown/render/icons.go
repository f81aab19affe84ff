package render

import (
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// maxIconName bounds text that most people never see.
const maxIconName = 40

// icon writes the name of an icon where it is a table's data, or a rating
// drawn as stars. Elsewhere icons adorn text or controls.
func (w *writer) icon(n *dom.Node) {
	if w.flat != cellBreak && n.Role != "img" {
		return
	}
	name := iconName(n)
	if w.flat == cellBreak && name != "" || strings.Contains(name, " out of ") {
		w.text(" " + name + " ")
	}
}

func iconName(n *dom.Node) string {
	name := n.Attr("aria-label")
	if name == "" && n.Tag == atom.Svg {
		name = n.Text()
	}
	if name == "" && (!n.IsBlock() || n.Tag == atom.Td) {
		name = n.Attr("title")
	}
	if len(name) > maxIconName {
		return ""
	}
	return name
}

// iconSign returns the tick or cross that a class of the common icon sets draws, or "".
func iconSign(n *dom.Node) string {
	if symbol := n.Attr(dom.Shape); symbol != "" {
		if sign := shapeSign(strings.TrimPrefix(symbol, "icon-")); sign != "" {
			return sign
		}
	}
	for class := range strings.FieldsSeq(n.Class) {
		set, name, _ := strings.Cut(class, "-")
		switch set {
		case "fa", "bi", "lucide", "icon", "mdi", "ti", "ri", "feather", "glyphicon", "dashicons", "octicon":
			if sign := shapeSign(name); sign != "" {
				return sign
			}
		}
	}
	return ""
}

// imageSign returns the tick or cross that an image is named after, or "".
func imageSign(img *dom.Node) string {
	name, _, _ := strings.Cut(path.Base(img.Attr("src")), ".")
	if sign := shapeSign(strings.TrimPrefix(name, "icon-")); len(name) <= len("icon-check-circle") && !strings.HasPrefix(name, "no-") {
		return sign
	}
	return ""
}

func shapeSign(name string) string {
	shape, _, _ := strings.Cut(strings.TrimPrefix(name, "circle-"), "-")
	switch shape {
	case "check", "checkmark", "tick", "ok", "yes":
		return "✓"
	case "times", "xmark", "close", "cross", "no", "x":
		// fa-x-twitter is a logo.
		if !strings.Contains(name, "twitter") {
			return "✗"
		}
	}
	return ""
}

// isLigature reports whether n's text only names the glyph that an icon font draws for it.
func isLigature(n *dom.Node) bool {
	return n.Class != "" && n.HasClass("material-icons", "material-icons-outlined", "material-symbols-outlined", "material-symbols-rounded")
}

// unnamedIcon gives the icon in a cell a number, which it shares with those that look the same.
// To call it a tick or a cross would be a guess, but the cells can still be seen to differ.
func (w *writer) unnamedIcon(cell *dom.Node) {
	icon := cell.FindNear(func(d *dom.Node) bool {
		return d.Tag == atom.Svg || d.Tag == atom.Img && d.Attr("width") != "1" && d.Attr("height") != "1" || d.First == nil && d.Class != "" && (d.Tag == atom.I || strings.Contains(d.Class, "icon"))
	})
	if icon == nil || icon.Above(2, func(up *dom.Node) bool { return up.Tag == atom.A }) != nil {
		return
	}
	look := icon.Attr(dom.Shape) + " " + icon.Attr("src") + " " + icon.Class
	if w.shapes == nil {
		w.shapes = map[string]int{}
	}
	if w.shapes[look] == 0 {
		w.shapes[look] = len(w.shapes) + 1
	}
	w.text("(icon " + strconv.Itoa(w.shapes[look]) + ")")
}
