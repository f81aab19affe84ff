package site_test

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// client follows no redirect and decodes nothing.
type client struct {
	t         *testing.T
	base      string
	transport *http.Transport
}

// in returns the same client for a subtest.
func (c client) in(t *testing.T) client {
	c.t = t
	return c
}

func (c client) get(path string, headers ...string) *reply {
	c.t.Helper()
	return c.send(http.MethodGet, path, "", headers...)
}

func (c client) head(path string, headers ...string) *reply {
	c.t.Helper()
	return c.send(http.MethodHead, path, "", headers...)
}

func (c client) send(method, path, body string, headers ...string) *reply {
	c.t.Helper()
	got := &reply{t: c.t, asked: method + " " + path + " " + strings.Join(headers, " | ")}
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if name == "Host" {
			req.Host = value
		} else {
			req.Header.Add(name, value)
		}
	}
	if got.Response, err = c.transport.RoundTrip(req); err != nil {
		c.t.Fatalf("%s: %v", got.asked, err)
	}
	defer got.Body.Close()
	text, err := io.ReadAll(got.Body)
	if err != nil {
		c.t.Fatalf("%s: %v", got.asked, err)
	}
	got.body = string(text)
	return got
}

// callTool calls one of the built-in server's tools, as the oldest clients do: with no handshake.
func (c client) callTool(tool, arguments string, headers ...string) *reply {
	c.t.Helper()
	return c.send(http.MethodPost, "/_agent/mcp",
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+`}}`,
		append([]string{"Content-Type: application/json", "Accept: application/json, text/event-stream"}, headers...)...,
	).want(http.StatusOK, "application/json")
}

func decodeJSON[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.600s", err, text)
	}
	return value
}

// reply is a response and its body. Its checks return it, so that they chain.
type reply struct {
	*http.Response
	t     *testing.T
	body  string
	asked string
}

// Request headers, as a client's methods take them.
const (
	asMarkdown = "Accept: text/markdown"
	asBrowser  = "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8"
)

func (r *reply) errorf(format string, args ...any) {
	r.t.Helper()
	r.t.Errorf("%s: "+format+"\n%d %v\n%.600s", slices.Concat([]any{r.asked}, args, []any{r.StatusCode, r.Header, r.body})...)
}

// field returns all the lines of a header field as one.
func (r *reply) field(name string) string { return strings.Join(r.Header.Values(name), ", ") }

// want checks the status and, unless it is empty, the media type.
func (r *reply) want(status int, mediaType string) *reply {
	r.t.Helper()
	got, _, _ := strings.Cut(r.field("Content-Type"), ";")
	if r.StatusCode != status || mediaType != "" && got != mediaType {
		r.errorf("want %d %s", status, mediaType)
	}
	return r
}

func (r *reply) markdown() *reply {
	r.t.Helper()
	return r.want(http.StatusOK, "text/markdown").lacks("<html", "<p>")
}

func (r *reply) html() *reply {
	r.t.Helper()
	return r.want(http.StatusOK, "text/html")
}

// is checks the body byte for byte.
func (r *reply) is(body string) *reply {
	r.t.Helper()
	if r.body != body {
		r.errorf("want the body %.300q", body)
	}
	return r
}

func (r *reply) has(texts ...string) *reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.errorf("the body lacks %q", text)
		}
	}
	return r
}

func (r *reply) lacks(texts ...string) *reply {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.body, text) {
			r.errorf("the body has %q", text)
		}
	}
	return r
}

// fieldIs checks a header field. An empty value means that there is none.
func (r *reply) fieldIs(name, value string) *reply {
	r.t.Helper()
	if r.field(name) != value {
		r.errorf("want %s: %q", name, value)
	}
	return r
}

func (r *reply) fieldHas(name string, texts ...string) *reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.field(name), text) {
			r.errorf("%s lacks %q", name, text)
		}
	}
	return r
}

func (r *reply) fieldLacks(name string, texts ...string) *reply { //nolint:unparam // like its siblings
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.field(name), text) {
			r.errorf("%s has %q", name, text)
		}
	}
	return r
}
