package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// guess finds the content of a page for which the operator named none.
func (e *extractor) guess() *dom.Node {
	e.findHeading()
	root := e.landmark()
	e.classifyShop(root)
	e.classify(root)
	// A pager, which is about to go, is surer than a class.
	if next := root.Find(func(n *dom.Node) bool { return n.Tag == atom.A && e.IsNextPage(n) }); next != nil {
		e.onward.Next = next.Attr("href")
	}
	if e.Discussion {
		e.labelPosts(root, nil)
		measure(root)
	}
	apply := func(rule func(*dom.Node)) {
		before := e.drops
		if rule(root); e.drops > before {
			measure(root)
		}
	}
	apply(e.dropChrome)
	apply(e.dropSections)
	apply(e.dropOtherProducts)
	e.budget = root.Size.Text / 2
	apply(e.dropSurroundings)
	apply(e.dropLinkLists)
	before := e.drops
	e.dropRepeats(root)
	e.dropRepeatedButtons(root)
	if e.Discussion {
		e.dropQuotedPosts(root)
	}
	e.restoreHeading(root)
	if e.drops > before || e.heading != nil && e.heading.Parent == root {
		measure(root)
	}
	return root
}

// findHeading finds the h1 that shares most with the page's title.
func (e *extractor) findHeading() {
	most := -1
	for n := range e.body.Descendants() {
		if n.Tag != atom.H1 || n.Size.Text == 0 || n.Size.Text > 2*paragraph {
			continue
		}
		if e.namesSite(n) {
			continue
		}
		if shared := e.sharedWithTitle(n); shared > most {
			e.heading, most = n, shared
		}
	}
	e.setHeading(e.heading)
}

func (e *extractor) setHeading(heading *dom.Node) {
	e.heading, e.holdsHeading = heading, map[*dom.Node]bool{}
	for n := e.heading; n != nil; n = n.Parent {
		e.holdsHeading[n] = true
	}
	if e.heading != nil {
		e.subject = map[string]bool{}
		for word := range strings.FieldsSeq(strings.ToLower(e.heading.Text())) {
			e.subject[strings.TrimSuffix(word, "s")] = true
		}
	}
}

// namesSite reports whether a heading links home, and so is the site's name.
func (e *extractor) namesSite(heading *dom.Node) bool {
	a := heading.FindTag(atom.A)
	return !e.Home && (a != nil && a.Attr("href") == "/" || heading.Parent.Attr("href") == "/")
}

func (e *extractor) sharedWithTitle(heading *dom.Node) (shared int) {
	title := strings.ToLower(e.Title)
	for word := range strings.FieldsSeq(strings.ToLower(heading.Text())) {
		if strings.Contains(title, word) {
			shared += len(word)
		}
	}
	return shared
}

// restoreHeading brings back the page's heading, and the lead under it,
// if they stood outside the content and that has no better heading.
func (e *extractor) restoreHeading(root *dom.Node) {
	if e.heading == nil || root.Contains(e.heading) {
		return
	}
	first := root.Find(isHeading)
	if first != nil && (first.Tag == atom.H1 || e.sharedWithTitle(first) >= max(1, e.sharedWithTitle(e.heading))) {
		if e.heading = nil; first.Tag == atom.H1 && first.Size.Text > 0 {
			e.setHeading(first)
		}
		return
	}
	e.keep(e.heading, "the page's heading")
	lead := e.heading.NextElement()
	if lead != nil && (lead.Tag == atom.P || lead.Tag == atom.Div && lead.Size.Prose > 0 && lead.Size.Text < 2*article && !lead.Contains(root)) && lead.Size.Link < lead.Size.Text/2 {
		for _, s := range e.suspects(nil, lead, place{}) {
			e.drop(s.node, s.reason)
		}
		root.Insert(lead, root.First)
	}
	root.Insert(e.heading, root.First)
}

// landmark returns the element that the page marks as its main content, if that holds enough of it.
func (e *extractor) landmark() *dom.Node {
	var main *dom.Node
	for n := range e.body.Descendants() {
		if (n.Tag == atom.Main || n.Role == "main") && (main == nil || weight(n.Size) > weight(main.Size)) {
			main = n
		}
	}
	enough := most
	if e.holdsHeading[main] {
		enough = half
	}
	if main != nil && share(weight(main.Size), e.unframedWeight(e.body, main)) >= enough {
		e.keep(main, "marked as main")
		return main
	}
	e.keep(e.body, "no main element holds the text")
	return e.body
}

// unframedWeight returns the weight of n without the plain chrome outside main.
func (e *extractor) unframedWeight(n, main *dom.Node) int32 {
	total := weight(n.Size)
	for child := range n.Elements() {
		if child == main || child.Size.Text == 0 {
			continue
		}
		if total -= weight(child.Size); !e.isFrame(child) && e.hint(child).flags&(furniture|controls|comments) == 0 || e.holdsHeading[child] {
			total += e.unframedWeight(child, main)
		}
	}
	return total
}

// classify recognises a discussion that the page did not declare: a short text, and replies that outweigh it.
func (e *extractor) classify(root *dom.Node) {
	var all, replies, posts int32
	answered, blog := false, false
	var visit func(n *dom.Node)
	visit = func(n *dom.Node) {
		for child := range n.Elements() {
			if e.hint(child).flags&comments != 0 && !e.holdsHeading[child] && !e.isSectionOfText(child) {
				all += child.Size.Prose
				replies += proseOutsideForms(child)
				// WordPress names its list so.
				blog = blog || e.hint(child).word == "commentlist" || child.FindNear(func(n *dom.Node) bool { return e.hint(n).word == "commentlist" }) != nil
				answered = answered || child.Find(isRemark) != nil
			} else if child.Size.Text > label {
				if e.hint(child).flags&post != 0 && e.follows(child) && child.FindNear(func(d *dom.Node) bool { return d.Tag == atom.A && e.namesAuthor(d) }) != nil && !hasLinkedTitle(child) {
					posts++
				}
				visit(child)
			}
		}
	}
	visit(root)
	own := root.Size.Prose - all
	e.Discussion = e.Discussion || !e.Product && posts > 0 || !e.Product && (replies > 0 || answered) && (own < article || own < 4*article && replies > own && !blog)
}

// hasLinkedTitle reports whether n has a heading that leads to a page other than a member's, as a teaser does.
func hasLinkedTitle(n *dom.Node) bool {
	return n.FindNear(func(d *dom.Node) bool {
		return isLink(d) && (d.Above(2, isHeading) != nil || hasHeading(d)) && !leadsToMember(d)
	}) != nil
}

// isRemark reports whether n is a paragraph, however short, that is no part of a form.
func isRemark(n *dom.Node) bool {
	return n.Tag == atom.P && n.Size.Text > label && n.Parent.Tag != atom.Form
}

// proseOutsideForms leaves out the small print of a form, but not a thread that is wrapped in one.
func proseOutsideForms(n *dom.Node) int32 {
	if n.Tag == atom.Form && n.Size.Prose < article {
		return 0
	}
	prose := n.Size.Prose
	for child := range n.Elements() {
		if child.Size.Prose > 0 {
			prose += proseOutsideForms(child) - child.Size.Prose
		}
	}
	return prose
}

// dropSurroundings follows the element that holds most of the text inwards, and drops what only surrounds it.
func (e *extractor) dropSurroundings(root *dom.Node) {
	if e.Home || root.Size.Prose < article {
		return
	}
	path, articleDepth := e.corePath(root)
	listing := articleDepth == 0 && e.isListingPage(root)
	var cuts []cut
	for depth, core := range path {
		inArticle, dominates := depth < articleDepth, share(weight(core.Size), weight(root.Size)) >= dominant
		after, titled := false, false
		for n := range core.Parent.Elements() {
			titled = titled || e.holdsHeading[n]
			switch {
			case n == core:
				after = true
			case e.holdsHeading[n]:
			case after && inArticle && !isFootnotes(n) && !continuesText(n):
				cuts = append(cuts, cut{n, "after the article"})
			case !after && !titled && (e.holdsHeading[core] && (dominates || inArticle) || inArticle && n.Size.Prose == 0):
				cuts = append(cuts, cut{n, "before the page's heading"})
			case dominates && n.Size.Text > 0 && share(n.Size.Text, root.Size.Text) < quarter && isLinksOrLabels(n) && !e.isListing(n) && (!listing || !hasHeading(n)) && (e.Product || !after || !continuesText(n)):
				cuts = append(cuts, cut{n, "beside the content, with little prose"})
			}
		}
	}
	e.dropWithinBudget(cuts)
}

// corePath returns the nested elements that each hold most of root's text, and how many of them lead to an article.
func (e *extractor) corePath(root *dom.Node) (path []*dom.Node, articleDepth int) {
	for n := root; ; n = path[len(path)-1] {
		var core *dom.Node
		for child := range n.Elements() {
			if core == nil || weight(child.Size) > weight(core.Size) {
				core = child
			}
		}
		if core == nil || !isContainer(core) || share(weight(core.Size), weight(root.Size)) < half || isPartOfText(core) {
			return path, articleDepth
		}
		path = append(path, core)
		if !e.Discussion && (core.Tag == atom.Article || e.hint(core).flags&articleBody != 0 || core.Attr("itemprop") == "articleBody") {
			articleDepth = len(path)
		}
	}
}

// isListing reports whether n is a list of links that the page's heading announces.
func (e *extractor) isListing(n *dom.Node) bool {
	const fewest = 4
	before := n.PrevElement()
	return before != nil && e.holdsHeading[before] && before.Size.Text < paragraph && n.Size.Links >= fewest && n.Size.Text > 2*sentence && n.Find(leavesPage) != nil
}

func isLinksOrLabels(n *dom.Node) bool {
	return (n.Size.Prose == 0 || share(n.Size.Link, n.Size.Text) > someLinks) && !hasData(n) && !isFootnotes(n)
}

func isFootnotes(n *dom.Node) bool {
	return n.Role == "doc-endnotes" || strings.Contains(n.Class, "footnote")
}

// hasData reports whether n has content that is not made of sentences.
func hasData(n *dom.Node) bool {
	return n.Find(func(d *dom.Node) bool {
		return d.Tag == atom.Th || d.Tag == atom.Dd || d.Tag == atom.Pre || d.Tag == atom.Math
	}) != nil
}

// isPartOfText reports whether n is one section of a text, or one of several like items.
func isPartOfText(n *dom.Node) bool {
	for other := n.Parent.First; other != nil; other = other.Next {
		if other == n || other.Size.Text == 0 {
			continue
		}
		switch other.Tag {
		case atom.P, atom.Pre, atom.Table, atom.Dl, atom.Blockquote, atom.H2, atom.H3, atom.Details:
			return true
		}
		if other.IsText() && other.Size.Text > sentence || other.Tag == n.Tag && firstClass(other) == firstClass(n) && (n.Class != "" || n.Tag != atom.Div || other.Size.Prose > 0) {
			return true
		}
	}
	return false
}

// firstClass leaves out a number, so that "post-12" and "post-13" are of one kind.
func firstClass(n *dom.Node) string {
	class, _, _ := strings.Cut(n.Class, " ")
	return strings.TrimRight(class, "0123456789")
}

func isContainer(n *dom.Node) bool {
	switch n.Tag {
	case atom.Div, atom.Main, atom.Article, atom.Section, atom.Form, atom.Span, atom.Center, atom.Noscript, 0:
		return true
	}
	return false
}
