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
	links   []link
}

var immediateRefresh = regexp.MustCompile(`(?i)^\s*[01](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)`)

func readMarkup(page []byte, contentType string) markup {
	var m markup
	text := bytes.NewReader(htmltext.Decode(page, contentType))
	seen := make(map[link]bool)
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
			if l := readAttributes(tokens).link(); l.target != "" && !seen[l] && len(m.links) < maxLinks {
				seen[l] = true
				m.links = append(m.links, l)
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
	case tag == atom.Link && a.isSequel() && a.link().target != "" && len(m.links) < maxLinks:
		m.links = append(m.links, a.link())
	case tag == atom.Meta && a.name == "refresh":
		if match := immediateRefresh.FindStringSubmatch(a.content); match != nil {
			m.refresh = strings.TrimSpace(match[1])
		}
	}
}

type attributes struct {
	href, content string
	rel, name     string // in lower case
	// forbidden marks a link that is not to be followed, and acting one that is not even to be read.
	forbidden, acting bool
	// translated marks a link with a language, and typed one with a media type.
	translated, typed bool
}

func readAttributes(tokens *html.Tokenizer) attributes {
	var a attributes
	for more := true; more; {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		value = bytes.TrimSpace(value)
		if pagekind.ForbidsLink(string(key), string(value)) {
			a.forbidden, a.acting = true, a.acting || string(key) != "rel" && string(key) != "download"
		}
		switch string(key) {
		case "hreflang":
			a.translated = true
		case "type":
			a.typed = !bytes.EqualFold(value, []byte("text/html"))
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

func (a attributes) isSequel() bool {
	return !a.typed && (a.translated || slices.Contains(strings.Fields(a.rel), "next"))
}

// link leaves out the address's fragment.
func (a attributes) link() link {
	target, _, _ := strings.Cut(a.href, "#")
	switch {
	case a.acting:
		return link{linkActing, target}
	case a.forbidden:
		return link{linkUnfollowed, target}
	case a.isSequel():
		return link{linkSequel, target}
	}
	return link{linkPlain, target}
}
