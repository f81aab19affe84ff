package render

import (
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

var headingTags = [...]string{"h1", "h2", "h3", "h4", "h5", "h6"}

func headingLevel(n *dom.Node) int {
	if n.Role != "heading" {
		return n.HeadingLevel()
	}
	if level, err := strconv.Atoi(n.Attr("aria-level")); err == nil {
		return max(1, min(level, 6))
	}
	return max(2, n.HeadingLevel())
}

func (w *writer) heading(n *dom.Node, level int) {
	if w.link.title == n {
		w.link.target, w.link.once = w.link.pending, true
	}
	if w.flat != "" {
		w.label(n)
		return
	}
	outer := w.style
	w.style = inHeading
	markdown, plain := w.oneLine(" ", func() { w.children(n) })
	w.style = outer
	w.flush()
	if plain = dom.OneLine(plain); plain == "" {
		w.paragraph(markdown)
		return
	}
	// A last word of number signs would be read as the heading's closing sequence.
	if open := strings.TrimRight(markdown, "#"); open != markdown && (open == "" || strings.HasSuffix(open, " ")) {
		markdown = open + `\` + markdown[len(open):]
	}
	w.leaf(w.add(headingTags[level-1]), []byte(markdown))
	w.headings = append(w.headings, Heading{Level: level, Text: plain, Anchor: anchor(n)})
}

// anchor returns the fragment that scrolls to a heading.
func anchor(heading *dom.Node) string {
	name := func(n *dom.Node) string {
		if n.ID == "" && n.Tag == atom.A {
			return n.Attr("name")
		}
		return n.ID
	}
	if heading.ID != "" {
		return heading.ID
	}
	if inner := heading.Find(func(n *dom.Node) bool { return name(n) != "" && (n.Tag == atom.A || n.Tag == atom.Span) }); inner != nil {
		return name(inner)
	}
	// Otherwise it is that of the section the heading opens, or of an empty element just before it.
	const reach = 5
	marker := ""
	for n, level := heading, 0; level < reach; n, level = n.Parent, level+1 {
		for before := n.Prev; before != nil; before = before.Prev {
			if before.HasWords() {
				return marker
			}
			if before.First != nil {
				// An unclosed paragraph takes in the marker that follows it.
				last := before.Last
				if last.IsText() && !last.HasWords() && last.Prev != nil {
					last = last.Prev
				}
				if marker == "" && last.Tag == atom.A && last.First == nil {
					return name(last)
				}
				return marker
			}
			if marker == "" {
				marker = name(before)
			}
		}
		section := n.Parent
		if section.Parent == nil || section.Tag == atom.Body || section.Tag == atom.Main {
			break
		}
		if section.ID != "" && (level == 0 || marker == "") {
			return section.ID
		}
	}
	return marker
}
