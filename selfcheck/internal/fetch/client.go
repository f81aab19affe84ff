// Package fetch makes a scan's requests. Each has a deadline, a cap on its
// decoded body and a limit on redirects, and its outcome is a value to judge.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.org/agentready/internal/contentcoding"
	"example.org/agentready/selfcheck/internal/once"
)

// maxRedirects is what the hosted scanners follow.
const maxRedirects = 3

var (
	// ErrRedirect marks a redirect that leads nowhere a client would follow.
	ErrRedirect = errors.New("bad redirect")
	// ErrEncoding marks a body that does not match its Content-Encoding.
	ErrEncoding = errors.New("bad Content-Encoding")
)

// A Request is a GET.
type Request struct {
	URL    *url.URL
	Accept string
	// Budget caps the decoded body. Requests may share one.
	Budget *Budget
	// Follow, if set, is asked before each redirect. When it declines, the
	// redirect is the response.
	Follow func(*url.URL) bool
}

// A Budget is a number of bytes that may still be read.
type Budget struct{ left atomic.Int64 }

// Limit returns a budget of n bytes.
func Limit(n int64) *Budget {
	b := new(Budget)
	b.left.Store(n)
	return b
}

// take spends up to n bytes and returns how many there were to spend.
func (b *Budget) take(n int) int {
	return int(max(0, min(int64(n), b.left.Add(-int64(n))+int64(n))))
}

// A Client belongs to one scan.
type Client struct {
	transport http.RoundTripper
	timeout   time.Duration
	slots     chan struct{}

	// seen holds a func() *Response for each URL.
	seen sync.Map
}

// NewClient returns a client that has at most parallel requests in flight and
// gives each timeout, redirects and body included.
func NewClient(transport http.RoundTripper, parallel int, timeout time.Duration) *Client {
	return &Client{transport: transport, timeout: timeout, slots: make(chan struct{}, parallel)}
}

// Once is Get, except that all callers for one URL share the first's response.
func (c *Client) Once(ctx context.Context, req Request) *Response {
	get, _ := c.seen.LoadOrStore(req.URL.String(), once.Value(func() *Response { return c.Get(ctx, req) }))
	return get.(func() *Response)()
}

// Get makes a request. A failure is reported in the response's Err.
func (c *Client) Get(ctx context.Context, req Request) *Response {
	resp := &Response{Asked: req.URL, URL: req.URL, Accept: req.Accept, Header: http.Header{}}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		resp.Err = context.Cause(ctx)
		return resp
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no complete answer within %s", c.timeout.Round(time.Millisecond)))
	defer cancel()
	start := time.Now()
	resp.Err = c.follow(ctx, req, resp)
	if resp.Err != nil && ctx.Err() != nil {
		resp.Err = context.Cause(ctx)
	}
	resp.Size, resp.Elapsed = len(resp.Body), time.Since(start)
	return resp
}

func (c *Client) follow(ctx context.Context, req Request, resp *Response) error {
	for {
		out, err := http.NewRequestWithContext(ctx, http.MethodGet, resp.URL.String(), http.NoBody)
		if err != nil {
			return err
		}
		out.Header.Set("Accept", req.Accept)
		out.Header.Set("Accept-Encoding", "gzip")
		in, err := c.transport.RoundTrip(out)
		if err != nil {
			return err
		}
		resp.Status, resp.Header = in.StatusCode, in.Header
		if !resp.IsRedirect() {
			return readBody(ctx, in, req.Budget, resp)
		}
		in.Body.Close()
		next := Resolve(resp.URL, in.Header.Get("Location"))
		switch {
		case next == nil:
			return fmt.Errorf("%w: its Location is not a web address", ErrRedirect)
		case req.Follow != nil && !req.Follow(next):
			return nil
		case resp.Redirects == maxRedirects:
			return fmt.Errorf("%w: more than %d in a row", ErrRedirect, maxRedirects)
		}
		resp.URL = next
		resp.Redirects++
	}
}

func readBody(ctx context.Context, in *http.Response, budget *Budget, resp *Response) error {
	defer in.Body.Close()
	// A transport that runs in process may not watch the context.
	defer context.AfterFunc(ctx, func() { in.Body.Close() })()

	wire := &contentcoding.WatchedBody{Reader: in.Body}
	err := decode(wire, in.Header, budget, resp)
	switch {
	case wire.Err != nil:
		return wire.Err
	case err != nil && resp.Status == http.StatusOK:
		return fmt.Errorf("%w: %w", ErrEncoding, err)
	}
	return nil
}

// decode also reads the codings that were not asked for, since some origins
// send them regardless. Like a browser, it ignores a label such as "UTF-8".
func decode(body io.Reader, header http.Header, budget *Budget, resp *Response) error {
	body, err := contentcoding.Decoder(body, slices.DeleteFunc(contentcoding.Of(header), func(label string) bool {
		return !slices.Contains([]string{"gzip", "x-gzip", "deflate", "br", "zstd"}, label)
	}))
	if err != nil {
		return err
	}
	chunk := make([]byte, 32<<10)
	for {
		n, err := body.Read(chunk)
		kept := budget.take(n)
		resp.Body = append(resp.Body, chunk[:kept]...)
		resp.Truncated = kept < n
		if resp.Truncated || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
