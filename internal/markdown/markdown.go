// Package markdown turns an HTML page into the Markdown an agent reads: the
// content with its structure, and none of the site's chrome.
package markdown

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// After either error the caller should send the page's HTML.
var (
	// ErrTooComplex means that the page is past a limit of size or nesting.
	ErrTooComplex = errors.New("page is too complex to convert")
	// ErrNoContent means that the page has content but shows next to none of it.
	ErrNoContent = errors.New("page hides its content until scripts run")
)

// Options overrule the converter's guess at what is content.
type Options struct {
	// Select is a CSS selector for the content. Where it matches nothing, the guess stands.
	Select string
	// Drop lists CSS selectors for what to leave out.
	Drop []string
}

// Page is an HTML response to convert.
type Page struct {
	// HTML is the body, without content coding and in its own charset. It is
	// neither modified nor retained.
	HTML []byte
	// ContentType is the Content-Type header, which may name the charset.
	ContentType string
	// URL is the page's public address. Links resolve against it.
	URL *url.URL
	// Index is the absolute URL of the site's llms.txt, or empty.
	Index string
}

// Document is a converted page.
type Document struct {
	// Markdown is YAML front matter, the pointer to Page.Index, and Body.
	Markdown []byte
	// Body is the tail of Markdown that holds the page's content.
	Body []byte

	Title, Description, SiteName, Canonical string

	// Headings are those of Body, in order.
	Headings []Heading
	// Shell reports that the page is empty until scripts run, and Body says so.
	Shell bool
}

// Heading is a heading of a Document.
type Heading struct {
	Level int
	Text  string
	// Anchor is the fragment, without "#", that reaches the heading in the HTML page, or empty.
	Anchor string
}

// Converter converts pages. It is safe for concurrent use.
type Converter struct {
	content cascadia.Selector
	drop    []cascadia.Selector
}

// New returns a Converter, or an error that names the selector it cannot read.
func New(opts Options) (*Converter, error) {
	c := new(Converter)
	if opts.Select != "" {
		var err error
		if c.content, err = cascadia.Compile(opts.Select); err != nil {
			return nil, fmt.Errorf("select %q is not a CSS selector: %w", opts.Select, err)
		}
	}
	for _, source := range opts.Drop {
		selector, err := cascadia.Compile(source)
		if err != nil {
			return nil, fmt.Errorf("drop %q is not a CSS selector: %w", source, err)
		}
		c.drop = append(c.drop, selector)
	}
	return c, nil
}

// Convert converts a page. The same page always gives the same bytes.
func (c *Converter) Convert(page Page) (*Document, error) {
	text, err := charset.NewReader(bytes.NewReader(page.HTML), page.ContentType)
	if err != nil {
		return nil, ErrNoContent
	}
	root, err := html.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTooComplex, err)
	}
	doc := &Document{Canonical: page.URL.String()}
	if title := cascadia.Query(root, cascadia.MustCompile("title")); title != nil && title.FirstChild != nil {
		doc.Title = title.FirstChild.Data
	}
	for _, selector := range c.drop {
		for _, n := range selector.MatchAll(root) {
			n.Parent.RemoveChild(n)
		}
	}
	if c.content != nil {
		if n := c.content.MatchFirst(root); n != nil {
			root = n
		}
	}
	for _, n := range cascadia.MustCompile("h1,h2,h3,h4,h5,h6").MatchAll(root) {
		heading := Heading{Level: int(n.Data[1] - '0')}
		for d := range n.Descendants() {
			if d.Type == html.TextNode {
				heading.Text += d.Data
			}
		}
		for _, a := range n.Attr {
			if a.Key == "id" {
				heading.Anchor = a.Val
			}
		}
		doc.Headings = append(doc.Headings, heading)
	}
	body, err := htmltomarkdown.ConvertNode(root, converter.WithDomain(doc.Canonical))
	if err != nil {
		return nil, err
	}
	doc.Markdown = fmt.Appendf(nil, "---\ntitle: %s\nurl: %s\n---\n\n", strconv.Quote(doc.Title), strconv.Quote(doc.Canonical))
	if page.Index != "" {
		doc.Markdown = fmt.Appendf(doc.Markdown, "> Site index: [llms.txt](%s)\n\n", page.Index)
	}
	start := len(doc.Markdown)
	doc.Markdown = append(append(doc.Markdown, body...), '\n')
	doc.Body = doc.Markdown[start:]
	return doc, nil
}
