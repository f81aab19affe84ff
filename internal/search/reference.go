package search

import (
	"encoding/binary"
	"hash/fnv"
	"net/url"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"

	"example.org/agentready/internal/urlpath"
)

// maxReferences is a list of contents for as many pages as a crawl takes by default.
const maxReferences = 10_000

// A reference is a link in a page's text to another page of the site.
type reference struct {
	// path is escaped.
	path, text string
	// entry marks a link that is an entry in a list of contents, and group is what that stands under.
	entry bool
	group string
}

// Link is a page's link to this site.
type Link struct {
	// Path is escaped, as the link has it. It may be of no page.
	Path string
	// InList marks an entry in a list of contents. Group is the heading or the
	// outer item that it stands under, as plain text, or empty.
	InList bool
	Group  string
}

// navigationOf returns the entries of a page's lists, and then all its links.
func navigationOf(references []reference, paths []string) (links []Link) {
	for _, r := range references {
		if r.entry {
			links = append(links, Link{Path: r.path, InList: true, Group: r.group})
		}
	}
	for _, path := range paths {
		links = append(links, Link{Path: path[max(0, strings.IndexByte(path, '/')):]})
	}
	return links
}

func navigationDigest(c Content) string {
	hash := fnv.New64a()
	for _, link := range navigationOf(c.references, c.Links) {
		hash.Write([]byte(link.Path + " " + link.Group + "\n"))
	}
	return strconv.FormatUint(hash.Sum64(), 36)
}

type referenceFinder struct {
	origin, own string
	found       []reference
	seen        map[reference]bool
	// chapter is the last item of an outermost list, which heads the items nested in it.
	chapter      string
	chapterEntry int
}

func newReferenceFinder(address string) *referenceFinder {
	f := &referenceFinder{seen: make(map[reference]bool)}
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		f.origin, f.own = u.Scheme+"://"+u.Host, u.EscapedPath()
	}
	return f
}

func (f *referenceFinder) add(b *block, in *section) {
	depth, group := b.depth(), ""
	for s := in; s != nil && group == ""; s = s.parent {
		if s.rank > 1 && s.link == "" && s.container.Kind() == ast.KindDocument {
			group = s.names[0]
		}
	}
	switch {
	case depth == 0:
		f.chapter = ""
	case depth == 1 && b.item() != nil:
		// Of terms that share an item, the last is the one that the nested items belong to.
		last := strings.Join(strings.Fields(b.lines[strings.LastIndexByte(b.lines, '\n')+1:]), " ")
		if f.chapter, f.chapterEntry = "", len(f.found)+strings.Count(b.lines, "\n"); len(last) <= maxHeadingBytes/2 {
			f.chapter = last
		}
	}
	for _, link := range b.links {
		path, ok := strings.CutPrefix(link.address, f.origin)
		path, _, _ = strings.Cut(path, "#")
		if !ok || !strings.HasPrefix(path, "/") || path == f.own || strings.ContainsAny(path, "? \t\n") {
			continue
		}
		r := reference{path: path, text: shorten(strings.Join(strings.Fields(link.text), " "), maxHeadingBytes/2)}
		if r.entry = link.opens && (b.item() != nil || b.isTable() || b.linked*2 > len(b.plain)); r.entry {
			r.group = group
		}
		if r.entry && depth > 1 && f.chapter != "" {
			if f.chapterEntry < len(f.found) {
				head := &f.found[f.chapterEntry]
				if head.path == path { // a section of the chapter's own page
					r.entry, r.group = false, ""
				} else {
					head.group = f.chapter
				}
			}
			if r.entry {
				r.group = f.chapter
			}
		}
		if !f.seen[r] && len(f.found) < maxReferences {
			f.seen[r], f.found = true, append(f.found, r)
		}
	}
}

// An address stands for all the ways to write a link to one page.
type address uint64

const addressBytes = 8

func addressOf(path string) address {
	hash := fnv.New64a()
	hash.Write([]byte(urlpath.Key(path)))
	return address(hash.Sum64())
}

// linkTerm is the term for a word in a link. Those of one word stand together in the index.
func linkTerm(word string, to address) string {
	return string(binary.BigEndian.AppendUint64([]byte(word+" "), uint64(to)))
}
