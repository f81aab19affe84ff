// Package handshake asks an MCP server who it is and which tools it has. It
// never calls one.
package handshake

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.org/agentready/internal/product"
)

const (
	// maxAnswerBytes holds a list of several hundred tools with their schemas.
	maxAnswerBytes = 2 << 20
	// maxToolPages ends a list whose cursor never does.
	maxToolPages = 10
)

// A Result is what the server said, or how far the attempt got.
type Result struct {
	Name, Version, Protocol string
	Tools                   []*mcp.Tool
	Elapsed                 time.Duration

	Err error
	// Unanswered says that Err is the network's or the clock's, not the server's.
	Unanswered bool
	// Status and Challenge are the status and WWW-Authenticate of the last answer.
	Status    int
	Challenge []string
}

// Do connects to endpoint, by the transport of 2024 if sse is set, and lists its tools.
func Do(ctx context.Context, transport http.RoundTripper, endpoint string, sse bool, timeout time.Duration) Result {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no handshake within %s", timeout))
	defer cancel()
	wire := &recorder{ctx: ctx, next: transport}
	httpClient := &http.Client{Transport: wire}
	var connection mcp.Transport = &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: httpClient, MaxRetries: -1, DisableStandaloneSSE: true}
	if sse {
		connection = &mcp.SSEClientTransport{Endpoint: endpoint, HTTPClient: httpClient}
	}
	var result Result
	started := time.Now()
	result.Err = result.converse(ctx, connection)
	if result.Elapsed = time.Since(started); result.Err == nil {
		return result
	}
	wire.mu.Lock()
	defer wire.mu.Unlock()
	result.Status, result.Challenge = wire.status, wire.challenge
	if ctx.Err() != nil {
		result.Err, result.Unanswered = context.Cause(ctx), true
	} else if wire.err != nil {
		result.Err, result.Unanswered = wire.err, true
	}
	return result
}

func (r *Result) converse(ctx context.Context, connection mcp.Transport) error {
	client := mcp.NewClient(&mcp.Implementation{Name: product.Name, Version: product.Version()}, nil)
	session, err := client.Connect(ctx, connection, nil)
	if err != nil {
		return err
	}
	defer session.Close()

	hello := session.InitializeResult()
	r.Protocol = hello.ProtocolVersion
	if hello.ServerInfo != nil {
		r.Name, r.Version = hello.ServerInfo.Name, hello.ServerInfo.Version
	}
	if hello.Capabilities == nil || hello.Capabilities.Tools == nil {
		return nil
	}
	cursor := ""
	for range maxToolPages {
		listed, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return err
		}
		r.Tools = append(r.Tools, slices.DeleteFunc(listed.Tools, func(tool *mcp.Tool) bool { return tool == nil })...)
		if cursor = listed.NextCursor; cursor == "" {
			break
		}
	}
	return nil
}

// A recorder bounds each exchange and remembers how the last one went, which
// the SDK's errors do not say.
type recorder struct {
	ctx  context.Context
	next http.RoundTripper

	mu        sync.Mutex
	status    int
	challenge []string
	err       error
}

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	// The SDK detaches some requests from the caller's deadline.
	ctx, cancel := context.WithCancel(req.Context())
	context.AfterFunc(r.ctx, cancel)
	resp, err := r.next.RoundTrip(req.WithContext(ctx))

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err = err; err != nil {
		return nil, err
	}
	if req.Method != http.MethodDelete {
		r.status, r.challenge = resp.StatusCode, resp.Header.Values("WWW-Authenticate")
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxAnswerBytes)
	return resp, nil
}
