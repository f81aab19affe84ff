package page

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Words counts how often each word occurs in a text.
type Words map[string]int

// Total returns the number of words.
func (w Words) Total() int {
	total := 0
	for _, n := range w {
		total += n
	}
	return total
}

// KeptIn returns the share of the words that text has too, from 0 to 1.
func (w Words) KeptIn(text string) float64 {
	if len(w) == 0 {
		return 1
	}
	other := Words{}
	other.add(text)
	kept := 0
	for word, n := range w {
		kept += min(n, other[word])
	}
	return float64(kept) / float64(w.Total())
}

// add takes each character of a script written without spaces as a word.
func (w Words) add(text string) {
	text = strings.ToLower(text)
	start := 0
	for i, r := range text + " " {
		single := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		if !single && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			continue
		}
		if start < i {
			w[text[start:i]]++
		}
		if single {
			w[string(r)]++
		}
		start = i + len(string(r))
	}
}

// addProse counts paragraphs, headings, cells, items and code. Blocks that are
// mostly links are menus, which any converter may drop.
func (w Words) addProse(n *html.Node) {
	for child := range n.ChildNodes() {
		switch {
		case child.Type != html.ElementNode || isChrome(child):
		case isProse(child) && !hasProse(child):
			if text := textOf(child); 2*linkedLength(child) < len(text) {
				w.add(text)
			}
		default:
			w.addProse(child)
		}
	}
}

func isProse(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Pre, atom.Li, atom.Td, atom.Dd, atom.H1, atom.H2, atom.H3, atom.H4:
		return true
	}
	return false
}

func hasProse(n *html.Node) bool {
	for d := range n.Descendants() {
		if isProse(d) {
			return true
		}
	}
	return false
}

func linkedLength(n *html.Node) int {
	length := 0
	for child := range n.ChildNodes() {
		if child.DataAtom == atom.A {
			length += len(textOf(child))
		} else {
			length += linkedLength(child)
		}
	}
	return length
}

// isChrome reports whether n is hidden or surrounds the content.
func isChrome(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Nav, atom.Header, atom.Footer, atom.Aside, atom.Form, atom.Dialog, atom.Button,
		atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Svg, atom.Math:
		return true
	}
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		switch a.Key {
		case "hidden":
			return true
		case "aria-hidden":
			return a.Val == "true"
		case "role":
			return slices.Contains([]string{"navigation", "banner", "contentinfo", "complementary", "dialog"}, a.Val)
		case "style":
			return strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none")
		}
		return false
	})
}

func mainContent(root *html.Node) *html.Node {
	var articles []*html.Node
	for n := range root.Descendants() {
		if n.DataAtom == atom.Main || attr(n, "role") == "main" {
			return n
		}
		if n.DataAtom == atom.Article {
			articles = append(articles, n)
		}
	}
	if len(articles) == 1 {
		return articles[0]
	}
	return root
}

// textOf leaves out a link inside a link, which would be copied once for each level.
func textOf(root *html.Node) string {
	var b strings.Builder
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		for child := range n.ChildNodes() {
			switch {
			case child.Type == html.TextNode:
				b.WriteString(child.Data)
			case child.DataAtom == atom.A && root.DataAtom == atom.A:
			case child.DataAtom == atom.Br || child.DataAtom == atom.Div:
				b.WriteByte(' ')
				walk(child)
			case !isChrome(child):
				walk(child)
			}
		}
	}
	walk(root)
	return b.String()
}
