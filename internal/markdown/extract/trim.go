package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// leadsAway has how the headings of English sections start that promote other pages.
var leadsAway = []string{
	"related posts", "related articles", "related products", "related content", "related stories", "related topics", "related items", "related discussions",
	"you may also", "you might also", "you may like", "you might like", "recommended for", "similar ", "more from", "more like this",
	"recently viewed", "customers also", "customers who", "people also", "people who", "products related", "explore related", "frequently bought", "complete the look",
	"popular posts", "recent posts", "trending", "read next", "keep reading",
	"leave a reply", "leave a comment", "share this", "about the author", "subscribe to our", "sign up for our", "join our newsletter", "follow us",
	"on this page", "in this article",
}

// dropSections drops the sections whose headings say that they lead away.
func (e *extractor) dropSections(root *dom.Node) {
	var headings []*dom.Node
	for n := range root.Descendants() {
		if n.HeadingLevel() > 1 && n.Size.Text < sentence && n.Size.Text > 0 {
			headings = append(headings, n)
		}
	}
	for _, heading := range headings {
		phrase := e.leadingPhrase(strings.ToLower(heading.Text()))
		if phrase == "" || !root.Contains(heading) {
			continue
		}
		section, least := heading, heading.Size.Text+sentence/2
		for section.Parent != root && section.Size.Text < least && section.Parent.FirstText() == heading.FirstText() {
			section = section.Parent
		}
		// Words alone could open a section of an essay; one that promotes has links or no prose.
		promotes := section.Size.Prose == 0 && (section.Size.Links > 0 || section.FindTag(atom.Li) == nil) || share(section.Size.Link, section.Size.Text) > someLinks || phrase == "customer reviews" || phrase == "about the author"
		emptied := section.Size.Text == heading.Size.Text && section.NextElement() == nil && !hasTextBeside(section) && heading.Size.Links == 0
		if (section.Size.Text >= least || emptied) && promotes && !e.holdsHeading[section] && (share(weight(section.Size), weight(root.Size)) < half || phrase == "customer reviews") {
			if phrase == "customer reviews" && section.Size.Prose >= paragraph {
				e.omitted = "Customer reviews"
			}
			e.drop(section, `headed "`+phrase+`"`)
		}
	}
}

func (e *extractor) leadingPhrase(heading string) string {
	if (e.Product || e.sells) && strings.HasPrefix(heading, "customer reviews") {
		return "customer reviews"
	}
	for _, phrase := range leadsAway {
		if strings.HasPrefix(heading, phrase) && !e.Home {
			return strings.TrimSpace(phrase)
		}
	}
	return ""
}

// dropLinkLists drops boxes of links from a page that is about something else.
func (e *extractor) dropLinkLists(root *dom.Node) {
	if e.Home || !e.Product && (share(root.Size.Prose, root.Size.Text) < half || root.Size.Prose < article) {
		return
	}
	var proseSeen, textSeen int32
	var cuts []cut
	var visit func(n *dom.Node)
	visit = func(n *dom.Node) {
		// Links beside paragraphs or under a heading are part of the text.
		inText := false
		for child := range n.Elements() {
			inText = inText || child.Tag == atom.P && child.Size.Text > child.Size.Link || child.HeadingLevel() > 0
		}
		inText = inText || n.Tag == atom.Li || n.Tag == atom.Dd || n.Tag == atom.Blockquote
		for child := range n.Elements() {
			switch {
			case child.Tag == atom.Table || child.Tag == atom.P || child.Tag == atom.Pre || child.Tag == atom.Dl || child.HeadingLevel() > 0 || child.Size.Links < 2:
				proseSeen, textSeen = proseSeen+child.Size.Prose, textSeen+child.Size.Text
			case !child.IsBlock() || share(child.Size.Link, child.Size.Text) < half || child.Size.Prose > 0 || e.holdsHeading[child]:
				visit(child)
			case child.Size.Text > 0 && child.Find(leavesPage) == nil:
				// Links within the page are its outline.
			case !e.Product && 2*proseSeen < root.Size.Prose && child.Size.Text > paragraph && hasMedia(child):
				// Cards above the text are a listing, and the text is about them.
			case textSeen < paragraph && share(child.Size.Text, root.Size.Text) >= half, e.isListing(child):
				// So is a page that opens with them, though it calls itself a product.
			case !e.Product && !hasMedia(child) && explainsItsLinks(child):
			case child.Size.Text > 0 && !inText && child.Tag != atom.Li:
				cuts = append(cuts, cut{child, "only links"})
			}
		}
	}
	visit(root)
	e.dropWithinBudget(cuts)
}

// explainsItsLinks reports whether a box has words between its links or sentences in them, or
// is built like a section of text beside it, as a manual's "See also" is.
func explainsItsLinks(n *dom.Node) bool {
	if share(n.Size.Link, n.Size.Text) < most || n.Size.Link/n.Size.Links > sentence {
		return true
	}
	for _, other := range []*dom.Node{n.PrevElement(), n.NextElement()} {
		if other != nil && other.Tag == n.Tag && other.Class == n.Class && hasHeading(other) && hasHeading(n) {
			return true
		}
	}
	return false
}

func leavesPage(n *dom.Node) bool { return n.Tag == atom.A && !strings.HasPrefix(n.Attr("href"), "#") }

func staysOnPage(n *dom.Node) bool { return n.Tag == atom.A && strings.HasPrefix(n.Attr("href"), "#") }

// dropRepeats drops the second copy of a box, as made for another screen width or for a carousel that loops.
func (e *extractor) dropRepeats(root *dom.Node) {
	type place struct {
		node *dom.Node
		// end is how much text the page has up to the node's end.
		end int32
	}
	seen := map[uint64]place{}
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
			if child.Size.Text < sentence || child.Tag == atom.Pre || child.Tag == atom.Table || child.Tag == atom.Dl || child.Tag == atom.Blockquote || child.Role == "table" || e.openable[child] {
				continue
			}
			first := seen[child.Size.Hash]
			if first.node != nil && n.Size.Hash != child.Size.Hash && !e.holdsHeading[child] && isCopy(first.node, child, at-first.end) {
				e.drop(child, "repeats earlier text")
				continue
			}
			visit(child, at)
			seen[child.Size.Hash] = place{child, start}
		}
	}
	visit(root, 0)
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

// dropRepeatedButtons drops short links that stand alone and lead where an earlier link did: "Read more" under a linked title.
func (e *extractor) dropRepeatedButtons(root *dom.Node) {
	if root.Find(func(n *dom.Node) bool { return n.Tag == atom.A && e.hint(n).flags&button != 0 }) == nil {
		return
	}
	seen, previous := map[string]uint64{}, ""
	var repeats []*dom.Node
	for n := range root.Descendants() {
		if n.Tag != atom.A || n.Size.Text == 0 {
			continue
		}
		href := n.Attr("href")
		text, linked := seen[href]
		if linked && n.Size.Text <= label && e.hint(n).flags&button != 0 && (href == previous || text == n.Size.Hash) && !hasTextBeside(n) && n.Parent.Tag != atom.Td && n.Parent.HeadingLevel() == 0 {
			repeats = append(repeats, n)
		}
		seen[href], previous = n.Size.Hash, href
	}
	for _, n := range repeats {
		e.drop(n, "repeats an earlier link")
	}
}
