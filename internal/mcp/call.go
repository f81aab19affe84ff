package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.org/agentready/internal/panics"
)

// callTimeout bounds a call under the revisions whose cancellation does not reach it.
const callTimeout = 45 * time.Second

// An answer is a tool's structured result, which can also be put in words.
type answer interface {
	text() string
	add(remark string)
}

// remarks are part of every answer.
type remarks struct {
	Note string `json:"note,omitempty" jsonschema:"What else the caller should know."`
}

func (r *remarks) add(remark string) { r.Note = strings.TrimSpace(r.Note + " " + remark) }

func (r *remarks) paragraph() string {
	if r.Note == "" {
		return ""
	}
	return r.Note + "\n\n"
}

// jsonText is for a model to read, so it leaves <, > and & as they are.
func jsonText(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // our own types all have a JSON form
	return strings.TrimSpace(text.String())
}

// ignored returns a remark on the arguments that are not known, or "". They are
// no error, since some clients add their own to every call.
func ignored(given iter.Seq[string], known ...string) string {
	const maxNamed = 5
	unknown := slices.DeleteFunc(slices.Sorted(given), func(name string) bool { return slices.Contains(known, name) })
	if len(unknown) == 0 {
		return ""
	}
	return fmt.Sprintf("Unknown arguments were ignored: %.40q. The known ones are %s.", unknown[:min(len(unknown), maxNamed)], strings.Join(known, ", "))
}

// A number is an integer argument as models write it: 2, 2.0, "2" or null.
type number int

func (n *number) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	if text == "null" || text == "" {
		return nil
	}
	value, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 32)
	*n = number(value)
	return err
}

// addTool reads arguments itself, since the SDK would refuse what number forgives.
func addTool[In, Out any, Answer interface {
	*Out
	answer
}](s *Server, server *sdk.Server, tool *sdk.Tool, call func(context.Context, In) (Out, error)) {
	known := slices.Sorted(maps.Keys(tool.InputSchema.(*jsonschema.Schema).Properties))
	run := func(ctx context.Context, arguments json.RawMessage) (out Out, err error) {
		// The SDK calls tools on goroutines of its own, where a panic would end the server.
		defer panics.AsError(&err, s.cfg.Logger.With("tool", tool.Name))
		s.cfg.OnCall(ctx, tool.Name)
		var in In
		var given map[string]json.RawMessage
		if len(arguments) > 0 && (json.Unmarshal(arguments, &in) != nil || json.Unmarshal(arguments, &given) != nil) {
			return out, badRequest("An argument has the wrong type. They must fit this schema: %s", mustMarshal(tool.InputSchema))
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		out, err = call(ctx, in)
		// Unmarshal pays no heed to letter case.
		maps.DeleteFunc(given, func(name string, _ json.RawMessage) bool { return slices.Contains(known, strings.ToLower(name)) })
		Answer(&out).add(ignored(maps.Keys(given), known...))
		return out, err
	}
	server.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		result := new(sdk.CallToolResult)
		out, err := run(ctx, req.Params.Arguments)
		if err != nil {
			result.SetError(s.explain(tool.Name, err))
			return result, nil
		}
		result.Content = []sdk.Content{&sdk.TextContent{Text: Answer(&out).text()}}
		if tool.OutputSchema != nil {
			result.StructuredContent = out
		}
		return result, nil
	})
}
