package render

import (
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

func (w *writer) list(n *dom.Node) {
	if w.notes.lists[n] {
		w.block(n)
		return
	}
	tag, count := "ul", numberingOf(n)
	if count.isMarkdowns {
		tag = "ol"
	}
	first := count.next
	list := w.within(tag, func() {
		if tag == "ol" && w.parent.Data == tag {
			defer func(indent int) { w.indent = indent }(w.indent)
			w.indent += len(strconv.Itoa(first))
		}
		for child := n.First; child != nil && !w.isFull(); child = child.Next {
			switch {
			case child.HasWords():
				w.item(func() { w.text(child.Data) })
			case child.Tag != atom.Li && (n.Tag == atom.Ol || child.Tag == atom.Ul || child.Tag == atom.Ol) && child.IsElement() && count.begun &&
				w.flat == "" && w.parent.LastChild != nil && w.parent.LastChild.Data == "li":
				// What is written between items belongs to the one before it.
				outer := w.parent
				w.parent = outer.LastChild
				w.element(child)
				w.flush()
				w.parent = outer
			case child.IsElement():
				w.item(func() {
					switch label := count.label(child); {
					case label != "" && tag == "ul":
						w.line.prefix = "(" + label + ") "
					case w.flat == cellBreak && label != "":
						w.line.prefix = label + ". "
					case w.flat == cellBreak:
						w.line.prefix = "- "
					}
					w.element(child)
					w.line.prefix = ""
				})
			}
		}
	})
	if list != nil && tag == "ol" && first != 1 {
		list.Attr = []html.Attribute{{Key: "start", Val: strconv.Itoa(first)}}
	}
}

// definitions writes a definition list as a list whose items start with their terms.
func (w *writer) definitions(n *dom.Node) {
	var parts []*dom.Node
	for child := n.First; child != nil; child = child.Next {
		if child.Tag == atom.Div && child.FindTag(atom.Dt) != nil {
			for part := child.First; part != nil; part = part.Next {
				parts = append(parts, part)
			}
		} else {
			parts = append(parts, child)
		}
	}
	isHeading := func(n *dom.Node) bool { return n.HeadingLevel() > 0 }
	for len(parts) > 0 {
		if isHeading(parts[0]) {
			w.element(parts[0])
			parts = parts[1:]
			continue
		}
		w.within("ul", func() {
			for len(parts) > 0 && !isHeading(parts[0]) {
				end, defined := 0, false
				for ; end < len(parts) && !isHeading(parts[end]) && (parts[end].Tag != atom.Dt || !defined); end++ {
					defined = defined || parts[end].Tag == atom.Dd
				}
				w.item(func() { w.definition(parts[:end]) })
				parts = parts[end:]
			}
		})
	}
}

func (w *writer) definition(parts []*dom.Node) {
	var term *dom.Node
	for _, part := range parts {
		switch {
		case part.Tag == atom.Dt:
			if term != nil {
				w.lineBreak()
			}
			if term = part; isSignature(part) {
				w.code(part.Text())
			} else {
				w.styled(part, strong)
			}
		case part.IsText():
			w.text(part.Data)
		case part.IsElement():
			if phrase := onlyPhrase(part); term != nil && !isSignature(term) && phrase != nil && w.line.hasText() {
				w.line.endTerm()
				w.children(phrase)
				w.flush()
			} else if part.Tag == atom.Dd {
				w.block(part)
			} else {
				w.element(part)
			}
			term = nil
		}
	}
}

// isSignature reports whether a term is a declaration in Sphinx's markup.
func isSignature(term *dom.Node) bool { return term.HasClass("sig", "sig-object") }

// onlyPhrase returns the element that holds all of a definition, if that is one paragraph.
func onlyPhrase(definition *dom.Node) *dom.Node {
	if definition.Tag != atom.Dd || definition.FirstText() == nil {
		return nil
	}
	block := definition.Find((*dom.Node).IsBlock)
	if block == nil {
		return definition
	}
	for other := definition.First; other != nil; other = other.Next {
		if other != block && (other.IsElement() || other.HasWords()) {
			return nil
		}
	}
	if block.Tag != atom.P {
		return nil
	}
	return block
}
