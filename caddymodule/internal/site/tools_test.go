package site_test

import (
	"net/http"
	"testing"
)

func TestToolsFindListAndReadPages(t *testing.T) {
	t.Parallel()
	for name, with := range map[string]options{"directly": {}, "through an open front": {frontOpen: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			with.exclude = "/brakes"
			s := startSite(t, newOrigin(workshop()), with)
			s.awaitCrawl()
			s.callTool("search", `{"query":"roller"}`).has(s.base+"/chain", "drop of oil")
			s.callTool("list_pages", `{}`).has(s.base + "/chain").lacks("/brakes")
			s.callTool("read_page", `{"url":"/chain"}`).has("# Chains", "drop of oil")
			s.callTool("read_page", `{"url":"/brakes"}`).has(`"isError":true`).lacks("grooves")
			s.get("/_agent/search?q=grooves").want(http.StatusOK, "application/json").lacks("/brakes")
			s.get("/chain.md").has("drop of oil")
		})
	}
}

func TestToolsShowAClientOnlyWhatItsPagesWould(t *testing.T) {
	t.Parallel()
	const blocked = "User-Agent: Badbot"
	for name, answer := range map[string]http.HandlerFunc{
		"a refusal":  serveStatus(http.StatusForbidden, "No"),
		"a teaser":   serveHTML(page("Chains", "Subscribe to read on.")),
		"a redirect": serveRedirect(http.StatusFound, "/brakes"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pages := workshop()
			pages["/chain"] = unlessAgent("Badbot", answer, pages["/chain"])
			s := startSite(t, newOrigin(pages), options{})
			s.awaitCrawl()
			s.callTool("search", `{"query":"roller"}`).has("drop of oil")
			s.callTool("search", `{"query":"roller"}`, blocked).lacks("drop of oil")
			s.callTool("read_page", `{"url":"/chain"}`, blocked).lacks("drop of oil")
		})
	}
}

// unlessAgent gives one User-Agent its own answer.
func unlessAgent(agent string, its, others http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.UserAgent() == agent {
			its(w, r)
		} else {
			others(w, r)
		}
	}
}

func TestWhoMayReadTheLists(t *testing.T) {
	t.Parallel()
	pages := workshop()
	pages["/"] = unlessAgent("Badbot", serveStatus(http.StatusForbidden, "No"), pages["/"])
	s := startSite(t, newOrigin(pages), options{})
	s.awaitCrawl()
	for header, status := range map[string]int{
		"User-Agent: Goodbot":           http.StatusOK,
		"User-Agent: Badbot":            http.StatusNotFound, // the origin's answer
		"Origin: " + s.base:             http.StatusOK,
		"Origin: http://localhost:6274": http.StatusOK,
		"Origin: https://other.example": http.StatusForbidden, // this client is on a private network
	} {
		for _, path := range []string{"/llms.txt", "/sitemap.xml", "/_agent/pages"} {
			if got := s.get(path, header).want(status, ""); status == http.StatusOK {
				got.has("/chain")
			} else {
				got.lacks("/chain")
			}
		}
	}
}

func TestPrivateSiteGivesItsFilesToMembersAlone(t *testing.T) {
	t.Parallel()
	const member = "Cookie: session=1"
	s := startSite(t, newOrigin(routes{"*": func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		serveHTML(secret)(w, r)
	}}), options{manifests: map[string]string{"/notes.txt": "Code 4471\n"}})
	for _, path := range []string{"/notes.txt", "/index.md"} {
		s.get(path, member).has("4471").fieldHas("Cache-Control", "private")
	}
	for _, path := range []string{"/notes.txt", "/index.md", "/llms.txt", "/sitemap.xml", "/_agent/pages", apiCatalogPath} {
		s.get(path).want(http.StatusUnauthorized, "").is("")
	}
	if status := s.site().Status(); status.Access != "private" || status.Crawl != nil {
		t.Errorf("the status is %+v", status)
	}
}

func TestTenantsShareNothing(t *testing.T) {
	t.Parallel()
	s := startSite(t, newOrigin(routes{"/robots.txt": func(w http.ResponseWriter, r *http.Request) {
		serveFile("text/plain", "User-agent: *\nDisallow: /"+r.Host+"\n")(w, r)
	}}), options{anyHost: true})
	for host, other := range map[string]string{"a.example": "b.example", "b.example": "a.example"} {
		s.get("/robots.txt", "Host: "+host).has("Disallow: /"+host, "Content-Signal").lacks(other)
		s.get("/", asMarkdown, "Host: "+host).markdown().has(host).lacks(other)
		for _, path := range []string{"/llms.txt", "/sitemap.xml", "/_agent/pages"} {
			s.get(path, "Host: "+host).want(http.StatusNotFound, "")
		}
	}
}
