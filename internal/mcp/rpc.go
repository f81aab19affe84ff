package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.org/agentready/internal/panics"
)

const (
	// maxRequestBytes is many times the longest call, with its client's metadata.
	maxRequestBytes = 64 << 10
	// callTimeout bounds a call under the revisions whose cancellation does not reach it.
	callTimeout = 45 * time.Second
	// maxBatch messages may come in one request, which revision 2025-03-26 allows.
	maxBatch = 10
)

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	if s.limited(w, r, writeRPCError) {
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		writeRPCError(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("A request may have %d bytes at most.", maxRequestBytes))
		return
	} else if err != nil {
		writeRPCError(w, http.StatusBadRequest, "The request's body broke off.")
		return
	}
	// Each message of a batch counts, or batches would get round the rate limit.
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		var batch []json.RawMessage
		if json.Unmarshal(body, &batch) != nil || len(batch) > maxBatch {
			writeRPCError(w, http.StatusBadRequest, fmt.Sprintf("A batch must be a JSON array of %d messages at most.", maxBatch))
			return
		}
		for range len(batch) - 1 {
			if s.limited(w, r, writeRPCError) {
				return
			}
		}
	}

	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	// The SDK insists that clients take streams too, though tools answer in JSON.
	r.Header.Set("Accept", "application/json, text/event-stream")
	s.transport.ServeHTTP(w, r)
}

// limited counts a request against its client, and answers it if it is one too many.
func (s *Server) limited(w http.ResponseWriter, r *http.Request, refuse func(http.ResponseWriter, int, string)) bool {
	seconds := s.cfg.Limiter.take(s.cfg.ClientIP(r))
	if seconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		refuse(w, http.StatusTooManyRequests, fmt.Sprintf("Too many requests. Wait %d s, then make at most %d a second.", seconds, clientRate))
	}
	return seconds > 0
}

func writeRPCError(w http.ResponseWriter, status int, message string) {
	const serverError = -32000
	writeJSON(w, status, "application/json",
		fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%s}}`, serverError, mustMarshal(message)))
}

// An answer is a tool's structured result, which can also be put in words.
type answer interface {
	text() string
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
func addTool[In any, Out answer](s *Server, server *sdk.Server, tool *sdk.Tool, call func(context.Context, In) (Out, error)) {
	run := func(ctx context.Context, arguments json.RawMessage) (out Out, err error) {
		// The SDK calls tools on goroutines of its own, where a panic would end the server.
		defer panics.AsError(&err, s.cfg.Logger.With("tool", tool.Name))
		s.cfg.OnCall(ctx, tool.Name)
		var in In
		if len(arguments) > 0 && json.Unmarshal(arguments, &in) != nil {
			return out, badRequest("An argument has the wrong type. They must fit this schema: %s", mustMarshal(tool.InputSchema))
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return call(ctx, in)
	}
	server.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		result := new(sdk.CallToolResult)
		out, err := run(ctx, req.Params.Arguments)
		if err != nil {
			result.SetError(s.explain(tool.Name, err))
			return result, nil
		}
		result.Content = []sdk.Content{&sdk.TextContent{Text: out.text()}}
		if tool.OutputSchema != nil {
			result.StructuredContent = out
		}
		return result, nil
	})
}
