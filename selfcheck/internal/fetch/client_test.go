package fetch

import (
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func TestBodiesAreDecodedAndCapped(t *testing.T) {
	body := strings.Repeat("text ", 200)
	for coding, compress := range map[string]func(io.Writer) io.WriteCloser{
		"GZIP":        func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"deflate":     func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"UTF-8, gzip": func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"br":          func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"zstd": func(w io.Writer) io.WriteCloser {
			encoder, _ := zstd.NewWriter(w)
			return encoder
		},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", coding)
			encoder := compress(w)
			_, _ = io.WriteString(encoder, body)
			encoder.Close()
		}))
		address, _ := url.Parse(server.URL)
		client := NewClient(server.Client().Transport, 1, time.Minute)
		for _, limit := range []int{len(body), len(body) - 1} {
			resp := client.Get(t.Context(), Request{URL: address, Budget: Limit(int64(limit))})
			if resp.Err != nil || string(resp.Body) != body[:limit] || resp.Truncated != (limit < len(body)) {
				t.Errorf("%s within %d bytes: got %+v", coding, limit, resp)
			}
		}
		server.Close()
	}
}

// deaf answers with a body that never arrives, and watches no context.
type deaf struct{}

func (deaf) RoundTrip(*http.Request) (*http.Response, error) {
	body, _ := io.Pipe()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestSlowBodyIsAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resp := NewClient(deaf{}, 1, time.Second).Get(t.Context(), Request{URL: &url.URL{Scheme: "http", Host: "localhost"}, Budget: Limit(1)})
		if resp.Err == nil || resp.Err.Error() != "no complete answer within 1s" {
			t.Errorf("got %v", resp.Err)
		}
	})
}
