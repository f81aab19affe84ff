package site

import (
	"net/http"
	"net/url"
	"strings"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown"
)

const (
	// maxFolderLists is for how many folders a generated llms.txt is kept.
	maxFolderLists = 16
	// maxFolderProbes is for how many it is remembered whether the origin has its own.
	maxFolderProbes = 1000
)

// serveLLMsText answers with the llms.txt of the site or of a folder, or a further file of either.
func (s *Site) serveLLMsText(w http.ResponseWriter, req *Request) error {
	now := req.published()
	if !now.indexed {
		return s.serveUnpublished(w, req)
	}
	return s.serveDocument(w, req, !req.inOwnFolder(), func() documents {
		listing, folder := req.listing(req.HTTP.Context()), s.folderOf(req.URL.Path)
		if folder == "" {
			return nil
		}
		description, kept := s.describeOpen(now, req.view()), &s.generated.folders
		if folder == "/" {
			description.HasSitemap, kept = req.hasSitemap(now), &s.generated.llmsText
		}
		withheld := req.withheldLeads(req.listable(listing.Under(strings.TrimSuffix(folder, "/"))))
		if len(withheld) > 0 {
			req.incomplete.Store(true) // so that no cache keeps this list for others
		}
		return s.listPages(req, kept, listing, folder, withheld, description, func(pages []wellknown.Page) documents {
			byPlainPath := documents{}
			for path, document := range description.FolderLLMsText(folder, pages) {
				path, _ = url.PathUnescape(path) // the crawl escaped it
				byPlainPath[path] = document
			}
			return byPlainPath
		})
	})
}

// folderOf returns the folder that the file at a decoded path would list, as the index spells it, or "" if that has no pages.
func (s *Site) folderOf(path string) string {
	plain, ok := wellknown.LLMsFolderOf(path)
	if crawler := s.index.crawler(); ok && crawler != nil {
		return crawler.Folder(plain)
	}
	return ""
}

// hasPagesBeside leaves a made-up folder's llms.txt to the origin, like any path that is not ours.
func hasPagesBeside(s *Site, path string) bool { return s.folderOf(path) != "" }

func isFolderList(path string) bool {
	return path != urlpath.LLMsText && strings.HasSuffix(path, urlpath.LLMsText)
}

// linksOf returns what gives llms.txt the links of the page at an escaped path.
func (s *Site) linksOf(path string) func() []wellknown.Link {
	return func() (links []wellknown.Link) {
		for _, link := range s.index.crawler().Navigation(path) {
			links = append(links, wellknown.Link(link))
		}
		return links
	}
}
