package markdown

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

const maxAuthor = 100

// work is the part of schema.org's vocabulary that says who wrote something, and when.
type work struct {
	Type                              values `json:"@type"`
	ID                                values `json:"@id"`
	Name, DatePublished, DateModified values
	Author                            json.RawMessage
}

var languageTag = regexp.MustCompile(`^[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8}){0,3}$`)

// setCredits reads the page's dates, author and language: from meta elements, then JSON-LD, then its text.
func (d *Document) setCredits(meta *metadata, scripts [][]byte, home bool) {
	if tag := strings.ReplaceAll(cmp.Or(meta.language, meta.first("og:locale", "dc.language")), "_", "-"); languageTag.MatchString(tag) {
		d.Language = tag
	}
	d.Published = dayOf(meta.first("article:published_time", "date", "dc.date", "dcterms.created", "citation_publication_date"))
	d.Modified = dayOf(meta.first("article:modified_time", "og:updated_time", "dcterms.modified", "last-modified"))
	d.Author = nameOf(meta.first("author", "dc.creator", "article:author"))
	if d.Published == "" || d.Author == "" {
		d.addLinkedCredits(scripts)
	}
	// Several that differ are those of a listing's items, or of comments.
	only := func(property string, read func(*dom.Node) string) (value string) {
		for _, n := range meta.marked[property] {
			if value != "" && read(n) != value {
				return ""
			}
			value = read(n)
		}
		return value
	}
	day := func(n *dom.Node) string { return dayOf(cmp.Or(n.Attr("datetime"), n.Attr("content"))) }
	if home {
		// What the home page's text dates is other pages.
		return
	}
	d.Published = cmp.Or(d.Published, only("datePublished", day))
	d.Modified = cmp.Or(d.Modified, only("dateModified", day))
	d.Author = cmp.Or(d.Author, only("author", func(n *dom.Node) string { return nameOf(n.Text()) }))
}

func (d *Document) addLinkedCredits(scripts [][]byte) {
	var pages []work
	names := map[string]string{}
	for w := range topLevel[work](scripts, `"datePublished"`, `"dateModified"`) {
		names[w.ID.String()] = w.Name.String()
		if (w.DatePublished != nil || w.DateModified != nil) && !w.Type.is("Review", "Comment", "VideoObject", "ImageObject", "Product", "WebSite") {
			pages = append(pages, w)
		}
	}
	// A page may be described as a page and as an article. More are a listing's items.
	const most = 3
	if delete(names, ""); len(pages) > most {
		return
	}
	for _, w := range pages {
		d.Published, d.Modified = cmp.Or(d.Published, dayOf(w.DatePublished.String())), cmp.Or(d.Modified, dayOf(w.DateModified.String()))
		var authors values
		_ = json.Unmarshal(w.Author, &authors)
		for _, person := range listOf[work](w.Author) {
			authors = append(authors, cmp.Or(person.Name.String(), names[person.ID.String()]))
		}
		d.Author = cmp.Or(d.Author, nameOf(joinFacts(", ", authors...)))
	}
}

// creditOf returns the property of schema.org that an element gives by microdata, a microformat or a relation, or "".
func creditOf(n *dom.Node) string {
	switch property := n.Attr("itemprop"); {
	case n.Tag == atom.A:
		if n.Attr("rel") == "author" {
			return "author"
		}
	case property == "datePublished" || property == "dateModified":
		return property
	case n.HasClass("published", "dt-published", "entry-date") || n.Parent.HasClass("wp-block-post-date"):
		return "datePublished"
	case n.HasClass("updated", "dt-updated"):
		return "dateModified"
	}
	return ""
}

// dayOf returns the day that a date starts with, if that is written year first.
func dayOf(date string) string {
	day := strings.ReplaceAll(date[:min(len(date), len(time.DateOnly))], "/", "-")
	// Systems that have no date give their first.
	if parsed, err := time.Parse(time.DateOnly, day); err != nil || parsed.Year() <= 1 || parsed.Unix() == 0 {
		return ""
	}
	return day
}

// nameOf leaves out the address of a profile, which some sites give for a name.
func nameOf(author string) string {
	if strings.Contains(author, "://") {
		return ""
	}
	return dom.Shorten(dom.OneLine(author), maxAuthor)
}
