package extract

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// cardReach is how far below a card its parts may stand.
const cardReach = 6

// isCard reports whether n is short, and has what stands for one thing in a listing: a title or a picture, with a link or a price.
func (e *extractor) isCard(n *dom.Node) bool {
	if n.Size.Text == 0 || n.Size.Text >= 2*article || e.holdsHeading[n] {
		return false
	}
	titled := hasHeading(n)
	return (titled || n.FindNear(isMedia) != nil) && n.Size.Links > 0 || titled && n.FindNear(hasPrice) != nil
}

// cardOf returns the card that n is a part of, if that is one of several, or nil.
func (e *extractor) cardOf(n *dom.Node) *dom.Node {
	for level, up := 0, n.Parent; level < cardReach && up != nil && up.Parent != nil && up.Size.Text < 2*article; level, up = level+1, up.Parent {
		if up.Size.Text > 0 && hasPeer(up) && e.isCard(up) {
			return up
		}
	}
	return nil
}

// countCards counts the cards in the fullest series near the top of n.
func (e *extractor) countCards(n *dom.Node, depth int) (most int) {
	cards := 0
	for child := range n.Elements() {
		if child.Size.Links > 0 && hasPeer(child) && e.isCard(child) {
			cards++
		} else if depth > 0 && child.Size.Links > 1 {
			most = max(most, e.countCards(child, depth-1))
		}
	}
	return max(most, cards)
}

// attachOverlays gives the links that have nothing in them to the words that a stylesheet spreads them over.
func (e *extractor) attachOverlays(root *dom.Node) {
	for _, o := range e.overlays {
		if !root.Contains(o.link) {
			continue
		}
		href := o.link.Attr("href")
		box := o.link.Above(3, func(up *dom.Node) bool { return up.Size.Text > 0 })
		if box == nil || box.Size.Text > 2*article || e.holdsHeading[box] || box.FindNear(func(n *dom.Node) bool { return n.Size.Text > 0 && isLink(n) && n.Attr("href") == href }) != nil {
			continue
		}
		title := box.FindNear(isHeading)
		if first := box.FirstText(); title == nil && first != nil && first.Size.Text < 2*sentence && box.FindNear(func(n *dom.Node) bool { return n.Size.Text > 0 && isLink(n) }) == nil {
			title = first
		}
		if title == nil || title.Size.Links > 0 || title.Above(cardReach, isLink) != nil {
			continue
		}
		// An icon's link to a profile elsewhere stands by a title too, but does not name it.
		text, name := strings.ToLower(cmp.Or(title.Text(), dom.OneLine(title.Data))), strings.ToLower(o.name)
		if names := name != "" && (strings.Contains(name, text) || strings.Contains(text, name)); !names && (!e.staysOnSite(href) || o.link.IsInSentence() || name != "" && !isHeading(title)) {
			continue
		}
		a := dom.NewLink("", href)
		if title.IsText() {
			title.Replace(a)
			a.Append(title).Size = title.Size
		} else {
			title.Wrap(a)
			title.Size.Links++
		}
	}
}

// An overlay is a link with nothing to see in it, and the name that it has for screen readers.
type overlay struct {
	link *dom.Node
	name string
}

// readOn matches the words of a link that say nothing but that there is more.
var readOn = regexp.MustCompile(`(?i)^\W*((read|learn|see|view|show|find out|discover|explore|continue|shop|buy)( (more|now|all|on|reading|details?|product|article|post))*|more( info\w*)?|details)\W*$`)

// dropRepeatedButtons drops the address of a short link that stands alone and leads where the one before it did.
// Its words stay unless they are "Read more" or the like, since they may be "Out of stock".
func (e *extractor) dropRepeatedButtons(root *dom.Node) {
	seen, previous := map[string]uint64{}, ""
	var repeats []*dom.Node
	for n := range root.Descendants() {
		if n.Tag != atom.A || n.Size.Text == 0 {
			continue
		}
		href := n.Attr("href")
		if n.Size.Text <= label && (e.hint(n).flags&button != 0 || href == previous && readOn.MatchString(n.Text())) {
			if (href == previous || seen[href] == n.Size.Hash) && !n.IsInSentence() && n.Parent.Tag != atom.Td && n.Parent.HeadingLevel() == 0 {
				repeats = append(repeats, n)
			}
			seen[href] = n.Size.Hash
		}
		previous = href
	}
	for _, n := range repeats {
		if readOn.MatchString(n.Text()) {
			e.drop(n, "repeats an earlier link")
		} else {
			n.Set("href", "")
		}
	}
}

// isListingIn reports whether a suspect that outweighs the rest of the page holds the page's listing.
// Beside a page with text of its own, a menu, a sidebar or a footer may have cards too.
func (e *extractor) isListingIn(s suspect, rest int32) bool {
	h := e.hint(s.node)
	framing := h.flags&(navigation|comments|reviews) != 0 || h.word == "footer" || h.word == "sidebar"
	return !e.Product && (!framing || rest < sentence && (s.inContent || s.belowHeading)) && e.countCards(s.node, 3) > 1
}

// describesItsCards reports whether n is one of several cards, or has several, that each say more than a menu would.
func (e *extractor) describesItsCards(n *dom.Node) bool {
	const fewest = 3
	if n.Size.Text > 2*sentence && n.Size.Links < 3 && hasHeading(n) && hasPeer(n) {
		return true
	}
	cards := e.countCards(n, cardReach)
	return cards >= fewest && int(n.Size.Text)/cards > 2*sentence && int(n.Size.Links) < 2*cards
}

// isListingPage reports whether much of a page is links, in an index of cards. Further boxes of titled links are then more of it.
func (e *extractor) isListingPage(root *dom.Node) bool {
	return !e.Product && !e.Discussion && share(root.Size.Link, root.Size.Text) > quarter && e.countCards(root, 2*cardReach) >= fewestInIndex
}
