package search

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdownParser reads tables as paragraphs, which is all that words need.
var markdownParser = goldmark.DefaultParser()

// A block is a heading, a paragraph, a table or a piece of code.
type block struct {
	node   ast.Node
	source []byte
	// lines are its text without markup, and plain is the same on one line.
	lines, plain string
	links        []blockLink
	// linked is how many bytes of the text are in links.
	linked int
}

type blockLink struct {
	address, text string
	// opens is set for a link that starts a line or a table's cell, as those of a list of contents do.
	opens bool
}

// eachBlock visits the blocks that hold text.
func eachBlock(source []byte, visit func(*block)) {
	var walk func(parent ast.Node)
	walk = func(parent ast.Node) {
		for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
			b := &block{node: n, source: source}
			switch {
			case b.isProse() || n.Kind() == ast.KindHeading:
				b.lines = string(b.appendInlines(nil, n))
			case b.isCode():
				b.lines = string(n.Lines().Value(source))
			default:
				walk(n)
				continue
			}
			if b.plain = b.oneLine(); b.plain != "" {
				visit(b)
			}
		}
	}
	walk(markdownParser.Parse(text.NewReader(source)))
}

func (b *block) isProse() bool {
	return b.node.Kind() == ast.KindParagraph || b.node.Kind() == ast.KindTextBlock
}

func (b *block) isCode() bool {
	return b.node.Kind() == ast.KindCodeBlock || b.node.Kind() == ast.KindFencedCodeBlock
}

func (b *block) isTable() bool { return b.isProse() && strings.HasPrefix(b.lines, "|") }

// item returns the list item that the block opens, or nil.
func (b *block) item() *ast.ListItem {
	if item, ok := b.node.Parent().(*ast.ListItem); ok && b.node.PreviousSibling() == nil {
		return item
	}
	return nil
}

// depth is how many lists the block lies in.
func (b *block) depth() (lists int) {
	for n := b.node; n != nil; n = n.Parent() {
		if n.Kind() == ast.KindListItem {
			lists++
		}
	}
	return lists
}

// start returns where the block's first line starts, with its markers or its fence.
func (b *block) start() int {
	start := bytes.LastIndexByte(b.source[:b.node.Lines().At(0).Start], '\n') + 1
	if b.node.Kind() == ast.KindFencedCodeBlock && start > 0 {
		return bytes.LastIndexByte(b.source[:start-1], '\n') + 1
	}
	return start
}

func (b *block) appendInlines(plain []byte, parent ast.Node) []byte {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		switch n := child.(type) {
		case *ast.Text:
			value := n.Segment.Value(b.source)
			if !n.IsRaw() {
				value = util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(value)))
			}
			if plain = append(plain, value...); n.SoftLineBreak() || n.HardLineBreak() {
				plain = append(plain, '\n')
			}
		case *ast.AutoLink:
			plain = append(plain, n.Label(b.source)...)
		case *ast.RawHTML:
			plain = append(plain, ' ')
		case *ast.Link:
			start := len(plain)
			opens := start == 0 || plain[start-1] == '\n' || bytes.HasSuffix(plain, []byte("| "))
			plain = b.appendInlines(plain, n)
			b.linked += len(plain) - start
			b.links = append(b.links, blockLink{string(util.UnescapePunctuations(n.Destination)), string(plain[start:]), opens})
		default:
			plain = b.appendInlines(plain, n)
		}
	}
	return plain
}

// tableRule is the line under a table's header.
var tableRule = regexp.MustCompile(`^\|[-:| ]*-[-:| ]*$`)

// oneLine returns the text with single spaces. It makes "a | b; c | d" of a table.
func (b *block) oneLine() string {
	text := strings.ToValidUTF8(b.lines, "")
	if b.isTable() {
		var rows []string
		for row := range strings.SplitSeq(text, "\n") {
			if cells := strings.Trim(row, "| "); cells != "" && !tableRule.MatchString(row) {
				rows = append(rows, cells)
			}
		}
		text = strings.Join(rows, "; ")
	}
	return strings.Join(slices.DeleteFunc(strings.Fields(text), isRule), " ")
}

// isRule reports whether a word is a line drawn with dashes.
func isRule(word string) bool {
	return strings.Contains(word, "---") && strings.Trim(word, "|:-") == ""
}

// A piece is a block, or a stretch of a long one, that is whole Markdown by itself.
type piece struct {
	markdown, plain string
	linked          int
}

// pieces cuts a block that is too long for a passage between its lines. Each
// piece of code has its fences, and each piece of a table its header.
func (b *block) pieces() []piece {
	rest := strings.TrimRight(strings.ToValidUTF8(string(b.node.Lines().Value(b.source)), ""), "\n")
	var before, after string
	switch n := b.node.(type) {
	case *ast.Heading:
		before = strings.Repeat("#", n.Level) + " "
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		fence := "```"
		for strings.Contains(rest, fence) {
			fence += fence
		}
		before, after = fence+"\n", "\n"+fence
		if fenced, ok := n.(*ast.FencedCodeBlock); ok && len(fenced.Language(b.source)) < maxHeadingBytes {
			before = fence + strings.ToValidUTF8(string(fenced.Language(b.source)), "") + "\n"
		}
	}
	if len(b.plain) <= passageBytes*3/2 && len(rest) <= maxPieceBytes || b.isCode() && len(rest) <= maxPieceBytes {
		return []piece{{before + rest + after, b.plain, b.linked}}
	}
	header := ""
	if rows := strings.SplitAfterN(rest, "\n", 3); b.isTable() && len(rows) == 3 && len(rows[0])+len(rows[1]) < passageBytes {
		header, rest = rows[0]+rows[1], rows[2]
	}
	if len(before) > maxHeadingBytes { // a fence around nothing but backticks
		before, after = "", ""
	}
	var pieces []piece
	for rest != "" {
		end := endOfPiece(rest)
		p := piece{markdown: before + header + strings.TrimRight(rest[:end], "\n") + after}
		if rest = rest[end:]; !b.isCode() {
			rest = strings.TrimLeft(rest, " ")
		}
		eachBlock([]byte(p.markdown), func(part *block) {
			p.plain, p.linked = strings.TrimPrefix(p.plain+" "+part.plain, " "), p.linked+part.linked
		})
		pieces = append(pieces, p)
	}
	return pieces
}

// endOfPiece prefers a blank line, then the end of a line, then that of a sentence.
func endOfPiece(markdown string) int {
	if len(markdown) <= passageBytes {
		return len(markdown)
	}
	for _, end := range []string{"\n\n", "\n", ". ", "。"} {
		if i := strings.LastIndex(markdown[:passageBytes], end); i > passageBytes/3 {
			return i + len(end)
		}
	}
	return cutPoint(markdown, passageBytes)
}

// marker returns what opens a list item.
func marker(item *ast.ListItem) string {
	list, ok := item.Parent().(*ast.List)
	if !ok || !list.IsOrdered() {
		return "- "
	}
	const mostCounted = 100 // keeps the work linear
	number := list.Start
	for n := item.PreviousSibling(); n != nil; n = n.PreviousSibling() {
		if number++; number > list.Start+mostCounted {
			return "- "
		}
	}
	return strconv.Itoa(number) + ". "
}
