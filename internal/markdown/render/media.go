package render

import (
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

const (
	// maxAlt bounds text that most people never see.
	maxAlt = 300
)

func (w *writer) image(n *dom.Node) {
	alt := dom.Shorten(dom.OneLine(n.Attr("alt")), maxAlt)
	if n.IsSymbol() {
		w.text(alt)
		return
	}
	if w.flat == cellBreak && alt == "" && imageSign(n) != "" {
		w.text(imageSign(n))
		return
	}
	if n.IsTiny() {
		if w.flat == cellBreak {
			w.text(alt)
		}
		return
	}
	source := w.links.resolve(n.ImageSource())
	if source == "" && w.flat == cellBreak {
		w.text(alt)
	}
	decorative := alt == "" && (n.Role == "presentation" || n.Attr("aria-hidden") == "true" || n.Has("alt") && (w.link.target != "" || w.link.title != nil) || strings.HasSuffix(source, ".svg"))
	if source == "" || source == w.lastImage && w.flat != cellBreak || decorative || isDarkTwin(n) {
		return
	}
	w.lastImage = source
	label := []byte(alt)
	var e escaper
	e.survey(label, []run{{end: len(label), style: strong}})
	w.put(markup, "!["+string(e.appendEscaped(nil, label, 0, len(label), true))+"]("+source+")")
}

// isDarkTwin reports whether an image is the one before it again, in the colours of a dark theme.
func isDarkTwin(n *dom.Node) bool {
	before := n.PrevElement()
	_, fragment, _ := strings.Cut(n.Attr("src"), "#")
	return before != nil && before.Tag == atom.Img && before.Attr("alt") == n.Attr("alt") && strings.Contains(n.Class+fragment, "dark")
}

// embed links to what a frame or a player would show.
func (w *writer) embed(n *dom.Node) {
	address := cmp.Or(n.Attr("data-src"), n.Attr("data-lazy-src"), n.Attr("src"))
	if source := n.FindTag(atom.Source); address == "" && source != nil {
		address = source.Attr("src")
	}
	target := w.links.resolve(address)
	if target == "" || n.IsTiny() {
		return
	}
	name := n.Attr("title")
	if name == "" {
		name = n.Attr("aria-label")
	}
	switch {
	case dom.OneLine(name) != "":
	case n.Tag == atom.Video:
		name = "Video"
	case n.Tag == atom.Audio:
		name = "Audio"
	default:
		name = "Embedded content"
	}
	w.line.separate(" ")
	w.line.addText(run{style: w.style, target: target}, dom.Shorten(name, maxAlt))
	w.line.separate(" ")
}
