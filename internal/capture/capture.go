// Package capture intercepts a handler's response. When the status and header
// are known, a policy forwards the response, holds its body or discards it.
package capture

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/memory"
)

// Action is what becomes of a response.
type Action int

const (
	// Forward streams the response to the client.
	Forward Action = iota + 1
	// Hold keeps the body in memory and sends nothing.
	Hold
	// Discard drops the body and sends nothing.
	Discard
)

// drainLimit is how much of an unwanted body is read before its source is cut
// off. Reading an ordinary error page to its end keeps the connection alive.
const drainLimit = 1 << 20

var (
	// ErrIncomplete means that a held body ended before it should have.
	ErrIncomplete = errors.New("the origin's response was cut short")

	errUnwanted = errors.New("the rest of the response is not needed")
)

// Policy says what to do with a response.
type Policy struct {
	// Decide is called once, at the first final status. It may edit the header.
	Decide func(status int, header http.Header) Action

	// Header is the map that the handler fills. It reaches the client only with
	// a forwarded response, and informational responses are dropped. If nil,
	// the handler uses the client's own map and informational responses pass.
	Header http.Header

	// Limit is the most bytes to hold, up to MaxLimit.
	Limit int64

	// Site is whose share of memory a held body takes.
	Site memory.Site

	// Overflow returns Forward or Discard for a body that cannot be held. The
	// cause is ErrTooLarge, ErrTooSlow or ErrBusy. If nil, the body is forwarded.
	Overflow func(cause error, header http.Header) Action

	// HeadOnly cuts off the body of a forwarded response, for a HEAD request
	// that was passed on as a GET.
	HeadOnly bool
}

// Response is an intercepted response. Handlers see it as their ResponseWriter.
type Response struct {
	// Status is 0 if the handler wrote nothing.
	Status int
	// Action is what became of the response, or 0 if the handler wrote nothing.
	Action Action
	// Sent is how many bytes of the body were streamed to the client.
	Sent int64

	ctx       context.Context
	client    http.ResponseWriter
	policy    Policy
	body      *buffer // nil unless one is held
	drainLeft int64
}

// Run calls serve and returns its response and its error. A held body that
// breaks off gives ErrIncomplete. The caller must Release the response.
func Run(ctx context.Context, client http.ResponseWriter, policy Policy, serve func(http.ResponseWriter) error) (res *Response, err error) {
	res = &Response{ctx: ctx, client: client, policy: policy}
	returned := false
	defer func() {
		if returned {
			return
		}
		res.Release()
		if res.streaming() || res.Status == 0 {
			return // the panic goes on, and ends the client's connection as it would without us
		}
		// A proxy panics like this when its upstream dies or our Write refuses.
		if cause := recover(); cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it the same way
			panic(cause)
		}
		if res.Action == Hold {
			err = ErrIncomplete
		}
	}()
	err = serve(res)
	returned = true
	if res.body != nil {
		res.body.trim()
	}
	if errors.Is(err, errUnwanted) {
		err = nil
	}
	return res, err
}

// Header implements http.ResponseWriter.
func (r *Response) Header() http.Header {
	if r.policy.Header != nil {
		return r.policy.Header
	}
	return r.client.Header()
}

// WriteHeader implements http.ResponseWriter.
func (r *Response) WriteHeader(status int) {
	if r.Status != 0 {
		return
	}
	if status < http.StatusOK && status != http.StatusSwitchingProtocols {
		if r.policy.Header == nil {
			r.client.WriteHeader(status)
		}
		return
	}
	r.Status = status
	r.act(r.policy.Decide(status, r.Header()))
	if r.Action == Hold {
		var err error
		if r.body, err = newBuffer(r.ctx, r.policy.Site, r.declaredLength(), r.policy.Limit); err != nil {
			_ = r.overflow(err) // nothing is held yet, so nothing is written
		}
	}
}

func (r *Response) act(action Action) {
	r.Action = action
	if action == Forward {
		r.CommitHeader()
		r.client.WriteHeader(r.Status)
	}
	if action == Hold || r.streaming() {
		return
	}
	// What has no length and is no page may be a stream, which nobody should wait for.
	if length := r.declaredLength(); length <= drainLimit && (length >= 0 || httpfield.IsHTML(r.Header())) {
		r.drainLeft = drainLimit
	}
}

func (r *Response) overflow(cause error) error {
	if r.policy.Overflow != nil && r.policy.Overflow(cause, r.Header()) == Discard {
		r.Release()
		r.act(Discard)
		return nil
	}
	return r.Forward()
}

func (r *Response) streaming() bool { return r.Action == Forward && !r.policy.HeadOnly }

// declaredLength returns Content-Length, or -1.
func (r *Response) declaredLength() int64 {
	if values := r.Header()["Content-Length"]; len(values) > 0 {
		if n, err := strconv.ParseInt(values[0], 10, 64); err == nil && n >= 0 {
			return n
		}
	}
	return -1
}

// Write implements http.ResponseWriter.
func (r *Response) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	if r.body != nil {
		_, cause := r.body.Write(p)
		if cause == nil {
			return len(p), nil
		}
		if err := r.overflow(cause); err != nil {
			return 0, err
		}
	}
	if r.streaming() {
		r.Sent += int64(len(p))
		return r.client.Write(p)
	}
	if r.drainLeft -= int64(len(p)); r.drainLeft < 0 {
		return 0, errUnwanted
	}
	return len(p), nil
}

// ReadFrom implements io.ReaderFrom, so that a forwarded file keeps sendfile.
func (r *Response) ReadFrom(src io.Reader) (int64, error) {
	r.WriteHeader(http.StatusOK)
	if client, ok := r.client.(io.ReaderFrom); ok && r.streaming() {
		n, err := client.ReadFrom(src)
		r.Sent += n
		return n, err
	}
	return io.Copy(struct{ io.Writer }{r}, src)
}

// FlushError is what http.ResponseController calls. It sends nothing that is held.
func (r *Response) FlushError() error {
	r.WriteHeader(http.StatusOK)
	if r.Action != Forward {
		return nil
	}
	return http.NewResponseController(r.client).Flush()
}

// Push implements http.Pusher, which http.ResponseController does not cover.
func (r *Response) Push(target string, opts *http.PushOptions) error {
	if client, ok := r.client.(http.Pusher); ok {
		return client.Push(target, opts)
	}
	return http.ErrNotSupported
}

// Unwrap lets http.ResponseController reach the connection.
func (r *Response) Unwrap() http.ResponseWriter { return r.client }

// Body returns the held bytes, which are valid until Release or Forward.
func (r *Response) Body() []byte {
	if r.body == nil {
		return nil
	}
	return r.body.bytes
}

// Whole reports whether the held body has the length that its header declares.
func (r *Response) Whole() bool {
	declared := r.declaredLength()
	return declared < 0 || declared == int64(len(r.Body()))
}

// CommitHeader makes the handler's header the client's.
func (r *Response) CommitHeader() {
	if r.policy.Header == nil {
		return
	}
	header := r.client.Header()
	clear(header)
	maps.Copy(header, r.policy.Header)
	r.policy.Header = nil // trailers must land in the client's map
}

// Forward sends a held response to the client as the handler wrote it.
func (r *Response) Forward() error {
	defer r.Release()
	r.act(Forward)
	if len(r.Body()) == 0 || r.policy.HeadOnly {
		return nil
	}
	_, err := r.client.Write(r.Body())
	return err
}

// Release gives up the held body. It may be called more than once.
func (r *Response) Release() {
	if r.body != nil {
		r.body.release()
		r.body = nil
	}
}
