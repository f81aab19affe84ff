package render

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// maxNesting is how deep lists and quotes go. Deeper ones continue at that
// depth, since every level is indented again on every line.
const maxNesting = 10

// blockCost is what a block is charged for the library's work on it.
const blockCost = 24

// A writer walks the page and builds the tree of blocks.
type writer struct {
	// parent takes the next block, and line gathers its text.
	parent  *html.Node
	line    line
	nesting int
	// indent is the most that those put before a line, and indents what all lines after a block's first have got.
	indent, indents int
	// flat is set inside what Markdown allows only one line: it separates blocks there.
	flat string

	// lines has the text of all blocks, and lastLeaf is where the last one starts.
	lines    []byte
	lastLeaf int
	spare    []html.Node

	style style
	link  link
	// closed is the inline element that ended last, if no text came since.
	closed *dom.Node

	links     resolver
	notes     footnotes
	headings  []Heading
	lastImage string
	// room is how many more bytes may be written.
	room int
}

// isFull reports whether the Markdown, or the memory that it takes to write, is past the limit.
func (w *writer) isFull() bool { return w.room < 0 || w.links.room < 0 }

func (w *writer) children(n *dom.Node) {
	for child := n.First; child != nil && !w.isFull(); child = child.Next {
		switch {
		case child.IsText() && n.Serial != 0 && strings.Contains(child.Data, "\n") && keepsNewlines(n):
			w.brokenText(child.Data)
		case child.IsText():
			w.text(child.Data)
		case child.IsElement():
			w.element(child)
		}
	}
}

func (w *writer) element(n *dom.Node) {
	if label, ok := w.notes.labels[n]; ok {
		w.footnote(n, label)
		return
	}
	if tex, display, ok := formula(n); ok {
		w.math(tex, display)
		return
	}
	if level := headingLevel(n); level > 0 {
		w.heading(n, level)
		return
	}
	switch n.Tag {
	case atom.Ul, atom.Ol, atom.Menu:
		w.list(n)
	case atom.Dl:
		w.definitions(n)
	case atom.Table:
		w.table(n)
	case atom.Pre, atom.Xmp, atom.Listing, atom.Plaintext:
		w.codeBlock(n)
	case atom.Blockquote:
		w.within("blockquote", func() { w.children(n) })
	case atom.Hr:
		w.flush()
		if last := w.parent.LastChild; w.flat == "" && w.nesting == 0 && last != nil && last.Data != "hr" && n.NextElement() != nil {
			w.add("hr")
		}
	case atom.Summary, atom.Legend, atom.Dt:
		w.label(n)
	default:
		w.generic(n)
	}
}

func (w *writer) block(n *dom.Node) {
	w.flush()
	if w.children(n); n.Role == "img" && n.Size.Text == 0 && w.flat != cellBreak {
		w.icon(n)
	}
	w.flush()
}

// label writes a block in bold: it names what follows.
func (w *writer) label(n *dom.Node) {
	w.flush()
	w.styled(n, strong)
	w.flush()
}

// flush ends the current paragraph.
func (w *writer) flush() {
	w.closed = nil
	if w.link.once && w.link.used {
		w.link.target = ""
	}
	if w.flat != "" {
		w.line.separate(w.flat)
		return
	}
	w.leaf(w.parent, w.line.finish(true))
}

func (w *writer) node(kind html.NodeType, data string) *html.Node {
	const batch = 32
	if len(w.spare) == 0 {
		w.spare = make([]html.Node, batch)
	}
	w.room -= blockCost
	n := &w.spare[0]
	n.Type, n.Data, w.spare = kind, data, w.spare[1:]
	return n
}

func (w *writer) add(tag string) *html.Node {
	n := w.node(html.ElementNode, tag)
	w.parent.AppendChild(n)
	return n
}

// paragraph adds a block whose Markdown is ready.
func (w *writer) paragraph(markdown string) { w.leaf(w.parent, []byte(markdown)) }

// leaf keeps a block's lines and puts their stand-ins in parent, as bare text: see joinParagraphs.
func (w *writer) leaf(parent *html.Node, markdown []byte) {
	if len(markdown) == 0 {
		return
	}
	breaks := bytes.Count(markdown, []byte{'\n'})
	w.indents += w.indent * breaks
	// The library copies a block's prefix again at each level.
	if w.room -= len(markdown) + w.indent*(breaks+w.nesting); w.room < 0 {
		return
	}
	w.lastLeaf = len(w.lines)
	w.lines = append(append(w.lines, markdown...), endOfLeaf)
	parent.AppendChild(w.node(html.TextNode, standIn))
}

// within puts what write produces in a new container, and returns that unless it is empty.
func (w *writer) within(tag string, write func()) *html.Node {
	w.flush()
	if w.flat != "" || w.nesting >= maxNesting && tag != "li" {
		write()
		w.flush()
		return nil
	}
	outer, nesting, indent := w.parent, w.nesting, w.indent
	container := w.add(tag)
	if w.parent = container; tag != "li" {
		w.nesting, w.indent = nesting+1, indent+len("- ")
	}
	write()
	w.flush()
	w.parent, w.nesting, w.indent = outer, nesting, indent
	if container.FirstChild == nil {
		outer.RemoveChild(container)
		return nil
	}
	return container
}

// item is within for a list item, where the list itself may have been flattened.
func (w *writer) item(write func()) {
	if w.flat == "" && (w.parent.Data == "ul" || w.parent.Data == "ol") {
		w.within("li", write)
		return
	}
	w.flush()
	write()
	w.flush()
}

// oneLine returns what write produces as a single line, with separator between its blocks.
func (w *writer) oneLine(separator string, write func()) (markdown, plain string) {
	w.flush()
	w.flat = separator
	write()
	w.flat = ""
	plain = string(w.line.text)
	markdown = string(w.line.finish(false))
	if len(markdown) > w.room {
		w.room = -1
	}
	return markdown, plain
}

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
	marker := ""
	for before := heading.Prev; before != nil; before = before.Prev {
		if before.First != nil || strings.TrimSpace(before.Data) != "" {
			return marker
		}
		if marker == "" {
			marker = name(before)
		}
	}
	if section := heading.Parent; section.ID != "" && section.Tag != atom.Body && section.Tag != atom.Main {
		return section.ID
	}
	return marker
}

func (w *writer) list(n *dom.Node) {
	if w.notes.lists[n] {
		w.block(n)
		return
	}
	tag, number := "ul", 1
	// Markdown cannot count down, and no numbers are better than wrong ones.
	if n.Tag == atom.Ol && !n.Has("reversed") {
		tag = "ol"
		// CommonMark numbers have at most nine digits.
		if start, err := strconv.Atoi(n.Attr("start")); err == nil && start >= 0 && start < 1e8 {
			number = start
		}
	}
	first := number
	list := w.within(tag, func() {
		if tag == "ol" && w.parent.Data == tag {
			defer func(indent int) { w.indent = indent }(w.indent)
			w.indent += len(strconv.Itoa(first))
		}
		for child := n.First; child != nil && !w.isFull(); child = child.Next {
			switch {
			case child.IsText() && strings.TrimSpace(child.Data) != "":
				w.item(func() { w.text(child.Data) })
			case (child.Tag == atom.Ul || child.Tag == atom.Ol) && w.flat == "" && w.parent.LastChild != nil && w.parent.LastChild.Data == "li":
				// A list written directly in a list belongs to the item before it.
				outer := w.parent
				w.parent = outer.LastChild
				w.list(child)
				w.parent = outer
			case child.IsElement():
				w.item(func() {
					if w.flat == cellBreak && tag == "ol" {
						w.line.prefix = strconv.Itoa(number) + ". "
					} else if w.flat == cellBreak {
						w.line.prefix = "- "
					}
					w.element(child)
					w.line.prefix = ""
				})
				number++
			}
		}
	})
	if list != nil && first != 1 {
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
		if other != block && (other.IsElement() || strings.TrimSpace(other.Data) != "") {
			return nil
		}
	}
	if block.Tag != atom.P {
		return nil
	}
	return block
}
