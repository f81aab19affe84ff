package render

import (
	"bytes"
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// wrapperDepth is how far above a block of code highlighters name its language.
const wrapperDepth = 8

func (w *writer) codeBlock(n *dom.Node) {
	if isGutter(n) {
		return
	}
	removeLineNumbers(n)
	var text codeText
	text.gather(n)
	source := strings.TrimRight(text.String(), " \t\n")
	for {
		first, rest, more := strings.Cut(source, "\n")
		if !more || strings.TrimSpace(first) != "" {
			break
		}
		source = rest
	}
	w.flush()
	if source == "" {
		return
	}
	if w.flat != "" {
		for line := range strings.SplitSeq(source, "\n") {
			w.code(dom.OneLine(line))
			w.flush()
		}
		return
	}
	name := language(n)
	// The badge that shows the language above the code says nothing more.
	if last := w.parent.LastChild; isParagraph(last) && bytes.EqualFold(w.lines[w.lastLeaf:], []byte(name+string(rune(endOfLeaf)))) {
		w.parent.RemoveChild(last)
		w.lines = w.lines[:w.lastLeaf]
	}
	fence := strings.Repeat("`", max(3, longestBackticks(source)+1))
	w.paragraph(fence + name + "\n" + source + "\n" + fence)
}

// isCodeBox reports whether n is code without a pre element: a diagram's source, or the lines of Doxygen, CodeMirror, gitweb or cgit.
func isCodeBox(n *dom.Node) bool {
	return n.HasClass("mermaid") || n.First != nil && (n.HasClass("fragment", "cm-content") && n.First.HasClass("line", "cm-line") ||
		n.First.Tag == atom.Div && (n.First.HasClass("pre") && n.Last.HasClass("pre") || n.HasClass("patch") && n.First.HasClass("diff")))
}

// codeText collects code as a browser lays it out.
type codeText struct {
	strings.Builder
	// ended is set after an element that is a line, until more text comes.
	ended bool
	// sign goes before the next text.
	sign string
}

func (c *codeText) gather(n *dom.Node) {
	for child := n.First; child != nil; child = child.Next {
		switch {
		case child.IsText():
			c.write(child.Data)
		case child.Tag == atom.Br:
			c.write("\n")
		case !child.IsElement() || child.Tag == atom.Button && child.Parent.Tag == atom.Pre && !child.IsInSentence() || child.Tag == atom.Svg || isGutter(child) || child.HasClass("ttc"):
		case startsLine(child):
			c.line(child)
		default:
			c.gather(child)
		}
	}
}

func (c *codeText) line(n *dom.Node) {
	if c.Len() > 0 && !c.atLineStart() {
		c.WriteByte('\n')
	}
	c.ended = false
	start := c.Len()
	c.sign = cmp.Or(changeSign(n), c.sign)
	c.gather(n)
	c.sign = ""
	// A line that brought its own newline is complete; an empty one is still a line.
	if c.Len() == start {
		c.WriteByte('\n')
		c.ended = true
	} else if !c.atLineStart() {
		c.WriteByte('\n')
		c.ended = true
	}
}

// changeSign returns the sign that a stylesheet draws before a line of Shiki or Expressive Code that was added or removed.
func changeSign(line *dom.Node) string {
	switch {
	case !line.HasClass("diff", "ec-line") || line.Tag == atom.Div && !line.HasClass("ec-line"):
	case line.HasClass("add", "ins"):
		return "+ "
	case line.HasClass("remove", "del"):
		return "- "
	}
	return ""
}

func (c *codeText) atLineStart() bool { return strings.HasSuffix(c.String(), "\n") }

func (c *codeText) write(text string) {
	if c.ended {
		text, c.ended = strings.TrimPrefix(text, "\n"), false
	}
	c.WriteString(c.sign)
	c.sign = ""
	c.WriteString(strings.Map(func(r rune) rune {
		switch {
		case r == '\u00a0':
			return ' '
		case dom.Unseen(r):
			return -1
		}
		return r
	}, text))
}

// startsLine reports whether an element in code is laid out as a line.
func startsLine(n *dom.Node) bool {
	return n.Tag == atom.Div || n.Tag == atom.Tr || n.Tag == atom.P || n.Tag == atom.Li ||
		n.Class != "" && n.HasClass("line", "code-line", "token-line", "cm-line", "giallo-l")
}

func language(block *dom.Node) string {
	if inner := block.FindTag(atom.Code); inner != nil {
		if name := namedLanguage(inner); name != "" {
			return name
		}
	}
	for n, depth := block, 0; n != nil && n.Tag != atom.Body && depth <= wrapperDepth; n, depth = n.Parent, depth+1 {
		if name := namedLanguage(n); name != "" {
			return name
		}
		if n.Parent != nil && n.Parent.Tag != atom.Div && n.Parent.Tag != atom.Figure && n.Parent.Size.Text > 2*block.Size.Text+100 {
			break
		}
	}
	return ""
}

func namedLanguage(n *dom.Node) string {
	name := cmp.Or(n.Attr("data-language"), n.Attr("data-lang"), n.Attr("data-enlighter-language"))
	if name == "" && n.Tag == atom.Pre {
		name = n.Attr("lang")
	}
	previous := ""
	for class := range strings.FieldsSeq(n.Class) {
		for _, prefix := range []string{"language-", "lang-", "highlight-source-", "mw-highlight-lang-", "highlight-", "brush:"} {
			if rest, ok := strings.CutPrefix(class, prefix); ok && name == "" {
				name = rest
			}
		}
		if name == "" && !strings.Contains(class, "-") && (previous == "brush:" || previous == "sourceCode" || previous == "hljs" || previous == "syntaxhighlighter" || class == "mermaid") {
			name = class
		}
		previous = class
	}
	name = strings.ToLower(strings.TrimSuffix(name, ";"))
	const longestName = 24
	if name == "default" || name == "auto" || name == "generic" || name == "none" || len(name) > longestName || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return name
}
