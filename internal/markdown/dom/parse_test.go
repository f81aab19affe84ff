package dom

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// outline writes a tree without what the scanner may leave out: white space,
// comments, and the content of scripts and their like.
func outline(out *strings.Builder, n *html.Node, withAttributes bool) {
	if n.Type == html.TextNode {
		out.WriteString(strings.Map(func(r rune) rune {
			if r <= ' ' {
				return -1
			}
			return r
		}, n.Data))
	}
	if n.Type != html.ElementNode {
		return
	}
	fmt.Fprintf(out, "<%s", n.Data)
	attributes := slices.SortedStableFunc(slices.Values(n.Attr), func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) })
	for i, a := range attributes {
		// The parser keeps two names that become equal when it replaces a NUL. Neither is ever read.
		if withAttributes && i < maxAttributes && !strings.Contains(a.Key, "\ufffd") {
			fmt.Fprintf(out, " %s=%q", a.Key, a.Val)
		}
	}
	out.WriteByte('>')
	if !slices.Contains([]atom.Atom{atom.Script, atom.Style, atom.Noembed, atom.Textarea, atom.Iframe}, n.DataAtom) {
		for child := range n.ChildNodes() {
			outline(out, child, withAttributes)
		}
	}
	out.WriteString("</>")
}

// plain copies a tree back into the parser's type, with the first of each attribute.
func plain(n *Node) *html.Node {
	if !n.IsElement() {
		if n.IsText() {
			return &html.Node{Type: html.TextNode, Data: n.Data}
		}
		return &html.Node{Type: html.CommentNode}
	}
	copied := &html.Node{Type: html.ElementNode, Data: n.Name, DataAtom: n.Tag}
	for _, a := range n.list {
		if !slices.ContainsFunc(copied.Attr, func(b html.Attribute) bool { return b.Key == a.Key }) {
			copied.Attr = append(copied.Attr, a)
		}
	}
	for child := n.First; child != nil; child = child.Next {
		copied.AppendChild(plain(child))
	}
	return copied
}

var (
	indentation = regexp.MustCompile(`>\s+(<|$)`)
	formatting  = regexp.MustCompile(`(?i)<(a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b`)
)

// differsOnPurpose reports whether a page has something that the scanner treats unlike the parser.
func differsOnPurpose(source []byte) bool {
	has := func(word string) bool { return bytes.Contains(bytes.ToLower(source), []byte(word)) }
	return indentation.Match(source) && formatting.Match(source) || // which would reopen the element earlier
		has("<svg") || // emptied
		has("<math") || // in which a script or a style is not raw text
		has("<frameset") || // likewise
		has("<noscript") && (has("<iframe") || !bytes.HasPrefix(source, []byte("<body>"))) || // ends an iframe, and starts the body
		has("<input") && has("<table") || // the parser's place for it depends on its type
		has("<template") && has("<col")
}

func compareWithParser(t *testing.T, source []byte) {
	doc, _, err := parse(progress{src: source, faithful: true, bypassing: true})
	if err != nil || differsOnPurpose(source) {
		return
	}
	defer doc.Release()
	tree, err := html.ParseWithOptions(bytes.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return
	}
	// The parser merges the attributes of a repeated html or body tag; the scanner keeps the first's.
	lower := bytes.ToLower(source)
	withAttributes := bytes.Count(lower, []byte("<html")) < 2 && bytes.Count(lower, []byte("<body")) < 2
	var got, want strings.Builder
	outline(&got, plain(doc.Root), withAttributes)
	for n := range tree.ChildNodes() {
		outline(&want, n, withAttributes)
	}
	if got.String() != want.String() {
		t.Errorf("%q\n got %s\nwant %s", source, &got, &want)
	}
}

var pieces = []string{
	" a run long enough to be bypassed ", "1", "a", " ", "\n", "\r", "<", ">", "</", "/", "=", `"`, "'", "&", "amp", "&copy", ";", "-", "!", "\x00",
	"<!--", "-->", "--!>", "<!-->", "<!--$-->", "<?", "<!doctype html>", "<![CDATA[", "]]>",
	"<p", "<p>", "</p>", "<B class=x>", "</b>", "<a href=", "</a>", "<a>", "<span>", "</span>", "<i>&lt;</i>", "<img>", " id=", "<br/>", "<pre>", "<li>", "<table>", "<td>", "</table>", "<select>", "<template>",
	"<script>", "<SCRIPT ", "</script>", "</script ", "<style>", "</style>", "<title>", "</title>", "<textarea>", "</textarea>",
	"<iframe>", "</iframe>", "<noscript>", "</noscript>", "<xmp>", "</xmp>", "<link>", "<body ",
}

func TestScannerAgreesWithParser(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30000 {
		source := []byte(strings.Repeat("<body>", random.IntN(2)))
		for range 1 + random.IntN(12) {
			source = append(source, pieces[random.IntN(len(pieces))]...)
		}
		compareWithParser(t, source)
	}
}

// Most elements never reach the parser, and must still stand where it would have put them.
func TestBypassedElementsStandWhereTheParserPutsThem(t *testing.T) {
	names := strings.Fields("div div p p ul ol li li h1 h2 a b i span button section figure blockquote table tr td dl dd form select option label pre")
	random := rand.New(rand.NewPCG(7, 8))
	var element func(source []byte, depth int) []byte
	element = func(source []byte, depth int) []byte {
		name := names[random.IntN(len(names))]
		source = append(source, "<"+name+">"...)
		for range random.IntN(4) {
			if depth > 0 && random.IntN(3) > 0 {
				source = element(source, depth-1)
			} else {
				source = append(source, 'x')
			}
		}
		if random.IntN(8) > 0 {
			source = append(source, "</"+name+">"...)
		}
		return source
	}
	for range 20000 {
		if compareWithParser(t, element(element([]byte("<body>"), 3), 1)); t.Failed() {
			return
		}
	}
}

func FuzzScannerAgreesWithParser(f *testing.F) {
	f.Add([]byte(strings.Join(pieces, "")))
	f.Add([]byte(`<script><!--<script></script>--></script><a href="?a&copy=1&lt;" HREF=b c = 'd'/>e<svg><title>f</title></svg>`))
	f.Add([]byte("\xdc<!>\xae"))
	f.Add([]byte("<A \ufffd=0 \x00>"))
	// The scanner is for decoded text. Of stray bytes either side of a comment it could make a character.
	f.Fuzz(func(t *testing.T, source []byte) { compareWithParser(t, bytes.ToValidUTF8(source, []byte("\ufffd"))) })
}

func TestWhatIsCutLeavesTheRest(t *testing.T) {
	for source, want := range map[string]string{
		`a<svg><g><svg></svg><text>x</text></g><title>b</title></svg>c`: "abc",
		`a<svg/>b`:                            "ab",
		`a<svg><!-- </svg> --><path/></svg>b`: "ab",
		`a<svg><foreignObject><p>x</p></foreignObject></svg>b`: "ab",
		`<div>a<svg><path></div>b`:                             "a b",
		`a<noscript><iframe src=x /></noscript>b`:              "ab",
		`a<<script></script>b>`:                                "a<b>",
		`&am<style></style>p;`:                                 "&amp;",
		"<p>a run long enough to be bypassed</p>\xff0\xff":     "a run long enough to be bypassed \ufffd0\ufffd",
		"<b>a</b>\n  <b>b</b>":                                 "a b",
	} {
		doc, err := Parse([]byte(source), Selectors{}, false)
		if err != nil {
			t.Fatal(err)
		}
		if got := doc.Root.Text(); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestSkim(t *testing.T) {
	for source, want := range map[string]string{
		`<nav>x<nav>x</nav><!-- </nav> --><script>"</nav>"</script>x</nav>a<main><nav>b</nav></main><footer>x</footer>`: "a b",
		`<header><h1>a</h1></header><nav>x</nav><main>b</main>`:                                                         "a b",
		`<nav>a<main>b</main>`: "a b",
		`<nav>a</nav>`:         "a",
	} {
		doc, err := Parse([]byte(source), Selectors{}, true)
		if err != nil {
			t.Fatal(err)
		}
		if got := doc.Root.Text(); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
