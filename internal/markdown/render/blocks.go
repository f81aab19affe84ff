package render

import (
	"bytes"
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
	typesets  bool
	// shapes numbers the icons without a name that tables have.
	shapes map[string]int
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
		case child.IsText() && w.typesets:
			w.textWithTeX(child.Data)
		case child.IsText():
			w.text(child.Data)
		case child.Tag == atom.Div && w.flat == "":
			if rows, last := boxRows(child); rows != nil {
				w.flush()
				w.paragraph(w.joinGrid(w.grid(rows)))
				child = last
			} else {
				w.element(child)
			}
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
	if n.Part == dom.Footnote && !w.notes.writing {
		w.deferNote(n)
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
func (w *writer) paragraph(markdown string) {
	w.placeLabel()
	w.leaf(w.parent, []byte(markdown))
}

// placeLabel writes an item's letter on a line of its own, if the item does not start with text.
func (w *writer) placeLabel() {
	if label := w.line.prefix; w.flat == "" && strings.HasPrefix(label, "(") {
		w.line.prefix = ""
		w.leaf(w.parent, []byte(strings.TrimSpace(label)))
	}
}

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
	w.placeLabel()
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
