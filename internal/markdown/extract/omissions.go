package extract

import (
	"slices"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// noteOmission remembers that what visitors wrote is about to be dropped with n.
func (e *extractor) noteOmission(n *dom.Node) {
	if n.Size.Text-n.Size.Link < sentence {
		return
	}
	switch flags := e.hint(n).flags; {
	case flags&(reviews|comments) == 0:
		for child := range n.Elements() {
			e.noteOmission(child)
		}
	case writtenText(n) < sentence:
	case flags&reviews != 0:
		e.omit("Customer reviews")
	default:
		e.omit("Comments")
	}
}

// writtenText measures the text below n that is not a link, a heading or part of a form.
func writtenText(n *dom.Node) int32 {
	if n.Tag == atom.Form && n.Size.Prose < article || isHeading(n) || n.ID == "respond" {
		return 0
	}
	text := n.Size.Text - n.Size.Link
	for child := range n.Elements() {
		if own := child.Size.Text - child.Size.Link; own > 0 {
			text += writtenText(child) - own
		}
	}
	return text
}

func (e *extractor) omit(what string) {
	if !slices.Contains(e.omitted, what) {
		e.omitted = append(e.omitted, what)
	}
}

// stateOmissions ends the content by saying what more there is, so that an agent does not take it for the whole.
func (e *extractor) stateOmissions(root *dom.Node) {
	if e.Scripted && e.hiddenText >= article && e.hiddenText > weight(root.Size) {
		e.omit("Passages that are hidden at first")
	}
	for _, what := range e.omitted {
		root.Append(dom.NewElement(atom.P, what+" are in this page's HTML only."))
	}
}
