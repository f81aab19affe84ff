//go:build interop

package wellknown_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"example.org/agentready/wellknown"
)

// officialSchema returns one definition of a schema that a specification publishes.
func officialSchema(t *testing.T, file, definition string) *jsonschema.Resolved {
	t.Helper()
	data, err := os.ReadFile("../../shared/standards/schemas/" + file)
	if err != nil {
		t.Fatal(err)
	}
	var published jsonschema.Schema
	if err := json.Unmarshal(data, &published); err != nil {
		t.Fatal(err)
	}
	schema, err := (&jsonschema.Schema{ID: published.ID, Defs: published.Defs, Ref: "#/$defs/" + definition}).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	if schema.Validate(map[string]any{}) == nil {
		t.Fatalf("%s accepts an empty document", definition)
	}
	return schema
}

func TestOfficialSchemasValidateTheManifests(t *testing.T) {
	card := officialSchema(t, "mcp-server-card.schema.json", "ServerCard")
	catalog := officialSchema(t, "ard-entry.schema.json", "ArdManifest")
	dir := t.TempDir()
	writeFile(t, dir, "rent/SKILL.md", skillText("rent"))
	writeFile(t, dir, "rent/rates.csv", "hour,3\n")
	for name, change := range map[string]func(*wellknown.Site){
		"built-in server": func(s *wellknown.Site) { s.Skills = loadSkills(t, dir) },
		"own server":      func(s *wellknown.Site) { s.MCP = &wellknown.MCPServer{URL: "/mcp"} },
		"odd server name": func(s *wellknown.Site) { s.MCP.Name = "My server" },
		"IPv6 and a port": func(s *wellknown.Site) { s.Origin, s.Name, s.MCP.Name = "http://[::1]:8080", "", "" },
		"long names": func(s *wellknown.Site) {
			s.Origin, s.Name, s.MCP.Name = "https://"+strings.Repeat("long-label.", 22)+"example", strings.Repeat("é", 300), ""
		},
	} {
		site := fullSite()
		change(&site)
		documents := generate(t, site).Documents
		for path, schema := range map[string]*jsonschema.Resolved{
			"/_agent/mcp/server-card": card, "/.well-known/mcp/server-card.json": card,
			"/.well-known/ai-catalog.json": catalog, "/.well-known/ard.json": catalog,
		} {
			if err := schema.Validate(decode[any](t, documents[path])); err != nil {
				t.Errorf("%s: %s: %v", name, path, err)
			}
		}
	}
}
