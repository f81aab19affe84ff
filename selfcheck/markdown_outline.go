package selfcheck

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	// maxOutlineBytes is twice what agents read of a file.
	maxOutlineBytes = 200 << 10
	// maxOutlineBlock bounds one paragraph, on which a Markdown parser can
	// take quadratic time.
	maxOutlineBlock = 4 << 10
)

// An outline is what the checks need from a Markdown file.
type outline struct {
	blocks []block
	links  []string
}

// A block is a heading, a paragraph or a piece of code.
type block struct {
	heading int // its level, or 0
	text    string
}

var frontMatter = regexp.MustCompile(`(?s)\A---\r?\n.*?\n---\r?\n`)

func outlineOf(source []byte) outline {
	source = boundBlocks(frontMatter.ReplaceAll(first(source, maxOutlineBytes), nil))
	var o outline
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Link:
			o.links = append(o.links, string(util.UnescapePunctuations(n.Destination)))
		case *ast.Heading:
			o.blocks = append(o.blocks, block{heading: n.Level, text: string(n.Lines().Value(source))})
		case *ast.Paragraph, *ast.TextBlock, *ast.FencedCodeBlock, *ast.CodeBlock:
			o.blocks = append(o.blocks, block{text: string(n.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	return o
}

// boundBlocks cuts very long lines and breaks very long paragraphs.
func boundBlocks(source []byte) []byte {
	bounded := make([]byte, 0, len(source))
	run := 0
	for line := range bytes.Lines(source) {
		line = first(bytes.TrimRight(line, "\r\n"), maxOutlineBlock)
		if run += len(line); run > maxOutlineBlock {
			bounded, run = append(bounded, '\n'), len(line)
		}
		bounded = append(append(bounded, line...), '\n')
	}
	return bounded
}
