// Package twin maps between a page's path and the path of its Markdown twin.
//
// The handler, robots.txt and every manifest use this one mapping, so that a
// twin that is advertised is also served and is closed wherever its page is.
// Paths may be escaped or not: only their ends are looked at.
package twin

import (
	"fmt"
	"slices"
	"strings"

	"example.org/agentready/internal/product"
)

const suffix = ".md"

// MadeUp is the name of a twin for which no site has a page, a file or a rule of its own.
const MadeUp = product.Name + "-probe" + suffix

// reservedNames are files that agents look for by convention. A site that
// answers 200 for every path must not seem to have them.
var reservedNames = []string{
	"/auth.md", "/AGENTS.md", "/CLAUDE.md", "/SKILL.md",
	"/robots.txt", "/llms.txt", "/llms-full.txt", "/sitemap.xml", "/sitemap_index.xml",
}

// Reserved reports whether path is a discovery document's, which is neither a
// page nor a twin whatever the origin answers there.
func Reserved(path string) bool {
	return strings.HasPrefix(path, "/.well-known/") || strings.HasPrefix(path, "/_agent/") ||
		slices.Contains(reservedNames, path)
}

// Is reports whether path has the form of a twin.
func Is(path string) bool {
	return strings.HasSuffix(path, suffix) && !strings.HasSuffix(path, "/"+suffix) && !Reserved(path)
}

// Of returns the twin to advertise for a page, or "" if the page has none.
// The extension is kept (/a.html.md), since /a.md may belong to /a.
func Of(page string) string {
	if !strings.HasPrefix(page, "/") || Reserved(page) || strings.HasSuffix(page, suffix) {
		return ""
	}
	twin := page + suffix
	if strings.HasSuffix(page, "/") {
		twin = page + "index" + suffix
	}
	if Reserved(twin) {
		return ""
	}
	return twin
}

// OfAddress is Of for an escaped path that may have a query.
func OfAddress(page string) string {
	path, _, _ := strings.Cut(page, "?")
	if Of(path) == "" {
		return ""
	}
	return Of(path) + page[len(path):]
}

// Pages returns the pages that path may be the twin of, in the order to try them.
func Pages(path string) []string {
	if !Is(path) {
		return nil
	}
	stem := strings.TrimSuffix(path, suffix)
	var pages []string
	switch {
	case strings.HasSuffix(stem, "/index"):
		pages = []string{strings.TrimSuffix(stem, "index"), stem, stem + ".html"}
	case strings.HasSuffix(stem, "/index.html"):
		pages = []string{stem, strings.TrimSuffix(stem, "index.html")}
	case strings.HasSuffix(stem, ".html"), strings.HasSuffix(stem, suffix), Reserved(stem):
		pages = []string{stem}
	default:
		pages = []string{stem, stem + ".html"}
	}
	return slices.DeleteFunc(pages, func(page string) bool {
		return Reserved(page) || strings.HasSuffix(page, suffix)
	})
}

// IsBare reports whether path is a folder's with only the suffix added, which is no twin but a common guess at one.
func IsBare(path string) bool { return strings.HasSuffix(path, "/"+suffix) && !Reserved(path) }

// OtherSpellings returns the pages that path would be the twin of but for a final slash, in the order to try them.
func OtherSpellings(path string) []string {
	stem := strings.TrimSuffix(path, suffix)
	for _, index := range []string{"/index.html", "/index", "/"} {
		if folder, ok := strings.CutSuffix(stem, index); ok {
			stem = folder
			break
		}
	}
	return slices.DeleteFunc([]string{stem + "/", stem}, func(page string) bool {
		return Of(page) == "" || slices.Contains(Pages(path), page) || strings.HasSuffix(page, ".html/")
	})
}

// maxTarget keeps our Link field small, since proxies limit a response's header.
const maxTarget = 512

// Target returns the relative address of a page's twin, fit for a Link field or
// an attribute, or "" if there is none to advertise. The path must be escaped.
func Target(page, query string) string {
	target := Of(page)
	if target == "" || strings.HasPrefix(target, "//") { // that would name another host
		return ""
	}
	if query != "" {
		target += "?" + EscapeQuery(query)
	}
	if len(target) > maxTarget {
		return ""
	}
	return target
}

// EscapeQuery escapes the bytes that net/url lets through in a query but a URI may not hold.
func EscapeQuery(query string) string { return Escape(query, "#") }

// Escape percent-encodes the bytes that a URI may not hold, and those in also. Escapes that are already there are kept.
func Escape(address, also string) string {
	var escaped strings.Builder
	escaped.Grow(len(address))
	for _, c := range []byte(address) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"<>\\^`{|}", c) >= 0 || strings.IndexByte(also, c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}
