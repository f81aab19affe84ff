package wellknown

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/twin"
	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown/internal/format"
	"example.org/agentready/wellknown/internal/llms"
	"example.org/agentready/wellknown/internal/prose"
)

// sitemapPartSize is a fifth of what the protocol allows, so that a part is quick to fetch.
const sitemapPartSize = 10_000

// Page is a public page of a site.
type Page struct {
	// Path is escaped, and may have a query.
	Path               string
	Title, Description string
	// Language is a tag such as de or pt-BR, or empty.
	Language string
	// Links returns the entries of the page's lists of contents and then its other
	// links, each in order. They give llms.txt its order and its sections. It
	// may be nil, and is called for a few hundred pages of each language and version at most.
	Links func() []Link
	// LastMod is when the page last changed, or zero if that is not known.
	LastMod time.Time
	// NoTwin says that the page has no .md URL, though the site's others have.
	NoTwin bool
	// Mirror says that the page's original is on another site, so that the sitemap leaves it out.
	Mirror bool
}

// Link is a page's link to its own site.
type Link struct {
	// Path is escaped.
	Path string
	// InList marks an entry in a list of contents. Group is the heading or the
	// outer item that it stands under, as plain text, or empty.
	InList bool
	Group  string
}

// listable returns the pages in order of path, each once, without any whose address is too long to list.
func (s Site) listable(pages []Page) []Page {
	pages = slices.DeleteFunc(slices.Clone(pages), func(p Page) bool {
		return !strings.HasPrefix(p.Path, "/") || len(s.url(p.Path)) > maxURL
	})
	slices.SortStableFunc(pages, func(a, b Page) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(pages, func(a, b Page) bool { return a.Path == b.Path })
}

// Sitemap returns /sitemap.xml and, for a large site, the parts under
// /_agent/sitemap/ of which it is then the index, by path.
func (s Site) Sitemap(pages []Page) map[string]*Document {
	if pages = slices.DeleteFunc(s.listable(pages), func(p Page) bool { return p.Mirror }); len(pages) <= sitemapPartSize {
		return map[string]*Document{urlpath.Sitemap: s.sitemapFile("urlset", "url", pages)}
	}
	documents := map[string]*Document{}
	var parts []Page
	for listed := range slices.Chunk(pages, sitemapPartSize) {
		part := Page{Path: fmt.Sprintf("%s%d.xml", urlpath.SitemapFolder, len(parts)+1)}
		documents[part.Path] = s.sitemapFile("urlset", "url", listed)
		parts = append(parts, part)
	}
	documents[urlpath.Sitemap] = s.sitemapFile("sitemapindex", "sitemap", parts)
	return documents
}

func (s Site) sitemapFile(root, element string, pages []Page) *Document {
	var out bytes.Buffer
	fmt.Fprintf(&out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<%s xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n", root)
	for _, page := range pages {
		fmt.Fprintf(&out, "<%s><loc>%s</loc>", element, html.EscapeString(s.url(page.Path)))
		if page.LastMod.Unix() > 0 { // reproducible builds date their files to 1970
			fmt.Fprintf(&out, "<lastmod>%s</lastmod>", page.LastMod.UTC().Format(time.RFC3339))
		}
		fmt.Fprintf(&out, "</%s>\n", element)
	}
	fmt.Fprintf(&out, "</%s>\n", root)
	return newDocument(format.XML, out.Bytes(), shortLife)
}

// LLMsText returns /llms.txt and the further files under /_agent/llms/ that it
// links, by path. Those hold other languages and versions, and what does not fit in 50,000 characters.
func (s Site) LLMsText(pages []Page) map[string]*Document {
	guide := fmt.Sprintf("Use this site when a task needs information from %s, or names one of its URLs.\n", s.host())
	if how := s.howToRead() + s.howToFind() + s.howToAct(); how != "" {
		guide += "\n" + how
	}
	summary := cmp.Or(prose.Line(s.Description, maxDescription), "The public pages of "+s.host()+".")
	return s.llmsFiles(llms.Site{Folder: "/", Summary: summary, Guide: guide}, s.listable(pages))
}

// FolderLLMsText is LLMsText for the pages under a folder, which is an escaped
// path with a slash at each end. It returns nothing if there are none.
func (s Site) FolderLLMsText(folder string, pages []Page) map[string]*Document {
	if folder == "/" {
		return s.LLMsText(pages)
	}
	var within []Page
	hasPages := false
	for _, page := range pages {
		under := strings.HasSuffix(folder, "/") && strings.HasPrefix(page.Path, folder)
		if hasPages = hasPages || under; under || page.Path+"/" == folder {
			within = append(within, page)
		}
	}
	if within = s.listable(within); !hasPages || len(within) == 0 {
		return nil
	}
	site := llms.Site{Folder: folder, Summary: "The pages under " + s.url(folder)}
	if s.HasLLMsText {
		site.Guide = "The whole site is listed at " + s.url(urlpath.LLMsText) + "\n"
	}
	return s.llmsFiles(site, within)
}

// LLMsFolderOf returns the folder whose FolderLLMsText would hold the file at an escaped path, if any would.
func LLMsFolderOf(path string) (folder string, ok bool) {
	if rest, ok := strings.CutPrefix(path, urlpath.LLMsFolder); ok {
		return "/" + rest[:strings.LastIndexByte(rest, '/')+1], true
	}
	folder, ok = strings.CutSuffix(path, urlpath.LLMsText)
	return folder + "/", ok
}

func (s Site) llmsFiles(site llms.Site, pages []Page) map[string]*Document {
	listed := make([]llms.Page, len(pages))
	for i, page := range pages {
		target := page.Path
		if address := twin.OfAddress(page.Path); s.Twins && !page.NoTwin && address != "" {
			target = address
		}
		listed[i] = llms.Page{Path: page.Path, URL: s.url(target), Title: page.Title, Description: page.Description, Language: page.Language}
		if page.Links != nil {
			listed[i].Links = func() (links []llms.Link) {
				for _, link := range page.Links() {
					links = append(links, llms.Link(link))
				}
				return links
			}
		}
	}
	site.Origin, site.Name = s.Origin, s.name()
	documents := map[string]*Document{}
	for path, text := range llms.Files(site, listed) {
		documents[path] = newDocument(format.Text, []byte(text), shortLife)
	}
	return documents
}
