package extract

import (
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// dropRepeats drops the second copy of a box, as made for another screen width or for a carousel that loops.
func (e *extractor) dropRepeats(root *dom.Node) {
	type place struct {
		node *dom.Node
		// end is how much text the page has up to the node's end.
		end int32
	}
	seen := map[uint64]place{}
	var title *dom.Node
	var visit func(n *dom.Node, start int32)
	visit = func(n *dom.Node, start int32) {
		var next *dom.Node
		for child := n.First; child != nil; child = next {
			next = child.Next
			at := start
			start += child.Size.Text
			if !child.IsElement() {
				continue
			}
			if before := child.PrevElement(); child.Size.Text > label/2 && child.Class != "" && before != nil && before.Size.Hash == child.Size.Hash && (before.Class != child.Class || hasMedia(child)) && child.Role != "cell" && isContainer(child) && !hasTextBeside(child) && !e.openable[child] && !hasData(child) {
				e.drop(child, "repeats earlier text")
				continue
			}
			if isHeading(child) {
				if child.Size.Links == 0 && child != e.heading && child.ID == "" && e.repeatsTitle(child, title) {
					e.drop(child, "repeats earlier text")
					continue
				}
				title = child
			}
			if child.Tag == atom.H1 && child != e.heading && e.heading != nil && child.Size.Hash == e.heading.Size.Hash && root.Contains(e.heading) {
				e.drop(child, "repeats the page's heading")
				continue
			}
			if child.Size.Text < sentence && !hasHeading(child) || child.Tag == atom.Pre || child.Tag == atom.Table || child.Tag == atom.Dl || child.Tag == atom.Blockquote || child.Role == "table" || e.openable[child] {
				continue
			}
			first := seen[child.Size.Hash]
			if first.node != nil && child.Size.Text >= sentence && !child.IsInSentence() && n.Size.Hash != child.Size.Hash && !e.holdsHeading[child] && isCopy(first.node, child, at-first.end) {
				e.drop(child, "repeats earlier text")
				continue
			}
			visit(child, at)
			seen[child.Size.Hash] = place{child, start}
		}
	}
	visit(root, 0)
}

// repeatsTitle reports whether a heading has the words of the last one, right after it or on the same card.
func (e *extractor) repeatsTitle(heading, last *dom.Node) bool {
	if last == nil || last.Tag != heading.Tag || last.Size.Hash != heading.Size.Hash {
		return false
	}
	card := e.cardOf(heading)
	return last == heading.PrevElement() || card != nil && card.Contains(last)
}

// isCopy tells a copy from text that is true twice, like one feature of two plans or one warning in two sections.
func isCopy(first, second *dom.Node, between int32) bool {
	if first.Class == "" && second.Class == "" || hasData(second) {
		return false
	}
	if hasMedia(second) {
		return true
	}
	return between < sentence || first.Class != second.Class && first.Parent != second.Parent && between < 4*article
}

// dropQuotedPosts drops the long quotations by which replies repeat an earlier post.
func (e *extractor) dropQuotedPosts(root *dom.Node) {
	seen := map[uint64]bool{}
	var visit func(n *dom.Node)
	visit = func(n *dom.Node) {
		for child := n.First; child != nil; {
			next := child.Next
			var repeated int32
			if child.Tag == atom.Blockquote && child.Size.Text > 2*sentence {
				for d := range child.Descendants() {
					if d.IsText() && seen[d.Size.Hash] {
						repeated += d.Size.Text
					}
				}
			}
			switch {
			case child.IsText():
				seen[child.Size.Hash] = true
			case share(repeated, child.Size.Text) > dominant:
				e.drop(child, "quotes an earlier post")
			default:
				visit(child)
			}
			child = next
		}
	}
	visit(root)
}
