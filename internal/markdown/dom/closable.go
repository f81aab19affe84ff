package dom

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// closable lists the elements that may be open and that a start tag would close, among those that
// shield them from end tags. It may list too many, which only keeps elements from the bypass.
type closable struct {
	open []atom.Atom
	// lost is set once there are too many to follow.
	lost bool
}

const maxClosable = 64

func isShield(tag atom.Atom) bool {
	switch tag {
	case atom.Table, atom.Select, atom.Object, atom.Marquee, atom.Applet, atom.Button, atom.Math:
		return true
	}
	return false
}

// kindOf returns the tag under which an element is listed, or 0.
func kindOf(tag atom.Atom) atom.Atom {
	switch tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return atom.H1
	case atom.A, atom.P:
		return tag
	}
	if isShield(tag) {
		return tag
	}
	return 0
}

func (c *closable) has(kind atom.Atom) bool { return c.lost || slices.Contains(c.open, kind) }

func (c *closable) start(tag atom.Atom) {
	if tag == atom.P || tag == atom.Div {
		c.end(atom.P)
	}
	if kind := kindOf(tag); kind != 0 {
		if c.lost = c.lost || len(c.open) == maxClosable; !c.lost {
			c.open = append(c.open, kind)
		}
	}
}

func (c *closable) end(tag atom.Atom) {
	kind := kindOf(tag)
	for i := len(c.open) - 1; i >= 0 && kind != 0; i-- {
		switch {
		case c.open[i] == kind:
			c.open = slices.Delete(c.open, i, i+1)
			return
		case isShield(c.open[i]):
			return
		}
	}
}
