package site_test

import (
	"net/http"
	"testing"
)

func TestGuessedAddressLeadsToItsPageOrNamesTheNearest(t *testing.T) {
	t.Parallel()
	pages := workshop()
	pages["/"] = unlessAgent("Badbot", serveStatus(http.StatusForbidden, "No"), pages["/"])
	pages["/chain.php"] = serveStatus(http.StatusGone, "Gone")
	pages["/chain"] = unlessAgent("Unlucky", http.NotFound, serveHTML(page("Chains [1] &lt;b&gt;", "One drop of oil.")))
	s := startSite(t, newOrigin(pages), options{exclude: "/brakes"})
	s.awaitCrawl()
	for _, asked := range []string{"/chain/index.md", "/chain/index.html.md", "/chain/.md", "/Chain.html.md"} {
		s.get(asked).want(http.StatusTemporaryRedirect, "").fieldIs("Location", "/chain.md")
		s.callTool("read_page", `{"url":"`+asked+`"}`).has("drop of oil")
	}
	s.get("/chain/", asMarkdown).want(http.StatusTemporaryRedirect, "").fieldIs("Location", "/chain")
	s.get("/chain/", asBrowser).want(http.StatusNotFound, "text/html")
	s.get("/chain.php", asMarkdown).want(http.StatusGone, "text/markdown").has(s.base + "/chain)")
	s.get("/docs/chains.md").want(http.StatusNotFound, "").has(`- [Chains \[1\] \<b\>](`+s.base+"/chain.md)").fieldHas("Cache-Control", "private")

	s.get("/brake.md").want(http.StatusNotFound, "").lacks("/brakes")
	for _, refused := range []string{"User-Agent: Badbot", "Origin: https://other.example"} {
		s.get("/Chain.md", refused).want(http.StatusNotFound, "").lacks("/chain")
	}
	s.get("/chain.md", "User-Agent: Unlucky").want(http.StatusNotFound, "") // and no redirect to itself
}
