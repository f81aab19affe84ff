package dom

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// Elements yields the child elements of n. The one yielded may be removed.
func (n *Node) Elements() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for child := n.First; child != nil; {
			next := child.Next
			if child.IsElement() && !yield(child) {
				return
			}
			child = next
		}
	}
}

// Descendants yields what is below n, in document order.
func (n *Node) Descendants() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for d := n.First; d != nil && yield(d); {
			if d.First != nil {
				d = d.First
				continue
			}
			for d.Next == nil && d.Parent != n {
				d = d.Parent
			}
			d = d.Next
		}
	}
}

// Find returns the first descendant that matches, or nil.
func (n *Node) Find(match func(*Node) bool) *Node {
	for d := range n.Descendants() {
		if match(d) {
			return d
		}
	}
	return nil
}

// near is how many descendants FindNear looks at.
const near = 128

// FindNear is Find among the first few descendants, for questions that each of an element's many children may ask.
func (n *Node) FindNear(match func(*Node) bool) *Node {
	left := near
	for d := range n.Descendants() {
		if match(d) {
			return d
		}
		if left--; left == 0 {
			break
		}
	}
	return nil
}

// FindTag returns the first descendant with the tag, or nil.
func (n *Node) FindTag(tag atom.Atom) *Node {
	return n.Find(func(d *Node) bool { return d.Tag == tag })
}

// Contains reports whether other is n or below it.
func (n *Node) Contains(other *Node) bool {
	for other != nil && other != n {
		other = other.Parent
	}
	return other != nil
}

// NextElement returns the following sibling element, or nil.
func (n *Node) NextElement() *Node {
	for n = n.Next; n != nil && !n.IsElement(); {
		n = n.Next
	}
	return n
}

// PrevElement returns the preceding sibling element, or nil. It gives up after some runs
// of text: where elements are removed in order, those pile up before each next one.
func (n *Node) PrevElement() *Node {
	const farthest = 32
	for range farthest {
		if n = n.Prev; n == nil || n.IsElement() {
			return n
		}
	}
	return nil
}

// FirstText returns the first run of text near the start of n that is not blank, or nil.
func (n *Node) FirstText() *Node {
	return n.FindNear((*Node).HasWords)
}

// Text returns the text below n on one line.
func (n *Node) Text() string {
	if n.First != nil && n.First == n.Last && n.First.IsText() {
		return OneLine(n.First.Data)
	}
	var text strings.Builder
	for d := range n.Descendants() {
		if d.IsBlock() || d.Tag == atom.Br || d.Prev != nil && d.Prev.IsBlock() {
			text.WriteByte(' ')
		}
		if d.IsText() {
			text.WriteString(d.Data)
		}
	}
	return OneLine(text.String())
}

// Above returns the nearest of n's first few ancestors that matches, or nil.
func (n *Node) Above(levels int, match func(*Node) bool) *Node {
	for up := n.Parent; up != nil && levels > 0; up, levels = up.Parent, levels-1 {
		if match(up) {
			return up
		}
	}
	return nil
}

// HasWords reports whether n is a run of text that is not blank.
func (n *Node) HasWords() bool {
	return n.IsText() && n.Data != "" && (n.Data[0] > ' ' && n.Data[0] < utf8.RuneSelf || strings.TrimSpace(n.Data) != "")
}

// IsInSentence reports whether n is an inline element in a line that has bare words besides.
func (n *Node) IsInSentence() bool {
	const levels, siblings = 4, 4
	for level := 0; level < levels && n.Parent != nil && !n.IsBlock(); level, n = level+1, n.Parent {
		for _, step := range [...]func(*Node) *Node{func(d *Node) *Node { return d.Prev }, func(d *Node) *Node { return d.Next }} {
			for other, i := step(n), 0; other != nil && i < siblings && !other.IsBlock() && other.Tag != atom.Br; other, i = step(other), i+1 {
				if other.IsText() && strings.ContainsFunc(other.Data, unicode.IsLetter) {
					return true
				}
			}
		}
	}
	return false
}

// IsBetweenWords reports whether n has bare words right before and after it.
func (n *Node) IsBetweenWords() bool {
	says := func(d *Node) bool { return d != nil && d.IsText() && strings.ContainsFunc(d.Data, unicode.IsLetter) }
	return says(n.Prev) && says(n.Next)
}
