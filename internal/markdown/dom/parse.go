package dom

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Document is a parsed page.
type Document struct {
	// Root is the html element.
	Root *Node
	// LinkedData holds the text of each JSON-LD script.
	LinkedData [][]byte
	// Styles holds the text of each style element that applies on a screen.
	Styles [][]byte
	// Typesets reports that the page loads a script which turns TeX in its text into formulas.
	Typesets bool
	// Streamed lists the moves that React's inline scripts would make.
	Streamed []Move
	// Scripted reports whether the page has a script to run.
	Scripted bool
	// NotFound reports that the page turned out not to exist while it was being streamed.
	NotFound bool
	// Skimmed reports that some of the frame around the main element was left out.
	Skimmed bool
	// Serials is one more than the highest Attrs.Serial.
	Serials int

	scanner *scanner
}

// Move asks for the children of the element with id From to replace the placeholder with id To.
type Move struct{ From, To string }

// Selectors are the operator's CSS selectors. Either may be nil.
type Selectors struct {
	Select, Drop func(*html.Node) bool
}

// maxPooled is the size of the largest page whose memory is kept for the next.
const maxPooled = 512 << 10

var scanners = sync.Pool{New: func() any { return &scanner{serials: map[string]int{}} }}

// Parse reads a page in UTF-8 as a browser without scripts would. Any error
// means that the page is past a limit. The Document refers to src.
//
// With skim, and no selectors, it may leave out the frame around a main element.
func Parse(src []byte, selectors Selectors, skim bool) (*Document, error) {
	selects := selectors.Select != nil || selectors.Drop != nil
	// Selectors read the parser's tree, so that must be whole.
	doc, root, err := parse(progress{src: src, faithful: selects, bypassing: !selects, skimming: skim && !selects && bytes.Contains(src, []byte("<main"))})
	if err == nil && selects {
		restoreAttributes(root, doc.Root)
		selectors.mark(root, doc.Root)
	}
	return doc, err
}

// parse returns the parser's html element too.
func parse(start progress) (*Document, *html.Node, error) {
	s := scanners.Get().(*scanner)
	doc := &Document{scanner: s}
	s.progress, s.doc = start, doc
	s.plain = bytes.IndexByte(s.src, mark[0]) < 0 && bytes.IndexByte(s.src, 0) < 0
	s.bypassing = s.bypassing && s.plain
	s.sets, s.size = append(s.sets, noAttrs), len(s.src)
	if err := s.scan(0); err != nil {
		return nil, nil, err
	}
	tree, err := html.ParseWithOptions(bytes.NewReader(s.out), html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, nil, fmt.Errorf("parsing: %w", err)
	}
	s.bypassed = string(s.bypass.text)
	root := tree.LastChild
	for root.Type != html.ElementNode {
		root = root.PrevSibling
	}
	doc.Root, doc.Serials = s.adopt(root), len(s.sets)
	return doc, root, nil
}

// Release gives the Document's memory to the next Parse. No Node may be used afterwards.
func (d *Document) Release() {
	s := d.scanner
	if len(s.src) > maxPooled {
		return
	}
	s.progress = progress{}
	clear(s.serials)
	clear(s.sets)
	clear(s.attributes)
	s.out, s.sets, s.attributes = s.out[:0], s.sets[:0], s.attributes[:0]
	s.bypass.reset()
	s.nodes.reset()
	s.attrs.reset()
	scanners.Put(s)
}

// adopt copies the parser's tree, with attributes and text in place of their numbers.
func (s *scanner) adopt(from *html.Node) *Node {
	n := s.nodes.next()
	n.Attrs = noAttrs
	switch from.Type {
	case html.TextNode:
		n.Name, n.Data = TextName, from.Data
	case html.ElementNode:
		n.Name, n.Tag = from.Data, from.DataAtom
		if len(from.Attr) > 0 {
			if serial, err := strconv.Atoi(from.Attr[0].Key); err == nil && uint(serial) < uint(len(s.sets)) {
				n.Attrs = s.sets[serial]
			}
		}
		var next *html.Node
		for child := from.FirstChild; child != nil; child = next {
			if next = child.NextSibling; s.bypassing {
				// Nothing reads the parser's tree again, so the two need not be in memory at once.
				from.RemoveChild(child)
			}
			if child.Type == html.TextNode && s.bypassing {
				s.unfold(n, child.Data, false)
			} else if !isFiller(child) {
				n.Insert(s.adopt(child), nil)
			}
		}
	default:
		n.Name, n.Data = CommentName, from.Data
	}
	return n
}

func isFiller(n *html.Node) bool {
	return n.Type == html.CommentNode && !strings.Contains(n.Data, "$")
}

// pairs visits each element of the parser's tree with its copy.
func pairs(from *html.Node, n *Node, visit func(*html.Node, *Node)) {
	if from.Type != html.ElementNode {
		return
	}
	visit(from, n)
	copied := n.First
	for child := from.FirstChild; child != nil; child = child.NextSibling {
		if !isFiller(child) {
			pairs(child, copied, visit)
			copied = copied.Next
		}
	}
}

func restoreAttributes(from *html.Node, root *Node) {
	pairs(from, root, func(from *html.Node, n *Node) { from.Attr = n.list })
}

func (s Selectors) mark(from *html.Node, root *Node) {
	pairs(from, root, func(from *html.Node, n *Node) {
		n.Selected = s.Select != nil && n.Tag != atom.Head && s.Select(from)
		n.Dropped = s.Drop != nil && s.Drop(from)
	})
}

// arena hands out zeroed values from blocks that outlive one page.
type arena[T any] struct {
	blocks []*[arenaBlock]T
	used   int
}

const arenaBlock = 256

func (a *arena[T]) next() *T {
	if a.used == len(a.blocks)*arenaBlock {
		a.blocks = append(a.blocks, new([arenaBlock]T))
	}
	a.used++
	return &a.blocks[(a.used-1)/arenaBlock][(a.used-1)%arenaBlock]
}

func (a *arena[T]) reset() {
	for _, block := range a.blocks[:(a.used+arenaBlock-1)/arenaBlock] {
		clear(block[:])
	}
	a.used = 0
}
