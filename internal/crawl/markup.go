package crawl

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"example.org/agentready/internal/product"
	"example.org/agentready/internal/safelink"
)

// maxLinks is how many of a page's distinct links are followed: a table of
// contents for as many pages as a crawl takes by default.
const maxLinks = 10_000

// markup is what a page's HTML says to a crawler. Addresses are as written.
type markup struct {
	directives
	base, canonical string
	// refresh is where the page sends its visitor at once.
	refresh  string
	password bool
	links    []string
}

// directives are those of robots meta tags and X-Robots-Tag.
type directives struct {
	noindex, nofollow bool
}

// valuedDirectives have a colon that does not follow a crawler's name.
var valuedDirectives = []string{"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}

// add reads a list such as "noindex, otherbot: nofollow", in which a name
// applies to the directives after it.
func (d *directives) add(list string) {
	forUs := true
	for item := range strings.SplitSeq(strings.ToLower(list), ",") {
		if name, rest, named := strings.Cut(item, ":"); named {
			name = strings.TrimSpace(name)
			if slices.Contains(valuedDirectives, name) || strings.Contains(name, " ") { // a space: the time in a date
				continue
			}
			forUs, item = name == product.Name || name == "*" || name == "robots", rest
		}
		for directive := range strings.FieldsFuncSeq(item, func(r rune) bool { return r < 'a' || r > 'z' }) {
			d.noindex = d.noindex || forUs && (directive == "noindex" || directive == "none")
			d.nofollow = d.nofollow || forUs && (directive == "nofollow" || directive == "none")
		}
	}
}

var immediateRefresh = regexp.MustCompile(`(?i)^\s*[01](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)`)

func readMarkup(page []byte, contentType string) markup {
	var m markup
	text, err := charset.NewReader(bytes.NewReader(page), contentType)
	if err != nil {
		return m
	}
	seen := make(map[string]bool)
	for tokens := html.NewTokenizer(text); ; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			return m
		}
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		name, _ := tokens.TagName()
		switch tag := atom.Lookup(name); tag {
		case atom.A, atom.Area, atom.Frame:
			if link := readAttributes(tokens).link(); link != "" && !seen[link] && len(m.links) < maxLinks {
				seen[link] = true
				m.links = append(m.links, link)
			}
		case atom.Base, atom.Link, atom.Meta, atom.Input:
			m.addElement(tag, readAttributes(tokens))
		}
	}
}

func (m *markup) addElement(tag atom.Atom, a attributes) {
	switch {
	case tag == atom.Base && m.base == "":
		m.base = a.href
	case tag == atom.Link && m.canonical == "" && slices.Contains(strings.Fields(a.rel), "canonical"):
		m.canonical = a.href
	case tag == atom.Input && a.kind == "password":
		m.password = true
	case tag == atom.Meta && (a.name == "robots" || a.name == product.Name):
		m.add(a.content)
	case tag == atom.Meta && a.name == "refresh":
		if match := immediateRefresh.FindStringSubmatch(a.content); match != nil {
			m.refresh = strings.TrimSpace(match[1])
		}
	}
}

type attributes struct {
	href, content   string
	rel, name, kind string // in lower case
	// forbidden marks a link that is not to be followed.
	forbidden bool
}

func readAttributes(tokens *html.Tokenizer) attributes {
	var a attributes
	for more := true; more; {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		value = bytes.TrimSpace(value)
		a.forbidden = a.forbidden || safelink.Forbids(string(key), string(value))
		switch string(key) {
		case "href", "src":
			a.href = string(value)
		case "content":
			a.content = string(value)
		case "rel":
			a.rel = strings.ToLower(string(value))
		case "name", "http-equiv":
			a.name = strings.ToLower(string(value))
		case "type":
			a.kind = strings.ToLower(string(value))
		}
	}
	return a
}

// link returns the address to follow, without its fragment, or "".
func (a attributes) link() string {
	if a.forbidden {
		return ""
	}
	link, _, _ := strings.Cut(a.href, "#")
	return link
}
