package markdown

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// Front matter comes before the content, so a page cannot fill it without end.
const (
	maxTitle       = 300
	maxDescription = 1000
	maxAddress     = 2048
)

// metadata is what a page says about itself.
type metadata struct {
	title, base, canonical, next, refresh, language string
	// named has the content of meta elements, by lower-case name or property.
	named map[string]string
	// marked has the elements that give a date or an author in the text, by the property's name in schema.org.
	marked map[string][]*dom.Node
	// items has the elements that declare a type in microdata, the first of each.
	items map[string]*dom.Node
}

func readMetadata(root *dom.Node) metadata {
	m := metadata{named: map[string]string{}, items: map[string]*dom.Node{}, marked: map[string][]*dom.Node{}, language: root.Attr("lang")}
	// Scripts and invalid markup push much of this out of the head.
	for n := range root.Descendants() {
		switch {
		case n.Tag == atom.Title && m.title == "":
			m.title = n.Text()
		case n.Serial == 0:
		case n.Tag == atom.Base && m.base == "":
			m.base = n.Attr("href")
		case n.Tag == atom.Link && m.canonical == "" && strings.EqualFold(n.Attr("rel"), "canonical"):
			m.canonical = n.Attr("href")
		case n.Tag == atom.Link && m.next == "" && strings.EqualFold(n.Attr("rel"), "next"):
			m.next = n.Attr("href")
		case (n.Tag == atom.Time || n.Tag == atom.Meta || n.Tag == atom.A) && creditOf(n) != "":
			m.marked[creditOf(n)] = append(m.marked[creditOf(n)], n)
		case n.Tag == atom.Meta && strings.EqualFold(n.Attr("http-equiv"), "refresh"):
			if m.refresh == "" && n.Parent.Tag != atom.Noscript {
				m.refresh = n.Attr("content")
			}
		case n.Tag == atom.Meta:
			for _, key := range []string{"name", "property"} {
				if name := strings.ToLower(n.Attr(key)); name != "" && m.named[name] == "" {
					m.named[name] = n.Attr("content")
				}
			}
		case n.Has("itemtype"):
			if kind := schemaName(n.Attr("itemtype")); kind != "" && m.items[kind] == nil {
				m.items[kind] = n
			}
		}
	}
	return m
}

// first returns the first of the named values that is there, on one line.
func (m *metadata) first(names ...string) string {
	for _, name := range names {
		if value := dom.OneLine(m.named[name]); value != "" {
			return value
		}
	}
	return ""
}

// addresses returns what the page's links resolve against, and its canonical
// URL. An origin behind a proxy often names itself there by a host or scheme
// that visitors cannot use, so a canonical link counts only on the page's own host.
func (m *metadata) addresses(page *url.URL) (base *url.URL, canonical string) {
	own := *page
	own.User, own.Fragment, own.RawFragment = nil, "", ""
	base = &own
	if declared, err := own.Parse(m.base); err == nil && m.base != "" && len(m.base) <= maxAddress && (isWeb(declared) || declared.Scheme == own.Scheme) {
		base = declared
	}
	declared, err := base.Parse(m.canonical)
	switch {
	case m.canonical == "" || len(m.canonical) > maxAddress || err != nil || !isWeb(declared):
		return base, own.String()
	case own.Host == "":
		if m.base == "" {
			base = declared
		}
	case !strings.EqualFold(declared.Hostname(), own.Hostname()):
		return base, own.String()
	default:
		declared.Scheme, declared.Host = own.Scheme, own.Host
	}
	declared.User, declared.Fragment, declared.RawFragment = nil, "", ""
	return base, declared.String()
}

func isWeb(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "http" }

// schemaName returns the last part of a name such as https://schema.org/InStock.
func schemaName(name string) string { return name[strings.LastIndexAny(name, "/:")+1:] }

// issueAddress matches a forge's issues and pull requests, all of whose text is comments.
var issueAddress = regexp.MustCompile(`/(issues|pulls?)/\d+/?$`)

// forumAddress matches the hosts and paths that forum software gives to a thread.
var forumAddress = regexp.MustCompile(`^https?://(www\.)?\w*forums?\.|/(forums?|threads?|discussions?|questions|comments)/|/(t|topic)/([\w-]+/)?\d|/(viewtopic|showthread)\.php`)

// mayBeForum spares most pages the slower match.
func mayBeForum(address string) bool {
	return slices.ContainsFunc([]string{"forum", "thread", "discussion", "questions", "comments", "/t/", "topic"}, func(word string) bool { return strings.Contains(address, word) })
}

func (m *metadata) isDiscussion(linked *linkedData, address string) bool {
	return linked.discussion || m.items["DiscussionForumPosting"] != nil || m.items["QAPage"] != nil ||
		mayBeForum(address) && forumAddress.MatchString(address)
}
