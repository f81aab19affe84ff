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
	listTool   = "list_pages"
)

type tools struct {
	search, read, list *sdk.Tool
}

// The parameters that the tools and the JSON API share. A limit's upper end is
// in words only: a call that passes it gets the most there is, not an error.
var (
	querySchema = &jsonschema.Schema{
		Type:        "string",
		Description: "Keywords, an identifier or a short question, in the site's language. There are no operators.",
	}
	limitSchema = &jsonschema.Schema{
		Type:        "integer",
		Description: fmt.Sprintf("How many pages to return: %d unless given, %d at most.", defaultResults, maxResults),
	}
	prefixSchema = &jsonschema.Schema{
		Type:        "string",
		Description: "List only paths that start with this, such as /docs/. Leave out for the whole site.",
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
				ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false),
			},
		}
	}
	t := tools{
		search: define(searchTool, "Search the site",
			"Search the full text of the public pages of "+origin.Host+". Returns the best pages first, each with the URL of "+
				"its best section and a snippet. Use it first for any question about this site, then pass a result's URL to "+
				"read_page. It matches words, not meanings: if the results miss, try the terms the site would use.",
			map[string]*jsonschema.Schema{"query": querySchema, "limit": limitSchema}, "query"),
		read: define(readTool, "Read a page",
			"Read one public page of "+origin.Host+" as Markdown, fetched live. A long page comes in parts, and each part "+
				"says how to get the next. With a #fragment, as in search results, a long page is read from that section on.",
			map[string]*jsonschema.Schema{
				"url": {Type: "string", Description: "A path such as /pricing, or a URL on this site that a result or a page gave."},
				"part": {Type: "integer", Description: "Which part of a long page to read, from 1. " +
					"Leave out to start at the top, or at the URL's #fragment."},
			}, "url"),
		list: define(listTool, "List pages",
			fmt.Sprintf("List the public pages of %s by path, with titles and descriptions, %d at a time. Use it to see what "+
				"the site or one of its folders holds; to find a subject, search is quicker.", origin.Host, pagesPerList),
			map[string]*jsonschema.Schema{"prefix": prefixSchema, "cursor": cursorSchema}),
	}
	// read_page has no structured result, which would carry the page twice.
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
