// Package httpfield reads and edits the HTTP fields that several packages care about.
package httpfield

import (
	"iter"
	"net/http"
	"strings"
)

// Split yields the trimmed, non-empty parts of s between separators that stand
// outside quoted strings (RFC 9110 section 5.6).
func Split(s string, separator byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for s != "" {
			end := indexUnquoted(s, separator)
			if part := strings.TrimSpace(s[:end]); part != "" && !yield(part) {
				return
			}
			s = s[min(end+1, len(s)):]
		}
	}
}

func indexUnquoted(s string, separator byte) int {
	quoted := false
	for i := 0; i < len(s); i++ {
		switch {
		case quoted && s[i] == '\\':
			i++
		case s[i] == '"':
			quoted = !quoted
		case !quoted && s[i] == separator:
			return i
		}
	}
	return len(s)
}

// Members yields the members of a comma-separated field, across all its lines.
func Members(lines []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, line := range lines {
			for member := range Split(line, ',') {
				if !yield(member) {
					return
				}
			}
		}
	}
}

// Has reports whether a list field has the named member, with or without a value.
func Has(lines []string, name string) bool {
	for member := range Members(lines) {
		if key, _, _ := strings.Cut(member, "="); strings.EqualFold(strings.TrimSpace(key), name) {
			return true
		}
	}
	return false
}

// IsType reports whether the header's Content-Type is mediaType, whatever its parameters.
func IsType(header http.Header, mediaType string) bool {
	got, _, _ := strings.Cut(ContentType(header), ";")
	return strings.EqualFold(strings.TrimSpace(got), mediaType)
}

// ContentType returns the Content-Type in force: browsers take the last of several.
func ContentType(header http.Header) string {
	if lines := header["Content-Type"]; len(lines) > 0 {
		return lines[len(lines)-1]
	}
	return ""
}

// IsHTML reports whether the header describes an HTML or XHTML body.
func IsHTML(header http.Header) bool {
	return IsType(header, "text/html") || IsType(header, "application/xhtml+xml")
}

// IsPage reports whether the header describes HTML to show, not to download.
func IsPage(header http.Header) bool {
	for _, line := range header["Content-Disposition"] {
		if disposition, _, _ := strings.Cut(line, ";"); strings.EqualFold(strings.TrimSpace(disposition), "attachment") {
			return false
		}
	}
	return IsHTML(header)
}

// NoTransform reports whether the header forbids changes to the content (RFC 9111 section 5.2).
func NoTransform(header http.Header) bool {
	return Has(header["Cache-Control"], "no-transform")
}

// IsRedirect reports whether status sends the client to the Location.
func IsRedirect(status int) bool {
	return IsPermanentRedirect(status) || status == http.StatusFound ||
		status == http.StatusSeeOther || status == http.StatusTemporaryRedirect
}

// IsPermanentRedirect reports whether status says that a resource has moved for good.
func IsPermanentRedirect(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect
}

// IsMissing reports whether status says that nothing is there.
func IsMissing(status int) bool {
	return status == http.StatusNotFound || status == http.StatusGone
}

// IsRefusal reports whether status denies the client access.
func IsRefusal(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden ||
		status == http.StatusPaymentRequired || status == http.StatusProxyAuthRequired
}

// IsOutage reports whether status says nothing of the resource, only to try later.
func IsOutage(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// AddVary adds the names that Vary lacks. It leaves a single line, since some
// caches (nginx before 1.23) read only the last.
func AddVary(header http.Header, names ...string) {
	lines := header["Vary"]
	if Has(lines, "*") {
		return
	}
	vary := strings.Join(lines, ", ")
	for _, name := range names {
		switch {
		case vary == "":
			vary = name
		case !Has(lines, name):
			vary += ", " + name
		}
	}
	header["Vary"] = []string{vary}
}

// Field is a header field. With no lines it stands for the field's absence.
type Field struct {
	Name  string
	Lines []string
}

// Override sets fields of a request's header in place, and returns those that
// it changed as they were, for a second call to put back.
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
		old = append(old, Field{field.Name, lines})
	}
	return old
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
		Override(r.Header, old)
	}
}

// DropRepresentation removes the fields that describe the origin's bytes, for a
// response that will carry other bytes.
func DropRepresentation(header http.Header) {
	for _, name := range [...]string{
		"Content-Type", "Content-Length", "Content-Encoding", "Content-Range", "Content-Location",
		"Content-Disposition", "Accept-Ranges", "Etag", "Last-Modified", "Trailer", "Transfer-Encoding",
	} {
		delete(header, name)
	}
	DropDigests(header)
}

// DropDigests removes the fields that vouch for the origin's exact bytes.
func DropDigests(header http.Header) {
	for _, name := range [...]string{"Content-Md5", "Digest", "Content-Digest", "Repr-Digest", "Signature", "Signature-Input"} {
		delete(header, name)
	}
}
