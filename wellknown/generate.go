package wellknown

import (
	"encoding/json"
	"errors"
	"fmt"

	"example.org/agentready/internal/urlpath"
)

// maxHomeLinks is the bytes of Link header that the home page gains, since proxies limit headers.
const maxHomeLinks = 600

// Manifests are the documents generated for a site, other than those that list its pages.
type Manifests struct {
	// Documents holds each document by its path.
	Documents map[string]*Document
	// HomeLinks are the values of the Link header by which the home page leads to them.
	HomeLinks []string
}

// Manifests generates the API catalog, the MCP cards, the AI catalog, the
// skills and the sign-in documents, each only if it has something true to say.
// Without Taken, the result holds every path that could be taken.
func (s Site) Manifests() (Manifests, error) {
	if s.Origin == "" {
		return Manifests{}, errors.New("url: manifests need the site's public address; set it, such as url https://example.com")
	}
	if err := s.Validate(); err != nil {
		return Manifests{}, err
	}
	g := generator{Site: s, documents: map[string]*Document{}}
	if !s.SignInOnly {
		skills := g.addSkills()
		g.addServerCards()
		g.addAPICatalog()
		g.addAICatalog(skills)
	}
	g.addSignIn()
	if g.err != nil {
		return Manifests{}, g.err
	}
	return Manifests{Documents: g.documents, HomeLinks: g.homeLinks()}, nil
}

type generator struct {
	Site
	documents map[string]*Document
	err       error
}

func (g *generator) add(path string, document *Document) {
	if !g.Taken[path] {
		g.documents[path] = document
	}
}

func (g *generator) addJSON(path, mediaType string, content any) {
	body, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		g.err = fmt.Errorf("generating %s: %w", path, err)
	}
	g.add(path, documentAt(path, mediaType, append(body, '\n')))
}

func (g *generator) homeLinks() []string {
	var links []string
	size := 0
	link := func(target, rel string) {
		if value := fmt.Sprintf("<%s>; rel=%q", target, rel); size+len(value) <= maxHomeLinks {
			links, size = append(links, value), size+len(value)
		}
	}
	for _, catalog := range []struct{ path, rel string }{
		{urlpath.APICatalog, "api-catalog"}, {urlpath.AICatalog, "ai-catalog"}, {urlpath.ARD, "ard"},
	} {
		if g.Taken[catalog.path] || g.documents[catalog.path] != nil {
			link(catalog.path, catalog.rel)
		}
	}
	for _, api := range g.APIs {
		link(g.url(api.OpenAPI), "service-desc")
	}
	if g.SearchAPI {
		link(urlpath.OpenAPI, "service-desc")
	}
	return links
}
