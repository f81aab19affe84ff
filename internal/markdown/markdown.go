// Package markdown turns an HTML page into the Markdown an agent reads: the
// content with its structure, and none of the site's chrome.
package markdown

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/htmltext"
	"example.org/agentready/internal/markdown/dom"
	"example.org/agentready/internal/markdown/extract"
	"example.org/agentready/internal/markdown/render"
)

const (
	// MaxSize is the largest page, in bytes, whatever the caller allows.
	MaxSize = 64 << 20
	// The Markdown may be maxGrowth times the HTML and growthAllowance more.
	// Only a long address repeated in short links, or a sparse table, comes near.
	maxGrowth       = 4
	growthAllowance = 1 << 20
)

const (
	shellNotice    = "This page needs JavaScript to show its content, which is not in its HTML."
	notFoundNotice = "There is no page at this address."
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
	// The CSS selector of a page's main content. By default, and on pages
	// where it matches nothing, the converter finds the content itself.
	Select string `json:"select,omitempty"`

	// CSS selectors of elements to leave out.
	Drop []string `json:"drop,omitempty"`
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
	// Selected reports that Options.Select chose the content.
	Selected bool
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
	selectors dom.Selectors
}

// New returns a Converter, or an error that names the selector it cannot read.
func New(opts Options) (*Converter, error) {
	c := new(Converter)
	if opts.Select != "" {
		content, err := cascadia.ParseGroup(opts.Select)
		if err != nil {
			return nil, fmt.Errorf("select %q is not a CSS selector: %w", opts.Select, err)
		}
		c.selectors.Select = content.Match
	}
	var drop cascadia.SelectorGroup
	for _, source := range opts.Drop {
		group, err := cascadia.ParseGroup(source)
		if err != nil {
			return nil, fmt.Errorf("drop %q is not a CSS selector: %w", source, err)
		}
		drop = append(drop, group...)
	}
	if drop != nil {
		c.selectors.Drop = drop.Match
	}
	return c, nil
}

// Convert converts a page. The same page always gives the same bytes.
func (c *Converter) Convert(page Page) (*Document, error) {
	return c.convert(page, nil)
}

func (c *Converter) convert(page Page, note func(*dom.Node, bool, string)) (doc *Document, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			doc, err = nil, fmt.Errorf("%w: internal error: %v", ErrTooComplex, cause)
		}
	}()
	if page.HTML, err = decode(page); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTooComplex, err)
	}
	if doc, err = c.attempt(page, note, note == nil); errors.Is(err, errSkimmed) {
		return c.attempt(page, note, false)
	}
	return doc, err
}

// errSkimmed means that the content is not in the main element, so what was skimmed around that may matter.
var errSkimmed = errors.New("skimmed too much")

// attempt converts a page that is in UTF-8.
func (c *Converter) attempt(page Page, note func(*dom.Node, bool, string), skim bool) (*Document, error) {
	tree, err := dom.Parse(page.HTML, c.selectors, skim)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTooComplex, err)
	}
	defer tree.Release()

	address := cmp.Or(page.URL, new(url.URL))
	meta, linked := readMetadata(tree.Root), readLinkedData(tree.LinkedData)
	base, canonical := meta.addresses(address)
	product, isProduct := findProduct(&linked, &meta)
	doc := &Document{
		Title:       cmp.Or(meta.title, meta.first("og:title")),
		Description: dom.Shorten(meta.first("description", "og:description"), maxDescription),
		SiteName:    dom.Shorten(meta.first("og:site_name", "application-name"), maxTitle),
		Canonical:   canonical,
	}
	doc.Title = dom.Shorten(doc.Title, maxTitle)
	content, err := extract.From(extract.Page{
		Document:   tree,
		Title:      doc.Title,
		Home:       address.Host != "" && strings.Trim(address.Path, "/") == "" && address.RawQuery == "",
		Product:    isProduct,
		Discussion: meta.isDiscussion(&linked, canonical) || issueAddress.MatchString(address.Path),
		IsNextPage: nextPageTest(address, base),
		Note:       note,
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTooComplex, err)
	}
	if tree.Skimmed && content.Root.Tag != atom.Main {
		return nil, errSkimmed
	}
	doc.Selected = content.Selected
	switch target := meta.redirect(address, base); {
	case target != "":
		line := dom.NewElement(atom.P, "This page redirects to ")
		line.Insert(dom.NewLink(target, target), nil)
		content.Prepend(line)
	case tree.NotFound:
		content, isProduct = extract.Content{Root: dom.NewElement(atom.P, notFoundNotice)}, false
	case content.State == extract.Hidden:
		return nil, ErrNoContent
	case content.State == extract.Shell:
		doc.Shell = true
		content = doc.shell()
	}
	if isProduct {
		content.Prepend(product.facts(content))
	} else if items := missingItems(tree.LinkedData, content.Root); items != nil && !content.Selected {
		content.Root.Insert(items, nil)
	}

	var head []byte
	doc.Markdown, err = render.Markdown(content.Root, base, maxGrowth*len(page.HTML)+growthAllowance, func(headings []render.Heading) []byte {
		doc.setHeadings(headings)
		head = doc.head(page.Index)
		return head
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTooComplex, err)
	}
	doc.Body = doc.Markdown[len(head):]
	return doc, nil
}

func decode(page Page) ([]byte, error) {
	if len(page.HTML) > MaxSize {
		return nil, fmt.Errorf("more than %d MiB", MaxSize>>20)
	}
	return htmltext.Decode(page.HTML, page.ContentType), nil
}

// shell returns all that can honestly be said of a page that scripts would fill.
func (d *Document) shell() extract.Content {
	root, heading := dom.NewElement(atom.Div, ""), dom.NewElement(atom.H1, d.Title)
	root.Insert(heading, nil)
	root.Insert(dom.NewElement(atom.P, d.Description), nil)
	root.Insert(dom.NewElement(atom.P, shellNotice), nil)
	return extract.Content{Root: root, Heading: heading}
}

func (d *Document) setHeadings(headings []render.Heading) {
	for _, heading := range headings {
		d.Headings = append(d.Headings, Heading(heading))
	}
	if d.Title == "" && len(headings) > 0 {
		d.Title = dom.Shorten(headings[0].Text, maxTitle)
	}
}

// head returns what stands before Body in Markdown.
func (d *Document) head(index string) []byte {
	// Go's quoted strings are YAML's too. The title is always there, so that there is always front matter.
	head := strconv.AppendQuote([]byte("---\ntitle: "), d.Title)
	if d.Description != "" {
		head = strconv.AppendQuote(append(head, "\ndescription: "...), d.Description)
	}
	if d.Canonical != "" {
		head = strconv.AppendQuote(append(head, "\nurl: "...), d.Canonical)
	}
	head = append(head, "\n---\n\n"...)
	if index != "" {
		head = append(head, "> For an index of this site, see [llms.txt]("+render.Destination(index)+").\n\n"...)
	}
	return head
}
