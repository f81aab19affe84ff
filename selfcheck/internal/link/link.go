// Package link reads Link header fields (RFC 8288) leniently.
package link

import "strings"

// A Link is one target with its relations.
type Link struct {
	Target string   // as written
	Rels   []string // in lower case
	Type   string   // in lower case
}

// Parse reads the values of Link fields, skipping what it cannot understand.
func Parse(fields []string) []Link {
	var links []Link
	for _, rest := range fields {
		for {
			var ok bool
			var l Link
			if _, rest, ok = strings.Cut(rest, "<"); !ok {
				break
			}
			if l.Target, rest, ok = strings.Cut(rest, ">"); !ok {
				break
			}
			rest = l.readParams(rest)
			links = append(links, l)
		}
	}
	return links
}

// readParams consumes parameters up to the next link and returns what is left.
func (l *Link) readParams(s string) string {
	for {
		s = strings.TrimLeft(s, " \t")
		if !strings.HasPrefix(s, ";") {
			return s
		}
		var name, value string
		name, s = until(s[1:], "=;,")
		if after, ok := strings.CutPrefix(s, "="); ok {
			value, s = readValue(strings.TrimLeft(after, " \t"))
		}
		switch strings.ToLower(name) {
		case "rel":
			if l.Rels == nil { // a second rel is ignored (section 3.3)
				l.Rels = strings.Fields(strings.ToLower(value))
			}
		case "type":
			l.Type = strings.ToLower(value)
		}
	}
}

func readValue(s string) (value, rest string) {
	if !strings.HasPrefix(s, `"`) {
		return until(s, ";,")
	}
	var b strings.Builder
	for i := 1; i < len(s); i++ {
		if s[i] == '"' {
			return b.String(), s[i+1:]
		}
		if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String(), ""
}

func until(s, stops string) (token, rest string) {
	end := strings.IndexAny(s, stops)
	if end < 0 {
		end = len(s)
	}
	return strings.TrimSpace(s[:end]), s[end:]
}
