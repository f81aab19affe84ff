package render

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// maxIconName bounds text that most people never see.
const maxIconName = 40

// icon writes an icon where it is a table's data, a word of a sentence, a rating
// drawn as stars, or the cross that denies a list's item. Elsewhere icons adorn text or controls.
func (w *writer) icon(n *dom.Node) {
	if n.Serial == 0 && n.Tag != atom.Svg {
		return
	}
	switch name := iconName(n); {
	case name != "" && (w.flat == cellBreak || n.Role == "img" && stars.MatchString(name) || n.Tag != atom.A && n.Tag != atom.Input && n.IsBetweenWords()):
		w.text(" " + name + " ")
	case w.flat == "" && w.link.target == "" && !w.line.hasText() && iconSign(n) == "✗" && deniesItem(n):
		w.text("✗ ")
	}
}

// stars matches a rating in any language, such as "4 out of 5" or "4,5 von 5 Sternen".
var stars = regexp.MustCompile(` out of |\d( \pL+ |/)(5|10)\b`)

// deniesItem reports whether an icon stands before the words of a list's item, and is no control.
func deniesItem(icon *dom.Node) bool {
	const reach = 3
	item := icon.Above(reach, func(up *dom.Node) bool { return up.Tag == atom.Li || up.Tag == atom.A || up.Tag == atom.Button })
	return item != nil && item.Tag == atom.Li && item.Size.Text > item.Size.Link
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
		if (class == "yes" || class == "no") && n.First == nil {
			return shapeSign(class)
		}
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
