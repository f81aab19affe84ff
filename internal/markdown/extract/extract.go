// Package extract reduces a parsed page to its content: what people can see,
// without the chrome that the site repeats around it.
package extract

import (
	"net/url"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// Page is a parsed page and what its metadata says of it.
type Page struct {
	*dom.Document
	Title string
	// Home, Product and Discussion say what kind of page it declares itself to be.
	Home, Product, Discussion bool
	// Front is set for a page that speaks for its whole site: the home page, or one that has no address.
	Front bool
	// Base is what links resolve against.
	Base   *url.URL
	Images Images
	// Whole turns the guess off, for a page of which it left nothing.
	Whole bool
	// Next is the address of the next page, if the metadata has it.
	Next string
	// IsNextPage reports whether a link leads to the page that continues this one.
	IsNextPage func(a *dom.Node) bool
	// Note, if not nil, hears each decision while the element is still in the tree.
	Note func(n *dom.Node, kept bool, reason string)
}

// Content is what is left of a page.
type Content struct {
	// Root holds the content, and Heading is its main heading or nil.
	Root, Heading *dom.Node
	State         State
	// Selected is set when the operator's selector chose Root.
	Selected bool
	// Emptied is set when the page shows something, and the guess left nothing.
	Emptied bool
	Offer   Offer
	Onward  Onward
}

// Prepend puts n ahead of all the content but its heading, which moves to the top.
func (c Content) Prepend(n *dom.Node) {
	c.Root.Insert(n, c.Root.First)
	if c.Heading != nil {
		c.Root.Insert(c.Heading, n)
	}
}

type extractor struct {
	Page
	body *dom.Node
	// hints is by dom.Attrs.Serial.
	hints      []hint
	classHints map[string]hint
	ids        map[string]*dom.Node
	// openable has the hidden elements that a visible control opens.
	openable map[*dom.Node]bool
	// hiddenText is the size of the largest hidden element that is not chrome.
	hiddenText int32
	hidden     []hiddenBox
	// styled has the elements that a style element applies to, and how it hides them.
	styled map[*dom.Node]hintFlags
	// resized has the answers of setsItsOwnFont.
	resized map[*dom.Node]bool
	// plain marks, by serial, the attributes that make no control.
	plain []bool
	// asksForScripts is set by a notice in noscript.
	asksForScripts bool
	drops          int
	// sells is set by a control that puts something in a cart.
	sells bool
	// buyControls counts the buttons that do, and canBuy is set if one of them works.
	buyControls int
	canBuy      bool
	// lists is set if the page has the prices of many things.
	lists bool
	// hasButtons is set once one with words has been dropped.
	hasButtons bool
	// judgedRow is the parent of the buttons that were last looked at as choices.
	judgedRow      *dom.Node
	labelledFormer map[*dom.Node]bool
	overlays       []overlay
	// thread has the writers of the latest post at each depth.
	thread []string
	// operatorDropped is set when drop matched, which may be why the page is empty.
	operatorDropped bool
	// heading is the page's own, and holdsHeading has it and its ancestors.
	heading      *dom.Node
	holdsHeading map[*dom.Node]bool
	// subject has the words of heading, in the singular.
	subject map[string]bool
	// budget is how much more text the weak rules may drop.
	budget int32
	// omitted names what a reader would miss of what was dropped.
	omitted []string

	onward Onward
	// declaredNext is set once a relation, and not only a class, has given the next page.
	declaredNext bool
	// crumbs and contactForm are where those stand in the page, and menus are the home page's.
	crumbs, contactForm *dom.Node
	menus               []*dom.Node
	forms               int
}

// From takes the content out of a page, whose tree it changes. An error means that the page is past a limit.
func From(page Page) (Content, error) {
	e := &extractor{
		Page: page, hints: make([]hint, page.Serials), classHints: make(map[string]hint, page.Serials/2), plain: make([]bool, page.Serials),
		openable: map[*dom.Node]bool{}, resized: map[*dom.Node]bool{}, styled: map[*dom.Node]hintFlags{}, labelledFormer: map[*dom.Node]bool{},
	}
	for n := range page.Root.Elements() {
		if n.Tag == atom.Body {
			e.body = n
		}
	}
	if e.body == nil || e.body.Dropped || page.Root.Dropped {
		return Content{Root: dom.NewElement(atom.Div, "")}, nil
	}
	if err := e.placeStreamed(); err != nil {
		return Content{}, err
	}
	e.applyStyles()
	if page.Next != "" && e.staysOnSite(page.Next) {
		e.onward.Next, e.declaredNext = page.Next, true
	}
	e.gather(e.body, unknown)
	e.gatherSections()
	e.pairControls(e.body)
	e.clean(e.body)
	measure(e.body)
	e.reveal()

	content := Content{Root: e.selected()}
	if content.Selected = content.Root != nil; content.Selected {
		e.heading = content.Root.FindTag(atom.H1)
	} else if content.State = e.state(); content.State != Visible {
		return Content{Root: dom.NewElement(atom.Div, ""), State: content.State}, nil
	} else if shown := e.body.Size.Text; page.Whole {
		content.Root = e.body
	} else {
		content.Root = e.guess()
		content.Emptied = (shown > 0 || e.hasButtons) && content.Root.Size.Text == 0 && !hasMedia(content.Root)
	}
	root := content.Root
	tags, headingAt := e.findTags(root)
	e.markFormerPrices(tags)
	content.Heading, content.Offer = e.heading, e.offer(root, tags, headingAt)
	e.pickImages(root)
	e.attachOverlays(root)
	e.stateOmissions(root)
	content.Onward = e.settleOnward(root)
	return content, nil
}

// selected gathers the outermost matches of the operator's selector, or returns nil if they hold nothing.
func (e *extractor) selected() *dom.Node {
	if e.Root.Selected || e.body.Selected {
		e.keep(e.body, "matches select")
		return e.body
	}
	var matches []*dom.Node
	var find func(n *dom.Node)
	find = func(n *dom.Node) {
		for child := range n.Elements() {
			if !child.Selected {
				find(child)
			} else if child.Size.Text > 0 || child.Tag == atom.Img || hasMedia(child) {
				matches = append(matches, child)
			}
		}
	}
	if find(e.body); matches == nil {
		return nil
	}
	root := dom.NewElement(atom.Div, "")
	for _, n := range matches {
		e.keep(n, "matches select")
		wrapper := dom.NewElement(atom.Div, "")
		wrapper.Insert(n, nil)
		root.Insert(wrapper, nil)
	}
	measure(root)
	return root
}

func (e *extractor) keep(n *dom.Node, reason string) {
	if e.Note != nil {
		e.Note(n, true, reason)
	}
}

func (e *extractor) drop(n *dom.Node, reason string) {
	if e.Note != nil {
		e.Note(n, false, reason)
	}
	e.drops++
	// The white space around a block was not parsed, and the words on its two sides must not join.
	if n.IsBlock() && n.Prev != nil && n.Next != nil && !n.Prev.IsBlock() && !n.Next.IsBlock() {
		n.Parent.Insert(dom.NewText(" "), n)
	}
	n.Remove()
}

// dropPart drops n, but keeps what it says of a post and notes what a reader would miss.
func (e *extractor) dropPart(n *dom.Node, reason string) {
	if n.Parent == nil {
		return
	}
	if e.Discussion {
		if line := e.byline(n); line != nil {
			n.Parent.Insert(line, n)
		}
	}
	e.noteOmission(n)
	e.drop(n, reason)
}

// byID returns the first element with an id, or nil.
func (e *extractor) byID(id string) *dom.Node {
	if e.ids == nil {
		e.ids = map[string]*dom.Node{}
		for n := range e.body.Descendants() {
			if n.ID != "" && e.ids[n.ID] == nil {
				e.ids[n.ID] = n
			}
		}
	}
	return e.ids[id]
}
