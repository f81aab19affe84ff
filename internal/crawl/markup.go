package crawl

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/htmltext"
	"example.org/agentready/internal/pagekind"
)

// maxLinks is how many of a page's distinct links are followed: a table of
// contents for as many pages as a crawl takes by default.
const maxLinks = 10_000

// markup is where a page's HTML points a crawler. Addresses are as written.
type markup struct {
	base, canonical string
	// refresh is where the page sends its visitor at once.
	refresh string
	links   []string
}

var immediateRefresh = regexp.MustCompile(`(?i)^\s*[01](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)`)

func readMarkup(page []byte, contentType string) markup {
	var m markup
	text := bytes.NewReader(htmltext.Decode(page, contentType))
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
		case atom.Base, atom.Link, atom.Meta:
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
	case tag == atom.Meta && a.name == "refresh":
		if match := immediateRefresh.FindStringSubmatch(a.content); match != nil {
			m.refresh = strings.TrimSpace(match[1])
		}
	}
}

type attributes struct {
	href, content string
	rel, name     string // in lower case
	// forbidden marks a link that is not to be followed.
	forbidden bool
}

func readAttributes(tokens *html.Tokenizer) attributes {
	var a attributes
	for more := true; more; {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		value = bytes.TrimSpace(value)
		a.forbidden = a.forbidden || pagekind.ForbidsLink(string(key), string(value))
		switch string(key) {
		case "href", "src":
			a.href = string(value)
		case "content":
			a.content = string(value)
		case "rel":
			a.rel = strings.ToLower(string(value))
		case "name", "http-equiv":
			a.name = strings.ToLower(string(value))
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
