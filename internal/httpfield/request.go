package httpfield

import (
	"hash/maphash"
	"net/http"
	"strings"
)

// AcceptPage is what an origin is asked for when a page is wanted.
const AcceptPage = "text/html, */*;q=0.8"

// Field is a header field. With no lines it stands for the field's absence.
type Field struct {
	Name  string
	Lines []string
}

// Override sets fields of a request's header in place, and returns those that
// it changed as they were, for Restore.
func Override(header http.Header, with []Field) (old []Field) {
	for _, field := range with {
		lines, present := header[field.Name]
		switch {
		case field.Lines != nil:
			header[field.Name] = field.Lines
		case present:
			delete(header, field.Name)
		default:
			continue
		}
		if old == nil {
			old = make([]Field, 0, usualOverrides)
		}
		old = append(old, Field{field.Name, lines})
	}
	return old
}

// usualOverrides is how many fields a request for a page to convert has changed.
const usualOverrides = 3

// Restore undoes Override.
func Restore(header http.Header, old []Field) {
	for _, field := range old {
		if field.Lines == nil {
			delete(header, field.Name)
		} else {
			header[field.Name] = field.Lines
		}
	}
}

// Unencoded asks for no content coding. Without it Go's transport asks for gzip,
// and keeps that variant's ETag.
func Unencoded() Field { return Field{"Accept-Encoding", []string{"identity"}} }

// Whole returns the overrides that ask for a complete, unencoded body of the
// given type: in any case, or unless it has the given ETag.
func Whole(accept, etag string) []Field {
	unless := Field{Name: "If-None-Match"}
	if etag != "" {
		unless.Lines = []string{etag}
	}
	return []Field{
		{"Accept", []string{accept}}, Unencoded(), unless,
		{Name: "Range"}, {Name: "If-Range"}, {Name: "If-Match"}, {Name: "If-Modified-Since"}, {Name: "If-Unmodified-Since"},
	}
}

// AskWhole turns r, in place, into a GET with the given overrides, since the
// answer to HEAD has no body. It returns the function that undoes this.
func AskWhole(r *http.Request, overrides []Field) (restore func()) {
	method, old := r.Method, Override(r.Header, overrides)
	r.Method = http.MethodGet
	return func() {
		r.Method = method
		Restore(r.Header, old)
	}
}

var fieldSeed = maphash.MakeSeed()

// Fingerprint is the same for two requests only if they have the same fields,
// but for request and trace IDs and those that skip names. Any field may choose
// the origin or the tenant. The seed never leaves the process, so nobody can aim at a collision.
func Fingerprint(header http.Header, skip func(name string) bool) (sum uint64) {
	for name, lines := range header {
		if isTraceID(name) || skip(name) {
			continue
		}
		var hash maphash.Hash
		hash.SetSeed(fieldSeed)
		_, _ = hash.WriteString(name)
		for _, line := range lines {
			_ = hash.WriteByte('\n')
			_, _ = hash.WriteString(line)
		}
		sum += hash.Sum64()
	}
	return sum
}

func isTraceID(name string) bool {
	switch name {
	case "Traceparent", "Tracestate", "B3", "X-B3-Traceid", "X-B3-Spanid", "X-B3-Parentspanid", "Sentry-Trace", "X-Cloud-Trace-Context",
		"Cf-Ray", "X-Amz-Cf-Id", "X-Azure-Ref", "X-Varnish", "X-Request-Start":
		return true
	}
	return strings.HasSuffix(name, "Request-Id") || strings.HasSuffix(name, "Trace-Id") || strings.HasSuffix(name, "Correlation-Id")
}
