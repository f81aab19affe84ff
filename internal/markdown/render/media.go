package render

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

const (
	// maxAlt bounds text that most people never see.
	maxAlt = 300
	// iconSize is the side in pixels up to which an image is an icon or a tracker.
	iconSize = 32
)

// A resolver makes a page's addresses absolute and fit for Markdown.
type resolver struct {
	base *url.URL
	// origin and page are the base up to its path and up to its fragment.
	origin, page string
	// room is how many more bytes of addresses may be made.
	room int
}

func newResolver(base *url.URL, room int) resolver {
	r := resolver{base: base, room: room}
	if base.Host != "" {
		r.origin = (&url.URL{Scheme: base.Scheme, Host: base.Host}).String()
	}
	r.page, _, _ = strings.Cut(base.String(), "#")
	return r
}

// resolve returns "" for an address that leads nowhere an agent could follow.
func (r *resolver) resolve(address string) string {
	if r.room < 0 {
		return ""
	}
	target := r.absolute(address)
	r.room -= len(target)
	return target
}

func (r *resolver) absolute(address string) string {
	switch {
	case address == "" || address == "#":
		return ""
	case address[0] == '#':
		return Destination(r.page + address)
	case strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://"):
		return Destination(address)
	case address[0] == '/' && !strings.HasPrefix(address, "//") && !strings.Contains(address, "/."):
		return Destination(r.origin + address)
	}
	// Browsers ignore these characters, even in "javascript:".
	address = strings.Map(func(c rune) rune {
		if c < ' ' {
			return -1
		}
		return c
	}, address)
	resolved, err := r.base.Parse(address)
	if err != nil {
		if resolved, err = r.base.Parse(strings.ReplaceAll(address, "%", "%25")); err != nil {
			return ""
		}
	}
	switch resolved.Scheme {
	case "javascript", "vbscript", "data", "blob", "about":
		return ""
	}
	if r.base.Host == "" {
		// A file whose address is not known keeps its relative links.
		return Destination(address)
	}
	return Destination(resolved.String())
}

// Destination returns an address in the form that can stand between a link's parentheses.
func Destination(address string) string {
	const hex = "0123456789ABCDEF"
	var out []byte
	for i := range len(address) {
		c := address[i]
		switch {
		case c == '\n' || c == '\t' || c == '\r':
			out = startCopy(out, address[:i])
		case !isPrintable(c) || unsafeInDestination[c]:
			out = append(startCopy(out, address[:i]), '%', hex[c>>4], hex[c&15])
		case out != nil:
			out = append(out, c)
		}
	}
	if out == nil {
		return address
	}
	return string(out)
}

var unsafeInDestination = [256]bool{'(': true, ')': true, '<': true, '>': true, '\\': true, '"': true, '`': true, '|': true}

func startCopy(out []byte, head string) []byte {
	if out == nil {
		return append(make([]byte, 0, 2*len(head)+8), head...)
	}
	return out
}

func (w *writer) image(n *dom.Node) {
	alt := dom.Shorten(dom.OneLine(n.Attr("alt")), maxAlt)
	if n.HasClass("emoji", "twemoji", "wp-smiley", "smilie", "smilies") {
		w.text(alt)
		return
	}
	if w.flat == cellBreak && alt == "" && imageSign(n) != "" {
		w.text(imageSign(n))
		return
	}
	if isTiny(n, "width") || isTiny(n, "height") {
		if w.flat == cellBreak {
			w.text(alt)
		}
		return
	}
	source := w.links.resolve(imageSource(n))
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

func isTiny(n *dom.Node, side string) bool {
	pixels, err := strconv.Atoi(strings.TrimSuffix(n.Attr(side), "px"))
	// A lazy image may carry the size of its placeholder.
	return err == nil && pixels <= iconSize && (pixels > 1 || !n.Has("data-src") && !strings.HasPrefix(n.Attr("src"), "data:"))
}

// imageSource returns an image's real address, which lazy loading keeps out of src.
func imageSource(n *dom.Node) string {
	usable := func(address string) bool { return address != "" && !strings.HasPrefix(address, "data:") }
	for _, key := range []string{"data-src", "data-lazy-src", "data-original", "src"} {
		if address := n.Attr(key); usable(address) {
			return address
		}
	}
	candidates := []*dom.Node{n}
	if n.Parent.Tag == atom.Picture {
		if source := n.Parent.FindNear(func(d *dom.Node) bool { return d.Tag == atom.Source }); source != nil {
			candidates = append(candidates, source)
		}
	}
	for _, candidate := range candidates {
		for _, key := range []string{"data-srcset", "srcset"} {
			if address := largestCandidate(candidate.Attr(key)); usable(address) {
				return address
			}
		}
	}
	return ""
}

func largestCandidate(srcset string) (best string) {
	address, largest := "", 0.0
	for field := range strings.FieldsSeq(srcset) {
		descriptor, rest, _ := strings.Cut(field, ",")
		size, err := strconv.ParseFloat(strings.TrimRight(descriptor, "wx"), 64)
		if err != nil || address == "" {
			rest = strings.TrimSuffix(field, ",")
		} else if size > largest {
			best, largest = address, size
		}
		if address = rest; best == "" {
			best = address
		}
	}
	return best
}

// embed links to what a frame or a player would show.
func (w *writer) embed(n *dom.Node) {
	address := cmp.Or(n.Attr("data-src"), n.Attr("data-lazy-src"), n.Attr("src"))
	if source := n.FindTag(atom.Source); address == "" && source != nil {
		address = source.Attr("src")
	}
	target := w.links.resolve(address)
	if target == "" || isTiny(n, "width") || isTiny(n, "height") {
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
