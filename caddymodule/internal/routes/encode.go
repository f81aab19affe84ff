package routes

import (
	"bytes"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/encode"

	"example.org/agentready/internal/httpfield"
)

// Encoder does an encode handler's work ahead of it. It implements negotiate.Compressor.
type Encoder struct{ handler *encode.Encode }

// Coding decides as the handler does.
func (e *Encoder) Coding(acceptEncoding []string, header http.Header, size int) string {
	if len(acceptEncoding) == 0 || size <= e.handler.MinLength ||
		httpfield.Has(header["Cache-Control"], "no-transform") || !e.handler.Matcher.Match(http.StatusOK, header) {
		return ""
	}
	for _, coding := range encode.AcceptedEncodings(accepting(acceptEncoding...), e.handler.Prefer) {
		if slices.Contains(e.handler.Prefer, coding) {
			return coding
		}
	}
	return ""
}

// Compress runs the handler itself, since only it has its encoders and their levels.
func (e *Encoder) Compress(coding string, header http.Header, body []byte) []byte {
	out := &recorder{header: header.Clone()}
	err := e.handler.ServeHTTP(out, accepting(coding), caddyhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
		w.WriteHeader(http.StatusOK)
		_, err := w.Write(body)
		return err
	}))
	if err != nil || out.header.Get("Content-Encoding") != coding {
		return nil
	}
	return bytes.Clone(out.Bytes()) // without the buffer's spare room
}

func accepting(codings ...string) *http.Request {
	return &http.Request{Method: http.MethodGet, Header: http.Header{"Accept-Encoding": codings}}
}

type recorder struct {
	bytes.Buffer
	header http.Header
}

func (r *recorder) Header() http.Header { return r.header }
func (*recorder) WriteHeader(int)       {}
