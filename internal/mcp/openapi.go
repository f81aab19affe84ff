package mcp

import (
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"example.org/agentready/internal/product"
	"example.org/agentready/internal/urlpath"
)

// The parts of OpenAPI 3.1 that the description uses.
type (
	openAPI struct {
		OpenAPI string      `json:"openapi"`
		Info    apiInfo     `json:"info"`
		Servers []apiServer `json:"servers"`
		// Security is empty, which says that none is needed.
		Security []struct{}          `json:"security"`
		Paths    map[string]pathItem `json:"paths"`
	}
	apiInfo struct {
		Title       string `json:"title"`
		Description string `json:"description"`
		Version     string `json:"version"`
	}
	apiServer struct {
		URL string `json:"url"`
	}
	pathItem struct {
		Get operation `json:"get"`
	}
	operation struct {
		ID          string              `json:"operationId"`
		Summary     string              `json:"summary"`
		Description string              `json:"description"`
		Parameters  []parameter         `json:"parameters"`
		Responses   map[string]response `json:"responses"`
	}
	parameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description"`
		Required    bool               `json:"required"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	response struct {
		Description string               `json:"description"`
		Headers     map[string]described `json:"headers,omitempty"`
		Content     map[string]described `json:"content"`
	}
	described struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
)

// describeAPI builds the description from the schemas that the tools use.
func (s *Server) describeAPI(siteName string) []byte {
	inQuery := func(name string, schema *jsonschema.Schema, required bool) parameter {
		return parameter{name, "query", schema.Description, required, &jsonschema.Schema{Type: schema.Type}}
	}
	responses := func(description string, schema *jsonschema.Schema) map[string]response {
		problem := map[string]described{problemType: {schemaFor[problemDetails]()}}
		return map[string]response{
			"200": {Description: description, Content: map[string]described{"application/json": {schema}}},
			"400": {Description: "A parameter is missing or wrong.", Content: problem},
			"429": {
				Description: "Too many requests. Retry-After gives the seconds to wait.", Content: problem,
				Headers: map[string]described{"Retry-After": {&jsonschema.Schema{Type: "integer"}}},
			},
			"503": {Description: "The index cannot answer just now.", Content: problem},
		}
	}
	return mustMarshal(openAPI{
		OpenAPI: "3.1.0",
		Info: apiInfo{
			Title: siteName + ": search and pages",
			Description: fmt.Sprintf("Search and list the public pages of %s. It is read-only, needs no key, "+
				"and takes %d requests a second from each client.", s.cfg.Origin.Host, clientRate),
			Version: product.Version(),
		},
		Servers:  []apiServer{{s.url("")}},
		Security: []struct{}{},
		Paths: map[string]pathItem{
			urlpath.Search: {operation{
				ID: searchTool, Summary: "Search the site",
				Description: "Finds pages by their full text, and gives each one's best section with a snippet, and the first few with a passage.",
				Parameters: []parameter{
					inQuery("q", querySchema, true), inQuery("limit", limitSchema, false),
					inQuery("prefix", prefixSchema, false), inQuery("language", languageSchema, false),
				},
				Responses: responses("The matching pages, if any.", schemaFor[searchAnswer]()),
			}},
			urlpath.Pages: {operation{
				ID: listTool, Summary: "List pages",
				Description: fmt.Sprintf("Lists pages in order of path, %d at a time.", pagesPerList),
				Parameters:  []parameter{inQuery("prefix", prefixSchema, false), inQuery("cursor", cursorSchema, false)},
				Responses:   responses("A stretch of the list.", schemaFor[listAnswer]()),
			}},
		},
	})
}
