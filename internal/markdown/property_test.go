package markdown_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"example.org/agentready/internal/markdown"
)

// shown returns the characters other than white space that a browser shows of source.
func shown(t testing.TB, source string) string {
	var text strings.Builder
	for n := range must(html.Parse(strings.NewReader(source)))(t).Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), "")
}

// Whatever signs a page's text has, a Markdown reader must show the same text.
func TestTextSurvivesReadingBack(t *testing.T) {
	pieces := []string{
		"a", "b", "é", "1", "1.", "2)", " ", " ", " ", "*", "**", "_", "__", "`", "~", "~~", "[", "]", "(", ")", "!", "#", "-", "+", "=", "|", ":", "^", `\`,
		"&lt;", "&gt;", "&amp;", "amp;", "x@y.z", "/", "---", "[x]", "<br>", "<br>",
		"<b>", "</b>", "<i>", "</i>", "<s>", "</s>", "<a href=/l>", "</a>", "<code>c</code>", "<code>`|</code>", "<span>", "</span>",
	}
	blocks := []string{"<p>%", "<h2>%</h2>", "<ul><li>%</ul>", "<blockquote>%</blockquote>", "<table><tr><th>h<th>i<tr><td>%<td>z</table>"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text strings.Builder
		for range 1 + random.IntN(10) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		source := strings.Replace(blocks[random.IntN(len(blocks))], "%", text.String(), 1)
		doc := convert(t, source)
		if got, want := shown(t, readBack(t, doc.Body)), shown(t, source); got != want {
			t.Errorf("%s became %q, which reads %s", source, doc.Body, got)
		}
	}
}

// However elements nest, each word comes out once, and nothing becomes structure by accident.
func TestTagSoupKeepsWordsAndStructure(t *testing.T) {
	tags := []string{
		"p", "div", "h2", "h3", "ul", "ol", "ol start=7", "li", "li", "dl", "dt", "dd", "blockquote", "pre", "code", "table", "tr", "td", "th", "caption",
		"td colspan=2", "a href=/l", "b", "i", "s", "sup", "br", "hr", "details", "summary", "div class=admonition", "span class=line",
		"img src=/i.png alt='a]'", "input type=checkbox", "math", "mi", "q",
	}
	signs := []string{"", "", "", " ", "# ", "- ", "1. ", "```", "\n", "\n\n    ", "&lt;b&gt;", "|", "==="}
	random := rand.New(rand.NewPCG(5, 6))
	for range 10000 {
		var source strings.Builder
		words := 0
		for range 1 + random.IntN(14) {
			switch tag := tags[random.IntN(len(tags))]; random.IntN(6) {
			case 0:
				source.WriteString("</" + strings.Fields(tag)[0] + ">")
			case 1, 2:
				words++
				fmt.Fprintf(&source, "%sw%dw", signs[random.IntN(len(signs))], words)
			default:
				source.WriteString("<" + tag + ">")
			}
		}
		doc := convert(t, source.String())
		checkStructure(t, doc)
		read := readBack(t, doc.Body)
		for word := 1; word <= words; word++ {
			if !strings.Contains(read, fmt.Sprintf("w%dw", word)) {
				t.Errorf("word %d is lost", word)
			}
		}
		if t.Failed() {
			t.Fatalf("%q became %q", &source, doc.Body)
		}
	}
}

func FuzzConvert(f *testing.F) {
	for _, file := range samplePages(f) {
		f.Add(string(must(os.ReadFile(file))(f)))
	}
	c := must(markdown.New(markdown.Options{}))(f)
	f.Fuzz(func(t *testing.T, source string) {
		doc, err := c.Convert(pageOf(source))
		if errors.Is(err, markdown.ErrNoContent) || errors.Is(err, markdown.ErrTooComplex) && !strings.Contains(err.Error(), "internal error") {
			return
		}
		check(t, err)
		checkStructure(t, doc)
	})
}
