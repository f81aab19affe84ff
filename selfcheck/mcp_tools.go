package selfcheck

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.org/agentready/selfcheck/internal/digest"
	"example.org/agentready/selfcheck/internal/handshake"
)

const (
	// maxTools is several times what the largest servers offer.
	maxTools = 1000
	// maxFields is the most that a schema lists one by one. A wider one is compared as a whole.
	maxFields = 64
)

// A Server is an MCP server's tool manifest.
type Server struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Tools are in the order of their names.
	Tools []Tool `json:"tools"`
}

// A Tool is the contract of one MCP tool.
type Tool struct {
	Name string `json:"name"`
	// Hash covers the whole definition, descriptions and annotations included.
	Hash   string `json:"hash"`
	Input  Schema `json:"input"`
	Output Schema `json:"output,omitzero"`
}

// A Schema outlines a tool's JSON Schema. Its hashes leave descriptions out.
type Schema struct {
	Fields []Field `json:"fields,omitempty"`
	// Rest is a hash of what Fields does not cover, or empty if there is no schema.
	Rest string `json:"rest,omitempty"`
}

// A Field is a top-level property of a schema.
type Field struct {
	Name     string `json:"name"`
	Type     string `json:"type,omitempty"`
	Required bool   `json:"required,omitempty"`
	Hash     string `json:"hash"`
}

func serverOf(result handshake.Result) (server *Server, hash string) {
	tools := mapped(result.Tools, toolOf)
	slices.SortStableFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	tools = first(distinctBy(tools, func(t Tool) string { return t.Name }), maxTools)
	server = &Server{Name: clip(result.Name), Version: clip(result.Version), Tools: tools}
	return server, digest.Bytes(encode(server))
}

func toolOf(definition *mcp.Tool) Tool {
	tool := Tool{Name: clip(definition.Name), Input: schemaOf(definition.InputSchema), Output: schemaOf(definition.OutputSchema)}
	whole, _ := digest.Answer(encode(definition))
	tool.Hash = digest.Bytes(append(encode(tool), whole...))
	return tool
}

func schemaOf(definition any) Schema {
	if definition == nil {
		return Schema{}
	}
	text := encode(definition)
	var members map[string]json.RawMessage
	var object struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	if json.Unmarshal(text, &members) != nil || json.Unmarshal(text, &object) != nil || len(object.Properties) > maxFields {
		return Schema{Rest: digest.Schema(text)}
	}
	delete(members, "properties")
	delete(members, "required")
	schema := Schema{Rest: digest.Schema(encode(members))}
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		var property struct{ Type oneOrMany[string] }
		_ = json.Unmarshal(object.Properties[name], &property) // true is a schema too, of no type
		slices.Sort(property.Type)
		schema.Fields = append(schema.Fields, Field{
			Name: clip(name), Type: clip(strings.Join(property.Type, " or ")),
			Required: slices.Contains(object.Required, name), Hash: digest.Schema(object.Properties[name]),
		})
	}
	return schema
}

// encode is for values that were decoded from JSON, and so cannot fail.
func encode(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}
