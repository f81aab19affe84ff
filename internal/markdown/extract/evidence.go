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
	case n.Part == dom.Summary, (s.inContent || s.belowHeading) && h.flags&hover == 0 && statesStock(n):
		return true
	case n.Tag == atom.Header && s.declared:
		// A hero, or the title of a card.
		return hasHeading(n) && n.Size.Prose > 0 && fewAreLinks || e.cardOf(n) != nil && (hasHeading(n) || !e.Discussion)
	case n.Tag == atom.Form:
		return e.formHoldsContent(s)
	case !s.declared && e.isSectionOfText(n), e.belongsToCard(s):
		return true
	case !s.declared && (h.word == "comment" || h.word == "comments" && n.Above(2, isDefinition) != nil) && isRemarkOfAuthor(n):
		return true
	case !s.inContent && !s.belowHeading || s.declared && n.Tag != atom.Aside && n.Tag != atom.Footer:
		return false
	case e.isBuyBox(n):
		return true
	case !s.declared && vocabulary[h.word]&leadsOff != 0 && n.Size.Links == 0 && (h.word != "footer" && n.Size.Text > label/2 || h.word == "footer" && s.inContent) && n.Size.Text < article:
		return true
	case n.Tag == atom.Footer || h.word == "footer" || h.word == "tags":
		// These give a card's price, date or kind.
		return !e.Discussion && n.Size.Text < paragraph && isPartOfCard(n)
	case !s.declared && e.isSubject(h.word) && (fewAreLinks || hasHeading(n)):
		return true
	case h.flags&(furniture|comments|reviews|trimming|profile) != 0:
		return false
	case n.Tag == atom.Aside || h.word == "sidebar":
		return fewAreLinks && !e.Discussion && (n.Find(statesFacts) != nil || n.Size.Prose > 0 && hasPeer(n))
	case fewAreLinks && n.Find(func(d *dom.Node) bool { return d.Role == "tabpanel" && d.Size.Text > 0 }) != nil,
		vocabulary[h.word]&navigation != 0 && n.Size.Prose >= paragraph && share(n.Size.Prose, n.Size.Text) >= half,
		s.belowHeading && vocabulary[h.word]&navigation != 0 && e.describesItsCards(n):
		return true
	case h.word == "pager" && n.Size.Text-n.Size.Link > sentence && n.FindTag(atom.Li) != nil && n.Find(isField) == nil || h.word == "pager" && n.Tag == atom.Section && hasHeading(n):
		// Some sites call the whole of a list that has pages so.
		return true
	case h.word == "toc":
		// A chapter's first page lists its other pages.
		before := n.PrevElement()
		return before != nil && (before.Tag == atom.P || e.holdsHeading[before] && before.Size.Text < paragraph) && n.Find(staysOnPage) == nil
	case h.flags&ambiguous != 0:
		// A control has things to click or fill in. A dish on a menu, or the popular one of three plans, is none.
		isText := fewAreLinks && n.FindTag(atom.Input) == nil && (n.Size.Links == 0 || hasHeading(n))
		return isText && (n.Size.Text > label || h.word == "menu") || hasHeading(n) && hasPeer(n) || e.isGrid(n) ||
			e.Home && vocabulary[h.word]&navigation == 0 && hasHeading(n)
	}
	return false
}

// belongsToCard reports whether a suspect is a fact on a card, such as its price, date or kind, and no control or box that opens over it.
func (e *extractor) belongsToCard(s suspect) bool {
	n, h := s.node, e.hint(s.node)
	if e.Discussion || n.Size.Text >= article || s.reason == "control" || s.declared && n.Tag != atom.Footer && n.Tag != atom.Aside ||
		h.flags&(hover|forPhones) != 0 || h.word == "modal" || h.word == "quickview" || (h.flags&navigation != 0 || h.word == "share" || h.word == "sharing") && n.Size.Links > 1 {
		return false
	}
	card := e.cardOf(n)
	return card != nil && (n.Size.Text < paragraph || share(n.Size.Text, card.Size.Text) >= half)
}

// isBuyBox reports whether n has a product's choices or its prices, and is no filter, cart or shelf of other products.
func (e *extractor) isBuyBox(n *dom.Node) bool {
	h := e.hint(n)
	if h.flags&(furniture|comments|reviews) != 0 || n.Size.Text > article || n.Size.Links > 1 || e.Discussion || e.lists || isFilter(h.word) {
		return false
	}
	return n.Find(isChoices) != nil || n.Find(hasPrice) != nil && (n.Find(isRadio) != nil || n.Tag == atom.Aside || h.word == "sidebar")
}

func isFilter(word string) bool {
	return strings.HasPrefix(word, "filter") || strings.HasPrefix(word, "facet") || strings.HasPrefix(word, "sort")
}

// isSectionOfText reports whether n is a heading and the words under it, among the other sections or paragraphs of a text.
// What visitors wrote has dates, names or a form, and what promotes has links, pictures or a field.
func (e *extractor) isSectionOfText(n *dom.Node) bool {
	heading := openingHeading(n)
	if heading == nil || n.Size.Text-heading.Size.Text < label || share(n.Size.Link-heading.Size.Link, n.Size.Text) >= quarter {
		return false
	}
	visitors := e.hint(n).flags&(comments|reviews) != 0
	among := isNear(n, func(other *dom.Node) bool {
		its := openingHeading(other)
		return e.hint(other).flags&chrome == 0 && (its != nil && its.Tag == heading.Tag && other.Tag == n.Tag || other.Tag == heading.Tag ||
			other.Tag == atom.P && other.Size.Prose > 0 && !visitors && (n.Size.Links == heading.Size.Links || n.Size.Prose > 0))
	})
	return among && (!e.Product || !visitors) && n.Find(func(d *dom.Node) bool {
		return isField(d) || d.Tag == atom.Form || d.Tag == atom.Img && e.hint(n).flags&furniture != 0 ||
			visitors && d.IsBlock() && (d.Tag == atom.Article || e.hint(d).flags&(comments|reviews|author|date) != 0 && d != heading) || visitors && d.Tag == atom.Time
	}) == nil
}

// isNear reports whether one of the few elements before or after n matches.
func isNear(n *dom.Node, match func(*dom.Node) bool) bool {
	const reach = 3
	for _, step := range []func(*dom.Node) *dom.Node{(*dom.Node).PrevElement, (*dom.Node).NextElement} {
		for other, i := step(n), 0; other != nil && i < reach; other, i = step(other), i+1 {
			if match(other) {
				return true
			}
		}
	}
	return false
}

// openingHeading returns the heading that n starts with, or nil.
func openingHeading(n *dom.Node) *dom.Node {
	const reach = 4
	if first := n.FirstText(); first != nil {
		if heading := first.Above(reach, isHeading); heading != n && n.Contains(heading) {
			return heading
		}
	}
	return nil
}

// isRemarkOfAuthor reports whether what is called a comment is no visitor's, but one in code or on a name.
func isRemarkOfAuthor(n *dom.Node) bool {
	if !n.IsBlock() {
		return n.Size.Links == 0 && n.HasClass("comment")
	}
	return !n.HasClass("comment") && n.Size.Text > label/2 && n.Size.Text < article && share(n.Size.Link, n.Size.Text) < half && n.Size.Links < 2 && !hasPeer(n) && !hasMedia(n)
}

// isSubject reports whether the page's heading has a word that names chrome, as a cookie policy's does.
func (e *extractor) isSubject(word string) bool {
	return word != "" && e.subject[strings.TrimSuffix(word, "s")]
}

func statesFacts(n *dom.Node) bool {
	return n.Tag == atom.Th && n.Parent.Parent.Tag != atom.Thead || n.Tag == atom.Dd
}

func hasHeading(n *dom.Node) bool {
	return n.FindNear(isHeading) != nil
}

func isHeading(n *dom.Node) bool { return n.HeadingLevel() > 0 }

// hasPeer reports whether n stands next to an element of its kind, as one card does among others.
func hasPeer(n *dom.Node) bool {
	for _, other := range []*dom.Node{n.PrevElement(), n.NextElement()} {
		if other != nil && other.Tag == n.Tag && firstClass(other) == firstClass(n) && (n.Class != "" || n.Tag == atom.Li || n.Tag == atom.Article || n.First != nil && other.First != nil && isHeading(n.First) && other.First.Tag == n.First.Tag) &&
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

// fewestInIndex is more cards than sites put under an article to keep readers going.
const fewestInIndex = 8

// isIndex reports whether n has that many titled cards.
func isIndex(n *dom.Node) bool {
	if n.Size.Links < fewestInIndex {
		return false
	}
	cards := 0
	for card := range n.Elements() {
		if card.Size.Links > 0 && hasPeer(card) && hasHeading(card) {
			cards++
		}
	}
	return cards >= fewestInIndex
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
		if e.isGrid(c.node) || isIndex(c.node) || c.node.FindNear(isIndex) != nil {
			e.keep(c.node, "a listing, though "+strconv.Quote(c.reason))
			continue
		}
		if c.node.Size.Text > e.budget {
			e.keep(c.node, "too large to drop as "+strconv.Quote(c.reason))
			continue
		}
		e.budget -= c.node.Size.Text
		e.dropPart(c.node, c.reason)
	}
}
