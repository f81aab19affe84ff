package wellknown

import (
	"fmt"
	"strings"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown/internal/format"
	"example.org/agentready/wellknown/internal/prose"
)

const apiCatalogLink = "<" + urlpath.APICatalog + `>; rel="api-catalog"`

// linksetEntry is an element of a linkset (RFC 9264).
type linksetEntry struct {
	Anchor      string       `json:"anchor"`
	Description []linkTarget `json:"service-desc,omitempty"`
	Docs        []linkTarget `json:"service-doc,omitempty"`
	Items       []linkTarget `json:"item,omitempty"`
}

type linkTarget struct {
	Href string `json:"href"`
	Type string `json:"type,omitempty"`
}

// addAPICatalog uses both forms of RFC 9727, since some readers know only one.
func (g *generator) addAPICatalog() {
	var entries []linksetEntry
	for _, api := range g.APIs {
		entry := linksetEntry{Anchor: g.url(api.Endpoint), Description: []linkTarget{{Href: g.url(api.OpenAPI)}}}
		if api.Docs != "" {
			entry.Docs = []linkTarget{{Href: g.url(api.Docs)}}
		}
		entries = append(entries, entry)
	}
	var guide []linkTarget
	if g.HasLLMsText && !g.Taken[urlpath.LLMsText] { // only ours is known to explain the services
		guide = []linkTarget{{Href: g.url(urlpath.LLMsText), Type: "text/plain"}}
	}
	if g.SearchAPI {
		entries = append(entries, linksetEntry{Anchor: g.url(urlpath.Pages), Description: []linkTarget{{Href: g.url(urlpath.OpenAPI)}}, Docs: guide})
	}
	if g.MCP != nil {
		card := linkTarget{Href: g.url(urlpath.ServerCard), Type: format.ServerCard}
		entries = append(entries, linksetEntry{Anchor: g.mcpEndpoint(), Description: []linkTarget{card}, Docs: guide})
	}
	if len(entries) == 0 {
		return
	}
	catalog := linksetEntry{Anchor: g.url(urlpath.APICatalog)}
	for _, entry := range entries {
		catalog.Items = append(catalog.Items, linkTarget{Href: entry.Anchor})
	}
	g.addJSON(urlpath.APICatalog, format.Linkset, struct {
		Linkset []linksetEntry `json:"linkset"`
	}{append(entries, catalog)})
}

// aiCatalog satisfies both AI Catalog 0.9 and ARD 0.91.
type aiCatalog struct {
	SpecVersion string `json:"specVersion"`
	Host        struct {
		DisplayName string `json:"displayName"`
		Identifier  string `json:"identifier"`
	} `json:"host"`
	Entries []catalogEntry `json:"entries"`
}

type catalogEntry struct {
	Identifier  string `json:"identifier"`
	DisplayName string `json:"displayName"`
	Type        string `json:"type"`
	URL         string `json:"url"`
	Description string `json:"description,omitempty"`
	// Queries are the two to five that ARD wants.
	Queries []string `json:"representativeQueries"`
}

func (g *generator) addAICatalog(skills []Skill) {
	catalog := aiCatalog{SpecVersion: "0.9"}
	catalog.Host.DisplayName, catalog.Host.Identifier = g.name(), g.domain()
	add := func(id string, entry catalogEntry) {
		entry.Identifier = "urn:air:" + g.domain() + ":" + id
		catalog.Entries = append(catalog.Entries, entry)
	}
	// A registry matches the queries to what people ask, and they know a site by its name.
	host, name := g.host(), g.name()
	if g.MCP != nil {
		queries := []string{"search " + name, "read a page of " + host}
		if g.MCP.URL != "" {
			queries = []string{"connect to " + name + " over MCP", "which tools does " + host + " offer"}
		}
		add("site:mcp", catalogEntry{
			DisplayName: name + " MCP server", Type: format.ServerCard, URL: g.url(urlpath.ServerCard),
			Description: strings.TrimSpace(g.mcpDescription() + " " + prose.Line(g.Description, maxDescription)), Queries: queries,
		})
	}
	for i, api := range g.APIs {
		mediaType := "application/openapi+json"
		if strings.HasSuffix(api.OpenAPI, ".yaml") || strings.HasSuffix(api.OpenAPI, ".yml") {
			mediaType = "application/openapi+yaml"
		}
		add(fmt.Sprintf("api-%d:api", i+1), catalogEntry{
			DisplayName: name + " API", Type: mediaType, URL: g.url(api.OpenAPI), Description: "The API at " + g.url(api.Endpoint),
			Queries: []string{"call the API of " + name, "which operations does the API of " + host + " have"},
		})
	}
	if g.SearchAPI {
		add("search:api", catalogEntry{
			DisplayName: name + " search API", Type: "application/openapi+json", URL: g.url(urlpath.OpenAPI),
			Description: "Search and list the public pages of " + host + " as JSON.",
			Queries:     []string{"search " + name + " over HTTP", "list the pages of " + host},
		})
	}
	for _, skill := range skills {
		mediaType := "application/agent-skills+md"
		if skill.archive {
			mediaType = "application/agent-skills+gzip"
		}
		add(skill.name+":skill", catalogEntry{
			DisplayName: skill.name, Type: mediaType, URL: g.url(skill.path()), Description: skill.description,
			Queries: []string{strings.ReplaceAll(skill.name, "-", " "), "which skills does " + host + " offer to agents"},
		})
	}
	if len(catalog.Entries) > 0 {
		g.addJSON(urlpath.AICatalog, format.AICatalog, catalog)
		g.addJSON(urlpath.ARD, format.JSON, catalog)
	}
}
