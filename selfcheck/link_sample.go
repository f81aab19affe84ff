package selfcheck

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"example.org/agentready/internal/pagekind"
)

const (
	// maxTriedLinks bounds the requests for one list of links.
	maxTriedLinks = 20
	// parallelLinks is small, since a link may lead to a costly page.
	parallelLinks = 4
)

// try fetches a sample of the addresses that are on this site and do nothing.
func (s *scan) try(addresses []*url.URL) []document {
	addresses = slices.DeleteFunc(addresses, func(u *url.URL) bool { return !s.site.owns(u) || pagekind.IsAction(u.Path) })
	var tried []document
	for batch := range slices.Chunk(spread(distinctURLs(addresses), maxTriedLinks), parallelLinks) {
		tried = append(tried, each(batch, s.tryLink)...)
	}
	return tried
}

// tryLink allows for a real page with a name such as /readme.md.
func (s *scan) tryLink(u *url.URL) document {
	doc := s.documentAt(u)
	if isFile(u) && !isManifest(u.Path) && doc.IsHTML() {
		return s.compared(doc)
	}
	return doc
}

// noteLinks adds the links that are not in order to the evidence, and returns
// the broken ones.
func (f *finding) noteLinks(tried []document) (broken []string) {
	for _, doc := range tried {
		outcome, ok := arrived(doc.name(), doc.Response)
		if isFile(doc.Asked) && !doc.ownPage {
			outcome, ok = doc.exists()
		}
		switch {
		case ok || doc.Err == nil && slices.Contains(existsButRefuses, doc.Status):
			continue
		case outcome.status == CouldNotRun:
			f.warn("%s", outcome.summary)
		case doc.OK() && doc.catchAll:
			broken = append(broken, doc.name()+" (a catch-all page)")
		case doc.OK():
			broken = append(broken, doc.name()+" (a page, not the file)")
		default:
			broken = append(broken, fmt.Sprintf("%s (%d)", doc.name(), doc.Status))
		}
		*f = f.from(doc.Response)
	}
	return broken
}

// existsButRefuses are the answers of something that exists but wants more than
// an anonymous GET, as an API's endpoint does.
var existsButRefuses = []int{
	http.StatusNoContent, http.StatusBadRequest, http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden,
	http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusUnprocessableEntity,
}

// isFile reports whether u looks like the address of something other than a page.
func isFile(u *url.URL) bool {
	return slices.Contains([]string{".md", ".txt", ".json", ".yaml", ".xml", ".zip", ".gz"}, path.Ext(u.Path)) ||
		u.Path == apiCatalogPath || strings.HasSuffix(u.Path, cardSuffix)
}

// triedSummary is for links of which none is broken.
func triedSummary(tried []document) string {
	if _, unknown := unseen(tried); unknown {
		return "not all those tried could be fetched, and none is known to be broken."
	}
	switch len(tried) {
	case 0:
		return "none is on this site, so none was tried."
	case 1:
		return "the one tried resolves."
	}
	return fmt.Sprintf("the %d tried resolve.", len(tried))
}
