package extract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// holdsContent reports whether what a suspect holds says more than what it is called.
func (e *extractor) holdsContent(s suspect) bool {
	n, h := s.node, e.hint(s.node)
	fewAreLinks := share(n.Size.Link, n.Size.Text) < quarter
	switch {
	case n.Tag == atom.Header && s.declared:
		// A hero, or the title of a card.
		return hasHeading(n) && (n.Size.Prose > 0 && fewAreLinks || isPartOfCard(n))
	case n.Tag == atom.Form:
		return n.Size.Text < 2*article && (s.inContent || e.Product) && n.FindTag(atom.A) == nil && n.Find(e.statesPrice) != nil
	case !s.inContent && !s.belowHeading || s.declared && n.Tag != atom.Aside && n.Tag != atom.Footer:
		return false
	case n.Tag == atom.Footer || h.word == "footer":
		// A card's footer has its price or its date.
		return !e.Discussion && n.Size.Text < paragraph && isPartOfCard(n)
	case !s.declared && e.isSubject(h.word) && (fewAreLinks || hasHeading(n)):
		return true
	case h.flags&(furniture|comments|reviews|trimming|profile) != 0:
		return false
	case n.Tag == atom.Aside || h.word == "sidebar":
		return fewAreLinks && !e.Discussion && (n.Find(statesFacts) != nil || n.Size.Prose > 0 && hasPeer(n))
	case h.flags&ambiguous != 0:
		// A control has things to click or fill in. A dish on a menu, or the popular one of three plans, is none.
		isText := fewAreLinks && n.FindTag(atom.Input) == nil && (n.Size.Links == 0 || hasHeading(n))
		return isText && (n.Size.Text > label || h.word == "menu") || hasHeading(n) && hasPeer(n)
	}
	return false
}

// isSubject reports whether the page's heading has a word that names chrome, as a cookie policy's does.
func (e *extractor) isSubject(word string) bool {
	return word != "" && e.subject[strings.TrimSuffix(word, "s")]
}

func (e *extractor) statesPrice(n *dom.Node) bool {
	return n.Size.Text > 0 && e.hint(n).flags&price != 0
}

func statesFacts(n *dom.Node) bool {
	return n.Tag == atom.Th && n.Parent.Parent.Tag != atom.Thead || n.Tag == atom.Dd
}

func hasHeading(n *dom.Node) bool {
	return n.FindNear(func(d *dom.Node) bool { return d.HeadingLevel() > 0 }) != nil
}

// hasPeer reports whether n stands next to an element of its kind, as one card does among others.
func hasPeer(n *dom.Node) bool {
	for _, other := range []*dom.Node{n.PrevElement(), n.NextElement()} {
		if other != nil && other.Tag == n.Tag && firstClass(other) == firstClass(n) && (n.Class != "" || n.Tag == atom.Li || n.Tag == atom.Article) &&
			other.Size.Text < 3*n.Size.Text && n.Size.Text < 3*other.Size.Text {
			return true
		}
	}
	return false
}

// isPartOfCard reports whether n belongs to one of several cards.
func isPartOfCard(n *dom.Node) bool {
	const reach = 3
	card := n.Parent
	for i := 0; i < reach && card != nil && card.Parent != nil; i, card = i+1, card.Parent {
		if card.Size.Text >= n.Size.Text && card.Size.Text < 2*article && hasPeer(card) {
			return true
		}
	}
	return false
}

// A cut is a part of the content that its place or its shape speaks against.
type cut struct {
	node   *dom.Node
	reason string
}

// dropWithinBudget makes the cuts, smallest first, while the budget lasts. Place
// and shape are weak signs, so together they may never take much of a page.
func (e *extractor) dropWithinBudget(cuts []cut) {
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(a.node.Size.Text, b.node.Size.Text) })
	for _, c := range cuts {
		if c.node.Size.Text > e.budget {
			e.keep(c.node, "too large to drop as "+strconv.Quote(c.reason))
			continue
		}
		e.budget -= c.node.Size.Text
		e.drop(c.node, c.reason)
	}
}
