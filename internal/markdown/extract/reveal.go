package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// A hiddenBox is a block that is hidden from people at first, and that a script may go on to show.
type hiddenBox struct {
	node *dom.Node
	// marker stands in its place.
	marker *dom.Node
	reason string
	// veiled is set if it keeps its room on the page, as what is about to fade in does.
	veiled bool
}

// maxHiddenBoxes is how many are considered.
const maxHiddenBoxes = 1000

// hide takes a hidden element out, and remembers it if it could be content.
func (e *extractor) hide(n *dom.Node, reason string, how hintFlags) {
	if how&(removed|veiled) != 0 && how&(forScreenReaders|misplaced) == 0 && !isInline(n) && e.hint(n).flags&chrome == 0 && !e.isFrame(n) && len(e.hidden) < maxHiddenBoxes {
		if measure(n); n.Size.Text > 0 {
			marker := dom.NewText(" ")
			n.Replace(marker)
			e.hidden = append(e.hidden, hiddenBox{n, marker, reason, how&removed == 0})
			return
		}
	}
	e.drop(n, reason)
}

// isInline reports whether n is a standard element that stands in a line of text.
func isInline(n *dom.Node) bool { return n.Tag != 0 && !n.IsBlock() }

// reveal brings back the hidden boxes that only wait for a script, and drops the others.
// Text that is planted for agents is a stray passage on a page that is whole without it. So a box
// comes back only if the page is not whole without it, or if it is one more of something that shows.
func (e *extractor) reveal() {
	const rounds = 3
	for round := range rounds {
		boxes := e.hidden
		if e.hidden = nil; boxes == nil {
			return
		}
		shown, titled := e.shownSize(e.body), e.body.Find(func(n *dom.Node) bool { return n.Tag == atom.H1 && n.Size.Text > 0 && !e.namesSite(n) }) != nil
		fading := map[*dom.Node]int{}
		for _, box := range boxes {
			if box.veiled && hasHeading(box.node) {
				fading[box.marker.Parent]++
			}
		}
		reasons := make([]string, len(boxes))
		for i, box := range boxes {
			if round < rounds-1 && box.marker.Parent != nil && e.body.Contains(box.marker) {
				reasons[i] = e.whyItWaits(box, shown, titled, fading[box.marker.Parent])
			}
		}
		var revealed []*dom.Node
		for i, box := range boxes {
			if box.marker.Parent == nil {
				continue
			}
			if box.marker.Replace(box.node); reasons[i] == "" {
				e.hiddenText = max(e.hiddenText, weight(box.node.Size))
				e.drop(box.node, box.reason)
				continue
			}
			e.keep(box.node, reasons[i])
			e.openable[box.node], revealed = true, append(revealed, box.node)
		}
		if revealed == nil {
			return
		}
		e.ids = nil
		for _, n := range revealed {
			e.pairControls(n)
			e.clean(n)
		}
		measure(e.body)
	}
}

// whyItWaits returns why a hidden box is taken for content, or "". The page shows
// so much without it, with or without a heading, and fading of its siblings are veiled sections.
func (e *extractor) whyItWaits(box hiddenBox, shown dom.Size, titled bool, fading int) string {
	n := box.node
	if !e.Scripted && !box.veiled && !e.wrapsSite(n) {
		return ""
	}
	isMain := func(d *dom.Node) bool { return d.Tag == atom.Main || d.Role == "main" }
	isText := func(d *dom.Node) bool { return isMain(d) || d.Tag == atom.Article || e.hint(d).flags&articleBody != 0 }
	heading, thin := n.FindTag(atom.H1), shown.Text < placeholder
	outweighs := weight(n.Size) > weight(shown)
	switch {
	case !titled && heading != nil && (box.veiled || thin || e.Scripted && outweighs && e.sharedWithTitle(heading) > 0):
		return "holds the page's heading, so scripts will show it"
	case outweighs && n.Size.Text >= paragraph && (e.Scripted && thin || (e.Scripted || box.veiled) && (isText(n) || n.FindNear(isText) != nil)):
		return "holds the page's text, so scripts will show it"
	case !e.Scripted:
	case box.veiled && fading > 1 && hasHeading(n):
		return "one of several sections that fade in"
	case box.veiled && e.hint(n).flags&slider != 0 && n.FindNear(func(d *dom.Node) bool { return d.Size.Text > label && hasPeer(d) }) != nil:
		return "a slider that a script sets up"
	case e.isOneMore(box):
		return "one more of what the page shows"
	}
	return ""
}

// isOneMore reports whether a box is built like a sibling that shows: the next slide, panel or card.
func (e *extractor) isOneMore(box hiddenBox) bool {
	n := box.node
	if n.Class == "" || n.Tag == atom.P || n.Size.Text < label || !hasHeading(n) && !hasMedia(n) || n.FindNear(isField) != nil && !hasMedia(n) {
		return false
	}
	twin := box.marker.Parent.First
	for range maxSiblings {
		if twin == nil {
			break
		}
		if twin.Tag == n.Tag && twin.Size.Text > 0 && twin.Size.Hash != n.Size.Hash && sharesName(twin, n) && hasHeading(twin) == hasHeading(n) && hasMedia(twin) == hasMedia(n) {
			return true
		}
		twin = twin.Next
	}
	return false
}

// sharesName reports whether two elements have one class list, but for a class that says which one shows, or else
// share a class that names a part in several words. One such as "row" says nothing.
func sharesName(a, b *dom.Node) bool {
	if a.Class != "" && (a.Class == b.Class || strings.Contains(b.Class, " ") && strings.HasPrefix(a.Class, b.Class) || strings.HasPrefix(b.Class, a.Class+" ") && len(b.Class)-len(a.Class) <= len(" is-hidden") || a.Class == b.Class+" active") {
		return true
	}
	const shortest = 12
	first, _, _ := strings.Cut(b.Class, " ")
	return len(first) >= shortest && a.HasClass(first) && (strings.Contains(first, "item") || strings.Contains(first, "slide") || strings.Contains(first, "content") || strings.Contains(first, "pane"))
}

// maxSiblings is how far along a parent's children a search for one of them goes.
const maxSiblings = 32

// shownSize returns the size of n without its plain chrome.
func (e *extractor) shownSize(n *dom.Node) dom.Size {
	size := n.Size
	for child := range n.Elements() {
		if child.Size.Text == 0 {
			continue
		}
		if size = difference(size, child.Size); !e.isPlainChrome(child) {
			size = sum(size, e.shownSize(child))
		}
	}
	return size
}

// wrapsSite reports whether n holds a heading and the site's frame too.
func (e *extractor) wrapsSite(n *dom.Node) bool {
	return n.Size.Text >= article && n.Find(isHeading) != nil && n.Find(func(d *dom.Node) bool {
		return d.Size.Links > 1 && (d.Tag == atom.Nav || d.Tag == atom.Footer || e.hint(d).word == "footer")
	}) != nil
}
