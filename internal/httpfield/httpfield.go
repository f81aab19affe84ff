// Package httpfield reads and edits the HTTP fields that several packages care about.
package httpfield

import (
	"iter"
	"maps"
	"net/http"
	"slices"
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

// DropRepresentation removes the fields that describe the origin's bytes, for a
// response that will carry other bytes.
func DropRepresentation(header http.Header) {
	maps.DeleteFunc(header, func(name string, _ []string) bool { return isDigest(name) || slices.Contains(representation, name) })
}

var representation = []string{
	"Content-Type", "Content-Length", "Content-Encoding", "Content-Range", "Content-Location",
	"Content-Disposition", "Accept-Ranges", "Etag", "Last-Modified", "Trailer", "Transfer-Encoding",
}

// DropDigests removes the fields that vouch for the origin's exact bytes.
func DropDigests(header http.Header) {
	maps.DeleteFunc(header, func(name string, _ []string) bool { return isDigest(name) })
}

func isDigest(name string) bool {
	switch name {
	case "Content-Md5", "Digest", "Content-Digest", "Repr-Digest", "Signature", "Signature-Input":
		return true
	}
	return false
}
