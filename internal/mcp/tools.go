package mcp

import (
	"fmt"
	"net/url"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	searchTool = "search"
	readTool   = "read_page"
	fetchTool  = "fetch"
	listTool   = "list_pages"
)

type tools struct {
	search, read, fetch, list *sdk.Tool
}

// The parameters that the tools and the JSON API share. A limit's upper end is
// in words only: a call that passes it gets the most there is, not an error.
var (
	querySchema = &jsonschema.Schema{
		Type:        "string",
		Description: "Keywords, an identifier or a short question, in the words that the site would use. Quotes, AND and OR mean nothing special.",
	}
	limitSchema = &jsonschema.Schema{
		Type:        "integer",
		Description: fmt.Sprintf("How many pages to return: %d unless given, %d at most.", defaultResults, maxResults),
	}
	prefixSchema = &jsonschema.Schema{
		Type:        "string",
		Description: "Only pages whose path starts with this, such as /docs/. Leave out for the whole site.",
	}
	languageSchema = &jsonschema.Schema{
		Type:        "string",
		Description: "Only pages in this language, as a tag such as de or pt-BR. Leave out for the query's language, or else the site's.",
	}
	cursorSchema = &jsonschema.Schema{
		Type:        "string",
		Description: "The next_cursor of the previous answer, to continue that list.",
	}
)

func defineTools(origin *url.URL) tools {
	define := func(name, title, description string, properties map[string]*jsonschema.Schema, required ...string) *sdk.Tool {
		return &sdk.Tool{
			Name: name, Title: title, Description: description,
			InputSchema: &jsonschema.Schema{Type: "object", Properties: properties, Required: required},
			Annotations: &sdk.ToolAnnotations{
				Title: title, ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false),
			},
		}
	}
	t := tools{
		search: define(searchTool, "Search the site",
			"Search the full text of the public pages of "+origin.Host+". Returns the best pages first, each with the URL of "+
				"its best section and a snippet, and the first few with a passage that may hold the answer. Use it first for any question "+
				"about this site. For more, pass a result's url to read_page, or its id to fetch. It matches words, not meanings: if the results miss, try the terms the site would use.",
			map[string]*jsonschema.Schema{"query": querySchema, "limit": limitSchema, "prefix": prefixSchema, "language": languageSchema}, "query"),
		read: define(readTool, "Read a page",
			"Read one public page of "+origin.Host+" as Markdown, fetched live. With a #fragment, as in search results, it gives "+
				"that section or definition alone. A long page opens with its outline, and comes in parts that say how to get the next.",
			map[string]*jsonschema.Schema{
				"url": {Type: "string", Description: "A path such as /pricing, or a URL on this site that a result or a page gave."},
				"part": {Type: "integer", Description: "Which part of a long page to read, from 1. " +
					"Leave out to start at the top, or at the URL's #fragment."},
			}, "url"),
		fetch: define(fetchTool, "Fetch a search result",
			"Get the text of a search result from "+origin.Host+" by its id, with its title and a URL to cite. The text is what read_page gives.",
			map[string]*jsonschema.Schema{
				"id": {Type: "string", Description: "The id of a search result. Without its #fragment, it gives the whole page."},
			}, "id"),
		list: define(listTool, "List pages",
			fmt.Sprintf("List the public pages of %s by path, with titles and descriptions, %d at a time. Use it to see what "+
				"the site or one of its folders holds; to find a subject, search is quicker.", origin.Host, pagesPerList),
			map[string]*jsonschema.Schema{"prefix": prefixSchema, "cursor": cursorSchema}),
	}
	// read_page has no structured result, which would carry the page twice. ChatGPT wants that of fetch.
	t.fetch.OutputSchema = schemaFor[fetchAnswer]()
	t.search.OutputSchema, t.list.OutputSchema = schemaFor[searchAnswer](), schemaFor[listAnswer]()
	return t
}

// schemaFor describes an answer. Its lists are never null, and it may gain members.
func schemaFor[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // T is one of ours, and has a schema
	}
	var loosen func(*jsonschema.Schema)
	loosen = func(s *jsonschema.Schema) {
		s.AdditionalProperties = nil
		if s.Items != nil {
			s.Type, s.Types = "array", nil
			loosen(s.Items)
		}
		for _, property := range s.Properties {
			loosen(property)
		}
	}
	loosen(schema)
	return schema
}
