// Package dom parses a page into a small tree that holds only what a
// conversion reads.
package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Names of the nodes that are not elements.
const (
	TextName    = "#text"
	CommentName = "#comment"
)

// Node is an element, a run of text, or one of React's boundary comments.
type Node struct {
	Parent, First, Last, Prev, Next *Node
	*Attrs

	// Name is the lower-case tag name, TextName or CommentName.
	Name string
	Data string
	Tag  atom.Atom
	Size Size
	// Selected and Dropped say which of the operator's selectors match.
	Selected, Dropped bool
	Part              Part
}

// A Part is what an element was found to be, whatever its tag.
type Part uint8

// The parts that one step of a conversion marks for a later one.
const (
	// Footnote is a note that stands in the sentence that it is about.
	Footnote Part = iota + 1
	// FormerPrice is the price before a sale.
	FormerPrice
	// Choices lists a product's sizes or colours.
	Choices
	// Summary stands for a form, or for the box that named a post's author.
	Summary
)

// Size counts what a node holds. Text is in bytes other than white space,
// which weighs a CJK character about like the letters it stands for.
type Size struct {
	Text int32
	// Link is the part of Text inside links, and Prose the part in sentences.
	Link, Prose int32
	Links       int32
	// Hash is the same for nodes that hold the same runs of text.
	Hash uint64
}

// Attrs are an element's attributes. Elements whose tags spell them alike share one value.
type Attrs struct {
	ID, Class, Role, Style string
	// Serial numbers the distinct values of a Document from 0, which is the empty one.
	Serial int
	list   []html.Attribute
	// classBits has the classBit of each class, so that most questions need no search.
	classBits uint64
	// keyBits does the same for the names of attributes.
	keyBits uint64
	// size is the length of the names and values.
	size    int
	hasData bool
}

var noAttrs = new(Attrs)

// Lookup returns an attribute's value and whether it is there.
func (a *Attrs) Lookup(key string) (string, bool) {
	if a.keyBits&keyBit(key) == 0 {
		return "", false
	}
	return a.search(key)
}

func keyBit(key string) uint64 { return 1 << ((len(key)*5 + int(key[len(key)-1])) & 63) }

func (a *Attrs) search(key string) (string, bool) {
	for i := range a.list {
		if a.list[i].Key == key {
			return a.list[i].Val, true
		}
	}
	return "", false
}

// Attr returns an attribute's value without surrounding space.
func (a *Attrs) Attr(key string) string {
	if a.keyBits&keyBit(key) == 0 {
		return ""
	}
	return a.trimmed(key)
}

func (a *Attrs) trimmed(key string) string {
	value, _ := a.search(key)
	return strings.TrimSpace(value)
}

// Has reports whether an attribute is there.
func (a *Attrs) Has(key string) bool {
	_, ok := a.Lookup(key)
	return ok
}

// HasClass reports whether the element has one of the classes.
func (a *Attrs) HasClass(names ...string) bool {
	if a.classBits == 0 {
		return false
	}
	for _, name := range names {
		if a.classBits&classBit(name) == 0 {
			continue
		}
		for from := 0; len(a.Class)-from >= len(name); {
			i := strings.Index(a.Class[from:], name)
			if i < 0 {
				break
			}
			start, end := from+i, from+i+len(name)
			if (start == 0 || isSpace(a.Class[start-1])) && (end == len(a.Class) || isSpace(a.Class[end])) {
				return true
			}
			from = end
		}
	}
	return false
}

func classBit(name string) uint64 {
	return 1 << ((len(name)*7 + int(name[0]) + int(name[len(name)-1])*3) & 63)
}

// Become makes n an empty element of another kind, which shows what is at source.
func (n *Node) Become(tag atom.Atom, source string) {
	n.Set("src", source)
	n.Name, n.Tag, n.First, n.Last = tag.String(), tag, nil, nil
}

// Set gives n an attribute of its own. Its Serial stays.
func (n *Node) Set(key, value string) {
	attrs := *n.Attrs
	attrs.list = append([]html.Attribute{{Key: key, Val: value}}, attrs.list...)
	attrs.keyBits |= keyBit(key)
	n.Attrs = &attrs
}

// Restyle gives n a Style of its own. Its Serial stays.
func (n *Node) Restyle(style string) {
	attrs := *n.Attrs
	attrs.Style = style
	n.Attrs = &attrs
}

// Append moves children to the end of n, and returns n.
func (n *Node) Append(children ...*Node) *Node {
	for _, child := range children {
		n.Insert(child, nil)
	}
	return n
}

// Replace puts other where n stands.
func (n *Node) Replace(other *Node) {
	n.Parent.Insert(other, n)
	n.Remove()
}

// Wrap moves all that n holds into box, and box into n.
func (n *Node) Wrap(box *Node) {
	for n.First != nil {
		box.Insert(n.First, nil)
	}
	box.Size = n.Size
	n.Insert(box, nil)
}

// NewText returns a run of text.
func NewText(text string) *Node { return &Node{Name: TextName, Data: text, Attrs: noAttrs} }

// NewElement returns an element that holds text.
func NewElement(tag atom.Atom, text string) *Node {
	n := &Node{Name: tag.String(), Tag: tag, Attrs: noAttrs}
	if text != "" {
		n.Insert(NewText(text), nil)
	}
	return n
}

// NewLink returns a link that holds text.
func NewLink(text, href string) *Node {
	n := NewElement(atom.A, text)
	n.Attrs = &Attrs{list: []html.Attribute{{Key: "href", Val: href}}, keyBits: keyBit("href")}
	return n
}

// IsText reports whether n is a run of text.
func (n *Node) IsText() bool { return n.Tag == 0 && n.Name == TextName }

// IsElement reports whether n is an element.
func (n *Node) IsElement() bool { return n.Tag != 0 || n.Name[0] != '#' }

// HeadingLevel returns 1 to 6 for a heading, and otherwise 0.
func (n *Node) HeadingLevel() int {
	switch n.Tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Name[1] - '0')
	}
	return 0
}

// IsBlock reports whether browsers start a new line for n by default.
func (n *Node) IsBlock() bool { return isBlock(n.Tag) }

func isBlock(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center,
		atom.Dd, atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption,
		atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
		atom.Header, atom.Hgroup, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol,
		atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tbody, atom.Td, atom.Tfoot,
		atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return false
}

// Remove takes n out of its tree.
func (n *Node) Remove() {
	if n.Parent == nil {
		return
	}
	if n.Prev != nil {
		n.Prev.Next = n.Next
	} else {
		n.Parent.First = n.Next
	}
	if n.Next != nil {
		n.Next.Prev = n.Prev
	} else {
		n.Parent.Last = n.Prev
	}
	n.Parent, n.Prev, n.Next = nil, nil, nil
}

// Insert moves child into n, ahead of before or, if that is nil, at the end.
func (n *Node) Insert(child, before *Node) {
	child.Remove()
	child.Parent, child.Next = n, before
	if before != nil {
		child.Prev, before.Prev = before.Prev, child
	} else {
		child.Prev, n.Last = n.Last, child
	}
	if child.Prev != nil {
		child.Prev.Next = child
	} else {
		n.First = child
	}
}

// IsStruck reports whether n's text is shown as no longer true.
func (n *Node) IsStruck() bool {
	return n.Tag == atom.Del || n.Tag == atom.S || n.Tag == atom.Strike || n.Part == FormerPrice ||
		n.Class != "" && n.HasClass("line-through", "text-decoration-line-through", "strikethrough") || n.Style != "" && strings.Contains(n.Style, "line-through")
}

// HasData reports whether the element has one of the data attributes that are read.
func (a *Attrs) HasData() bool { return a.hasData }
