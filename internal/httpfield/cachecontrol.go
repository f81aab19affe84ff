package httpfield

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// isTargeted reports whether a field gives directives to one kind of cache,
// which then ignores Cache-Control (RFC 9213).
func isTargeted(name string) bool {
	return strings.HasSuffix(name, "-Cache-Control") || name == "Surrogate-Control"
}

// vendorLifetimes outrank Cache-Control too, in forms of their own.
var vendorLifetimes = [...]string{"X-Accel-Expires", "Edge-Control"}

// directives returns a field's directives, less those with the given names.
func directives(lines []string, dropped ...string) []string {
	var kept []string
	for directive := range Members(lines) {
		if name, _ := splitDirective(directive); !slices.Contains(dropped, name) {
			kept = append(kept, directive)
		}
	}
	return kept
}

func splitDirective(directive string) (name, value string) {
	name, value, _ = strings.Cut(directive, "=")
	return strings.ToLower(strings.TrimSpace(name)), strings.Trim(value, `" `)
}

// MakePrivate keeps a response out of shared caches, some of which ignore Vary.
func MakePrivate(header http.Header) {
	for name := range header {
		if isTargeted(name) || slices.Contains(vendorLifetimes[:], name) {
			delete(header, name)
		}
	}
	kept := directives(header["Cache-Control"], "public", "private", "s-maxage", "proxy-revalidate")
	header["Cache-Control"] = []string{strings.Join(append([]string{"private"}, kept...), ", ")}
}

// LimitLifetime makes a response cache as it would have, but for so many seconds at most.
func LimitLifetime(header http.Header, limit int) {
	control := header["Cache-Control"]
	if !Has(control, "max-age") {
		if expires, err := http.ParseTime(header.Get("Expires")); err == nil {
			control = append(slices.Clip(control), "max-age="+strconv.Itoa(max(0, int(time.Until(expires).Seconds()))))
		} else if !Has(control, "s-maxage") && !Has(control, "no-cache") && !Has(control, "no-store") {
			// Given no lifetime, a CDN picks its own, often a day.
			control = append(slices.Clip(control), "no-cache")
		}
	}
	delete(header, "Expires")
	header["Cache-Control"] = control
	for name, lines := range header {
		switch {
		case name == "Cache-Control" || isTargeted(name):
			header[name] = []string{capDirectives(lines, limit)}
		case slices.Contains(vendorLifetimes[:], name) && !forbidsStoring(lines):
			delete(header, name)
		}
	}
}

func forbidsStoring(lines []string) bool {
	return Has(lines, "0") || Has(lines, "no-store")
}

func capDirectives(lines []string, limit int) string {
	kept := directives(lines, "immutable", "stale-while-revalidate", "stale-if-error")
	for i, directive := range kept {
		if name, value := splitDirective(directive); name == "max-age" || name == "s-maxage" {
			seconds, _ := strconv.Atoi(value) // 0 if malformed, the largest int if too large
			kept[i] = name + "=" + strconv.Itoa(min(max(seconds, 0), limit))
		}
	}
	return strings.Join(kept, ", ")
}
