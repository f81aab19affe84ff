package extract

import (
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// findNextPage returns the link by which the content goes on, or nil. It is usually in a pager, which is chrome.
func (e *extractor) findNextPage(root *dom.Node) *dom.Node {
	return root.Find(func(n *dom.Node) bool { return n.Tag == atom.A && e.IsNextPage(n) })
}

// noteOmission remembers that what visitors wrote is about to be dropped with n.
func (e *extractor) noteOmission(n *dom.Node) {
	if proseOutsideForms(n) < paragraph {
		return
	}
	if flags := e.hint(n).flags; flags&reviews != 0 {
		e.omitted = "Customer reviews"
	} else if flags&comments != 0 {
		e.omitted = "Comments"
	}
}

// point ends the content by saying what more there is, so that an agent does not take it for the whole.
func (e *extractor) point(root, next *dom.Node) {
	if e.omitted != "" {
		root.Insert(dom.NewElement(atom.P, e.omitted+" are in this page's HTML only."), nil)
	}
	if next != nil && !root.Contains(next) {
		line := dom.NewElement(atom.P, "")
		line.Insert(dom.NewLink("Next page", next.Attr("href")), nil)
		root.Insert(line, nil)
	}
}
