package markdown_test

import (
	"bytes"
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"

	"example.org/agentready/internal/markdown"
)

const utf8HTML = "text/html; charset=utf-8"

var reader = goldmark.New(
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList, extension.Footnote),
	goldmark.WithRendererOptions(html.WithUnsafe()),
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func pageOf(source string) markdown.Page {
	return markdown.Page{HTML: []byte(source), ContentType: utf8HTML, URL: &url.URL{Scheme: "https", Host: "site.example", Path: "/docs/page"}}
}

func convert(t testing.TB, source string) *markdown.Document {
	t.Helper()
	return must(must(markdown.New(markdown.Options{}))(t).Convert(pageOf(source)))(t)
}

// readBack returns the HTML that a Markdown reader makes of body.
func readBack(t testing.TB, body []byte) string {
	var out bytes.Buffer
	check(t, reader.Convert(body, &out))
	return out.String()
}

func nodes(body []byte) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		_ = ast.Walk(reader.Parser().Parse(text.NewReader(body)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if entering && !yield(n) {
				return ast.WalkStop, nil
			}
			return ast.WalkContinue, nil
		})
	}
}

var (
	ownTags     = regexp.MustCompile(`^(<br>|</?(sup|sub|del)>)$`)
	absoluteURL = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	unsafeURL   = regexp.MustCompile(`(?i)^(javascript|data|vbscript):`)
)

// checkStructure holds a document to what is promised of every page.
func checkStructure(t testing.TB, doc *markdown.Document) {
	t.Helper()
	if !utf8.Valid(doc.Markdown) || bytes.ContainsFunc(doc.Markdown, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }) {
		t.Errorf("not clean UTF-8: %q", doc.Markdown)
	}
	head, _, _ := bytes.Cut(doc.Markdown, []byte("\n---\n"))
	var front struct{ Title, Description, URL string }
	check(t, yaml.Unmarshal(head, &front))
	if front.Title != doc.Title || front.Description != doc.Description || front.URL != doc.Canonical || !bytes.HasSuffix(doc.Markdown, doc.Body) {
		t.Errorf("front matter %+v does not match the document", front)
	}

	var got, want []int
	for _, heading := range doc.Headings {
		want = append(want, heading.Level)
	}
	for n := range nodes(doc.Body) {
		var target []byte
		switch n := n.(type) {
		case *ast.Heading:
			got = append(got, n.Level)
		case *ast.Link:
			target = n.Destination
		case *ast.Image:
			target = n.Destination
		case *ast.RawHTML:
			if tag := n.Segments.Value(doc.Body); !ownTags.Match(tag) {
				t.Errorf("text became the tag %s", tag)
			}
		case *ast.HTMLBlock, *ast.CodeBlock:
			t.Errorf("text became a block of kind %s: %.200q", n.Kind(), n.Lines().Value(doc.Body))
		}
		if target != nil && (!absoluteURL.Match(target) || unsafeURL.Match(target)) {
			t.Errorf("link to %q", target)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("a reader finds headings of levels %v, and Headings has %v", got, want)
	}
}

func firstDifference(got, want []byte) string {
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	i = max(0, i-40)
	return fmt.Sprintf("got %.160q, want %.160q", got[i:], want[i:])
}
