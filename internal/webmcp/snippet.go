package webmcp

import (
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"

	"example.org/agentready/internal/httpfield"
)

// Options says what to add to a page.
type Options struct {
	// Origin is the site's public scheme and host, from configuration, or
	// empty. It is compared with the hosts that a policy lists, and written
	// into a page whose <base> could send a path to another host. Without it,
	// such a page gets nothing.
	Origin string
	// Script adds the WebMCP script.
	Script bool
	// Twin and LLMsText are the escaped paths to link to, or empty.
	Twin, LLMsText string
}

// Snippet is the markup for one response.
type Snippet struct {
	options            Options
	enforced, reported []policy
	needsIntegrity     bool
	charsetKnown       bool
	// plain is the markup for a head with no base or policy of its own.
	plain string
}

// NewSnippet prepares the markup for a response with the given header, which
// it reads for the Content-Security-Policy and the charset.
func NewSnippet(options Options, header http.Header) Snippet {
	s := Snippet{options: options}
	for parameter := range httpfield.Split(httpfield.ContentType(header), ';') {
		name, value, _ := strings.Cut(parameter, "=")
		s.charsetKnown = s.charsetKnown || strings.EqualFold(name, "charset") && value != ""
	}
	if options.Script {
		s.enforced = parsePolicies(header["Content-Security-Policy"])
		s.reported = parsePolicies(header["Content-Security-Policy-Report-Only"])
		s.needsIntegrity = len(header["Integrity-Policy"]) > 0
	}
	s.plain = s.links("") + s.script("", nil)
	return s
}

// Empty reports whether there is nothing to add, whatever the page holds.
func (s Snippet) Empty() bool { return s.plain == "" }

// Blocked tells the operator why the script is left out, or is empty if the header lets it run.
func (s Snippet) Blocked() string {
	if _, ok := passFor(s.enforced, s.options.Origin); ok {
		return ""
	}
	return fmt.Sprintf("the page's Content-Security-Policy keeps the WebMCP script out; "+
		"it needs 'self', a nonce or '%s' in script-src, and 'self' in connect-src", scriptIntegrity)
}

// head returns the markup for the end of a head that held what was found.
func (s Snippet) head(found findings) string {
	if !found.foreignBase && !found.unreadable && len(found.policies) == 0 {
		return s.plain
	}
	origin := ""
	if found.foreignBase {
		if origin = s.options.Origin; origin == "" {
			return ""
		}
	}
	if found.unreadable {
		return s.links(origin)
	}
	return s.links(origin) + s.script(origin, found.policies)
}

func (s Snippet) links(origin string) string {
	var markup string
	if isOwnPath(s.options.Twin) {
		markup += `<link rel="alternate" type="text/markdown" href="` + attribute(origin+s.options.Twin) + `">`
	}
	if isOwnPath(s.options.LLMsText) {
		markup += `<link rel="describedby" href="` + attribute(origin+s.options.LLMsText) + `">`
	}
	return markup
}

// body is a pointer for agents that skip the head. It is a comment because an
// element, even a hidden one, would upset :first-child rules and hydration.
func (s Snippet) body() string {
	if !isOwnPath(s.options.LLMsText) {
		return ""
	}
	return "<!-- For AI agents: this site's table of contents is at " + attribute(s.options.LLMsText) + " -->"
}

// script returns the script's element, or "" if a policy would block it.
func (s Snippet) script(origin string, fromMeta []policy) string {
	if !s.options.Script {
		return ""
	}
	// Satisfying a report-only policy too spares its owner a report for every page.
	shown, ok := passFor(slices.Concat(s.enforced, fromMeta, s.reported), s.options.Origin)
	if !ok {
		if shown, ok = passFor(slices.Concat(s.enforced, fromMeta), s.options.Origin); !ok {
			return ""
		}
	}
	tag := `<script src="` + attribute(origin) + scriptURL + `" defer`
	if shown.nonce != "" {
		tag += ` nonce="` + shown.nonce + `"`
	}
	if shown.integrity || s.needsIntegrity {
		tag += ` integrity="` + scriptIntegrity + `" crossorigin`
	}
	return tag + "></script>"
}

// isOwnPath refuses "//host" and "/\host", which a request's path can be and a browser reads as another site.
func isOwnPath(path string) bool {
	return strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") && !strings.HasPrefix(path, `/\`)
}

// attribute escapes a URL down to ASCII, which reads the same in every charset that a page is edited in.
func attribute(address string) string {
	var out strings.Builder
	out.Grow(len(address))
	for i := range len(address) {
		if c := address[i]; c <= ' ' || c >= 0x7f {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return html.EscapeString(out.String())
}
