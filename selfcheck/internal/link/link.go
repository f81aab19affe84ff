// Package link reads Link header fields (RFC 8288) leniently.
package link

import (
	"regexp"
	"strings"
)

// A Link is one target with its relations.
type Link struct {
	Target string   // as written
	Rels   []string // in lower case
}

// parameter matches a name and any value, which is quoted or runs to the next separator.
const parameter = `[ \t]*;([^=;,]*)(?:=[ \t]*(?:"((?:[^"\\]|\\.)*)"?|([^;,]*)))?`

var (
	linkPattern      = regexp.MustCompile(`<([^>]*)>((?:` + parameter + `)*)`)
	parameterPattern = regexp.MustCompile(parameter)
)

// Parse reads the values of Link fields, skipping what it cannot understand.
func Parse(fields []string) []Link {
	var links []Link
	for _, field := range fields {
		for _, match := range linkPattern.FindAllStringSubmatch(field, -1) {
			links = append(links, Link{Target: match[1], Rels: relations(match[2])})
		}
	}
	return links
}

// relations ignores a second rel (section 3.3).
func relations(parameters string) []string {
	for _, match := range parameterPattern.FindAllStringSubmatch(strings.ToLower(parameters), -1) {
		if strings.TrimSpace(match[1]) == "rel" {
			return strings.Fields(match[2] + match[3])
		}
	}
	return nil
}
