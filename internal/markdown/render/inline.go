package render

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// link is the link being written. Markdown has no link around blocks, so a
// card is linked at its title or, failing that, its first line.
type link struct {
	target     string
	once, used bool
	// pending becomes the target when the writer reaches title.
	pending string
	title   *dom.Node
}

func (w *writer) text(text string) {
	if w.closed != nil && w.endsApart(text) {
		w.line.separate(" ")
	}
	w.closed = nil
	if w.line.addText(run{style: w.style, target: w.link.target}, text) {
		w.link.used = w.link.target != ""
	}
}

// keepsNewlines reports whether a well-known class or an inline style shows the line breaks in n's text.
func keepsNewlines(n *dom.Node) bool {
	_, value, _ := strings.Cut(n.Style, "white-space:")
	return strings.HasPrefix(strings.TrimSpace(value), "pre") || n.HasClass("whitespace-pre", "whitespace-pre-line", "whitespace-pre-wrap")
}

func (w *writer) brokenText(text string) {
	for line := range strings.Lines(text) {
		// A line and its break are two runs.
		if w.room -= 2 * runSize; w.room < 0 {
			return
		}
		if w.text(line); strings.HasSuffix(line, "\n") {
			w.lineBreak()
		}
	}
}

// put adds a run that is not prose.
func (w *writer) put(kind kind, text string) {
	w.closed = nil
	w.line.add(run{kind: kind, style: w.style, target: w.link.target}, text)
}

func (w *writer) code(text string) {
	if text != "" {
		w.put(code, text)
		w.link.used = w.link.target != ""
	}
}

func (w *writer) styled(n *dom.Node, s style) {
	outer := w.style
	if s != strong || outer&inHeading == 0 {
		w.style |= s
	}
	w.children(n)
	w.style = outer
}

func (w *writer) lineBreak() {
	switch {
	case w.flat != "":
		w.line.separate(w.flat)
	case w.line.separator == hardBreak:
		w.flush()
	default:
		w.line.separate(hardBreak)
	}
}

func (w *writer) inline(n *dom.Node) {
	if w.flat != cellBreak && isLigature(n) && !n.IsBetweenWords() {
		w.line.separate(" ")
		return
	}
	apart := standsApart(n)
	if apart || w.closed != nil && w.wouldFuse(w.closed, n) || w.closed == nil && w.startsApart(n) {
		w.line.separate(" ")
	}
	switch n.Tag {
	case atom.Br:
		w.lineBreak()
	case atom.A:
		w.anchor(n)
	case atom.Img:
		w.image(n)
	case atom.Iframe, atom.Video, atom.Audio, atom.Embed:
		w.embed(n)
	case atom.Svg:
		w.icon(n)
	case atom.Input:
		w.checkbox(n)
	case atom.B, atom.Strong:
		w.styled(n, strong)
	case atom.I, atom.Em:
		w.styled(n, emphasis)
	case atom.Del, atom.S, atom.Strike:
		w.styled(n, struck)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		w.inlineCode(n)
	case atom.Sup, atom.Sub:
		w.script(n)
	case atom.Q:
		w.text("“")
		w.children(n)
		w.text("”")
	case atom.Rp:
	case atom.Rt:
		w.text("(" + n.Text() + ")")
	default:
		if n.IsStruck() {
			w.styled(n, struck)
		} else {
			w.children(n)
		}
	}
	if n.First == nil && n.Tag != atom.Svg && n.Tag != atom.Img {
		w.icon(n)
	}
	if apart {
		w.line.separate(" ")
	}
	if n.First != nil {
		w.closed = n
	}
}

func (w *writer) anchor(n *dom.Node) {
	if w.notes.isBacklink(n) {
		return
	}
	href := n.Attr("href")
	target := withoutTracking(w.links.resolve(href))
	// A heading that links to itself is only a heading.
	if target == "" || w.style&inHeading != 0 && href[0] == '#' {
		w.children(n)
		return
	}
	outer := w.link
	w.link = link{target: target, once: true}
	if title := n.Find(func(d *dom.Node) bool { return d.HeadingLevel() > 0 }); title != nil {
		w.link = link{pending: target, title: title}
	} else if n.FirstText() == nil && n.FindTag(atom.Img) == nil && w.flat == cellBreak && iconName(n) != "" {
		w.text(iconName(n))
		w.link = outer
		return
	}
	w.children(n)
	w.link = outer
}

func (w *writer) inlineCode(n *dom.Node) {
	if n.FindTag(atom.Pre) != nil {
		w.children(n)
		return
	}
	if n.Tag == atom.Code && w.flat == "" && !w.line.hasText() && n.Find(startsLine) != nil {
		w.codeBlock(n)
		return
	}
	outer := w.link
	if a := n.First; a != nil && a == n.Last && a.Tag == atom.A && outer.target == "" {
		w.link.target = w.links.resolve(a.Attr("href"))
	}
	if n.First != nil && strings.HasPrefix(n.First.Data, " ") {
		w.line.separate(" ")
	}
	w.code(n.Text())
	if n.Last != nil && strings.HasSuffix(n.Last.Data, " ") {
		w.line.separate(" ")
	}
	if w.link.target != outer.target {
		w.link = outer
	}
}

// script keeps the tags of a superscript or subscript, for which Markdown has no sign.
func (w *writer) script(n *dom.Node) {
	const longest = 100
	if n.Size.Text > longest || n.Size.Links > 0 {
		w.children(n)
		return
	}
	switch n.Text() {
	case "", "®", "™", "©", "*", "†", "st", "nd", "rd", "th", "$", "€", "£":
		w.children(n)
		return
	}
	if n.Find(func(d *dom.Node) bool { return d.IsBlock() || d.Tag == atom.Br }) != nil {
		w.children(n)
		return
	}
	w.put(markup, "<"+n.Name+">")
	w.children(n)
	w.line.attach("</" + n.Name + ">")
}

func (w *writer) checkbox(n *dom.Node) {
	if !strings.EqualFold(n.Attr("type"), "checkbox") || w.flat == "" && (w.parent.Data != "li" || w.parent.FirstChild != nil || w.line.hasText()) {
		return
	}
	box := "[ ]"
	if n.Has("checked") {
		box = "[x]"
	}
	switch w.flat {
	case "":
		w.line.prefix = box + " "
	case cellBreak:
		w.put(markup, box)
		w.line.separate(" ")
	}
}
