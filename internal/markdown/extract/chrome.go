package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

const aboutAuthor = "a member's profile, of which the name is kept"

// maxRounds is how many spared suspects, one inside the other, are searched for more. Each round may read the whole page.
const maxRounds = 8

// A suspect is an element that looks like chrome.
type suspect struct {
	node   *dom.Node
	reason string
	// declared is set when HTML's own vocabulary says so, and not a guess from a name.
	declared bool
	place
}

// A place is where an element stands. A site's menus come before its content.
type place struct {
	// inContent is set inside main, article or section.
	inContent bool
	// belowHeading is set for what follows the page's heading.
	belowHeading bool
}

// dropChrome drops what looks like chrome below root. Any rule can be wrong
// about a site, so one that would take much of the page is not applied.
func (e *extractor) dropChrome(root *dom.Node) {
	total := root.Size
	suspects := e.suspects(nil, root, place{inContent: root != e.body})
	undeclared := total
	for _, s := range suspects {
		if size := s.node.Size; s.declared && share(size.Text, total.Text) < dominant {
			undeclared = difference(undeclared, size)
		}
	}
	for round := 0; round < maxRounds && len(suspects) > 0; round++ {
		taken := map[string]dom.Size{}
		rest := total.Text
		for _, s := range suspects {
			taken[s.reason] = sum(taken[s.reason], s.node.Size)
			rest -= s.node.Size.Text
		}
		if e.Home && root == e.body && e.heading != nil {
			rest -= e.heading.Size.Text
		}
		var inner []suspect
		for _, s := range suspects {
			if e.isAllThereIs(s, rest, total) || e.holdsContent(s) || e.isSpared(s, taken[s.reason], total, undeclared) {
				inner = e.suspects(inner, s.node, s.place)
				continue
			}
			e.dropPart(s.node, s.reason)
		}
		suspects = inner
	}
}

// isAllThereIs reports whether the page would be next to empty without a suspect, given the rest that is not suspect.
func (e *extractor) isAllThereIs(s suspect, rest int32, total dom.Size) bool {
	n := s.node
	if n.Tag == atom.Footer || n.Size.Text == 0 {
		return false
	}
	if s.inContent && (n.Tag == atom.Form || n.Tag == atom.Aside && share(n.Size.Link, n.Size.Text) < half) {
		return rest < paragraph && n.Size.Text > label
	}
	if rest == 0 || e.hint(n).word == "toc" && rest < paragraph && n.Size.Text > rest {
		return true
	}
	if !s.declared && n.Size.Text > rest && e.isListingIn(s, rest) {
		return true
	}
	if n.Size.Text < max(paragraph, 2*rest) || n.Role == "dialog" || n.Role == "contentinfo" || e.hint(n).flags&(furniture|comments|reviews) != 0 && !e.holdsHeading[n] {
		return false
	}
	return s.belowHeading || e.holdsHeading[n] || rest < 2*paragraph && share(n.Size.Text, total.Text) >= half && (s.inContent || hasHeading(n))
}

// suspects appends the outermost suspects below n.
func (e *extractor) suspects(list []suspect, n *dom.Node, at place) []suspect {
	passed := false
	for child := range n.Elements() {
		at.belowHeading = at.belowHeading || passed
		passed = !at.belowHeading && child.Size.Text > 0 && e.holdsHeading[child]
		inContent := at.inContent
		switch child.Tag {
		case atom.Pre, atom.Code, atom.Math:
			// Highlighters have a class "comment".
			continue
		}
		if n.HeadingLevel() > 0 && 2*child.Size.Text > n.Size.Text && e.hint(child).word != "editsection" || child.Part == dom.Summary || isDataCell(child) {
			continue
		}
		control := isControl(child) || e.labelsField(child)
		if (control || e.hint(child).flags&(chrome|forPhones) != 0 || child.Role != "") && child.Tag != atom.Label && e.isWordInSentence(child) {
			continue
		}
		if control {
			list = append(list, suspect{child, "control", true, at})
		} else if reason := e.declaredChrome(child, inContent); reason != "" {
			list = append(list, suspect{child, reason, true, at})
		} else if reason := e.namedChrome(child, inContent); reason != "" {
			list = append(list, suspect{child, reason, false, at})
		} else {
			list = e.suspects(list, child, place{inContent || child.Tag == atom.Article || child.Tag == atom.Section || child.Tag == atom.Main, at.belowHeading})
		}
	}
	return list
}

// isWordInSentence reports whether n is part of a sentence, and so stays whatever it is called. A heading's link to edit it is not.
func (e *extractor) isWordInSentence(n *dom.Node) bool {
	return n.IsInSentence() && n.FindNear((*dom.Node).IsBlock) == nil && e.hint(n).word != "editsection"
}

// isDataCell reports whether n is a short cell of a table that has headers, and so lays no page out.
func isDataCell(n *dom.Node) bool {
	if n.Tag != atom.Td && n.Tag != atom.Th || n.Size.Text > article {
		return false
	}
	table := n.Above(3, func(up *dom.Node) bool { return up.Tag == atom.Table })
	return n.Size.Links < 2 && n.Size.Text < paragraph || table != nil && table.FindNear(func(d *dom.Node) bool { return d.Tag == atom.Th }) != nil
}

// isSpared reports whether a suspect holds too much to be chrome. All
// that are suspect for its reason hold taken; the page holds total, or undeclared without its declared chrome.
func (e *extractor) isSpared(s suspect, taken, total, undeclared dom.Size) bool {
	size, h := s.node.Size, e.hint(s.node)
	if e.holdsHeading[s.node] && (size.Link-e.heading.Size.Link < size.Text/2 || size.Prose > 0 && !s.declared) {
		return true
	}
	if s.inContent && h.flags&comments == 0 && s.node.Role != "dialog" && s.node.FindTag(atom.Pre) != nil {
		return true
	}
	if h.flags&consent != 0 && !s.inContent && e.heading != nil && !e.holdsHeading[s.node] {
		return false
	}
	if !s.declared {
		total = undeclared
	}
	part := share(weight(size), weight(total))
	mayBeFrame := !s.inContent && !s.belowHeading && (h.flags&ambiguous == 0 || h.word == "menu")
	switch {
	case s.declared && s.node.Tag != atom.Form:
		return part >= half && size.Prose >= article
	case h.flags&(comments|reviews) != 0 && !s.declared:
		return part >= nearlyAll
	case part >= half && weight(size) >= paragraph:
		return true
	case h.flags&furniture != 0, e.Discussion && h.word == "sidebar", mayBeFrame:
		return false
	case share(size.Text, total.Text) >= quarter && countImages(s.node) >= 4 && !e.Product && size.Links >= 4:
		return true
	}
	return taken.Text > size.Text && share(taken.Text, total.Text) >= quarter && taken.Text > sentence
}

func countImages(n *dom.Node) (count int) {
	for d := range n.Descendants() {
		if d.Tag == atom.Img {
			count++
		}
	}
	return count
}

// declaredChrome returns how an element's tag or role marks it as chrome, or "".
func (e *extractor) declaredChrome(n *dom.Node, inContent bool) string {
	switch n.Role {
	case "navigation", "contentinfo", "complementary", "search", "dialog", "alertdialog", "menu", "menubar", "toolbar", "tooltip", "listbox", "banner":
		return "role " + n.Role
	case "note", "doc-footnote", "doc-endnotes":
		return ""
	}
	switch n.Tag {
	case atom.Nav, atom.Dialog:
		return n.Name + " element"
	case atom.Footer:
		if n.Parent.Tag != atom.Blockquote && n.Parent.Tag != atom.Figure {
			return "footer element"
		}
	case atom.Header:
		if !inContent && n.Size.Links > 0 {
			return "header element"
		}
	case atom.Aside:
		if !isCallout(n) {
			return "aside element"
		}
	case atom.Form:
		if n.Size.Prose < article && n.FindTag(atom.Table) == nil || n.Size.Text < paragraph && n.FindNear(isPassword) != nil {
			return "form"
		}
	}
	return ""
}

// namedChrome returns how an element's class or id marks it as chrome, or "".
func (e *extractor) namedChrome(n *dom.Node, inContent bool) string {
	h := e.hint(n)
	if h.flags&(chrome|forPhones) == 0 || n.HeadingLevel() > 0 {
		return ""
	}
	switch n.Tag {
	case atom.Table, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Th, atom.Td, atom.Dt, atom.Dd:
		if h.flags&furniture == 0 || n.Tag != atom.Table && (n.Tag != atom.Td || n.Size.Links < 3) {
			return ""
		}
	}
	switch {
	case h.fromID && isNamedAfterHeading(n), h.flags&quoted != 0 && h.flags&chrome == comments:
		return ""
	case h.fromID && n.Tag == atom.A && !n.Has("href"):
		// The target of a link, named after a heading.
		return ""
	case h.flags&furniture != 0:
	case h.flags&comments != 0 && !e.Discussion, h.flags&reviews != 0 && (e.Product || e.sells && strings.Contains(n.ID+n.Class, "customer")), h.flags&trimming != 0 && e.Discussion && (n.Size.Prose == 0 || h.word == "signature"):
	case h.flags&profile != 0 && e.Discussion && n.Size.Prose < 2*sentence:
		return aboutAuthor
	case h.flags&controls != 0:
		if inContent && n.Size.Links == 0 && n.Size.Text > label/2 && n.FindNear(func(d *dom.Node) bool { return d.Tag == atom.P }) != nil && n.FindTag(atom.Input) == nil {
			// Paragraphs with nothing to click or fill in are no control.
			return ""
		}
		if h.word == "header" && (inContent || n.Size.Links < 3) || n.Size.Prose >= paragraph && share(n.Size.Link, n.Size.Text) < fewLinks {
			return ""
		}
	case h.flags&forPhones != 0 && n.Size.Prose == 0:
		return "shown on narrow screens only"
	default:
		return ""
	}
	return `named "` + h.word + `"`
}

// isFrame reports whether HTML itself says that n is around the content.
func (e *extractor) isFrame(n *dom.Node) bool {
	return n.Tag != atom.Form && e.declaredChrome(n, false) != "" && (n.Tag != atom.Header || n.FindTag(atom.H1) == nil)
}

// isCallout reports whether an aside belongs to the text around it.
func isCallout(n *dom.Node) bool {
	for _, word := range []string{"note", "quote", "starlight-aside", "admonition", "callout", "warning", "tip", "topic", "onebox"} {
		if strings.Contains(n.Class, word) {
			return true
		}
	}
	if n.Size.Link >= n.Size.Text/4 || n.Parent.Tag == atom.Body {
		return false
	}
	before, after := n.PrevElement(), n.NextElement()
	if before != nil && before.Tag == atom.P && n.Class == "" {
		return true
	}
	// Whatever it is called, it stands among the text's own blocks and has nothing to click.
	return n.Size.Links == 0 && n.FindTag(atom.Input) == nil && (isTextBlock(before) || isTextBlock(after))
}

func isTextBlock(n *dom.Node) bool {
	return n != nil && (n.Tag == atom.P || n.Tag == atom.Pre || n.Tag == atom.Ul || n.Tag == atom.Ol || n.HeadingLevel() > 1)
}

// isNamedAfterHeading reports whether n's id was made from the heading that opens it, as in "cookie-objects".
func isNamedAfterHeading(n *dom.Node) bool {
	for child := range n.Elements() {
		if child.HeadingLevel() > 0 {
			return n.Tag == atom.Section && n.Class == "" && (n.ID != "comments" || n.Parent.Tag == atom.Section) || n.HasClass("section")
		}
		if child.Size.Text > 0 {
			break
		}
	}
	return false
}
