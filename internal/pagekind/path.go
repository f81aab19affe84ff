// Package pagekind says whether a page is a sign-in page, an action or an
// asset, and what it asks of robots. Paths are unescaped, like url.URL.Path.
package pagekind

import (
	"path"
	"strings"
	"unicode"
)

type set map[string]bool

func setOf(words string) set {
	s := make(set)
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

var (
	// Below these folders, "delete" or "auth" is a subject and not what the page does.
	manualFolders = setOf(`doc docs documentation reference ref guide guides manual man handbook help tutorial tutorials
		learn howto kb faq glossary commands tag tags category categories topics`)
	scriptExtensions = setOf(".php .asp .aspx .ashx .jsp .cgi .pl .cfm .do .action")
)

// A segment is the part of a path between two slashes.
type segment struct {
	// name is in lower case, and has no extension of a page.
	name string
	// words are the name's runs of letters or digits, parted at camelCase too.
	words []string
	// script and static tell the extension: .php and its kind, or .html.
	script, static bool
	// code marks a name as programs spell it: delete_item, deleteItem.
	code bool
}

func segmentsOf(urlPath string) []segment {
	var segments []segment
	for name := range strings.FieldsFuncSeq(urlPath, func(r rune) bool { return r == '/' }) {
		name, _, _ = strings.Cut(name, ";") // as in ;jsessionid=
		ext := strings.ToLower(path.Ext(name))
		s := segment{script: scriptExtensions[ext], static: ext == ".html" || ext == ".htm"}
		if s.script || s.static {
			name = strings.TrimSuffix(name, path.Ext(name))
		}
		var spaced strings.Builder
		var last rune
		for _, r := range name {
			hump := unicode.IsLower(last) && unicode.IsUpper(r)
			inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
			if hump || !inWord || unicode.IsDigit(r) != unicode.IsDigit(last) {
				spaced.WriteByte(' ')
			}
			if inWord {
				spaced.WriteRune(unicode.ToLower(r))
			}
			s.code, last = s.code || hump || r == '_', r
		}
		s.name, s.words = strings.ToLower(name), strings.Fields(spaced.String())
		segments = append(segments, s)
	}
	return segments
}

// maxTermWords is the most words that one term is spelt with, as in add-to-cart.
const maxTermWords = 3

// edge returns how many words at the start or the end spell a term of the set, or 0.
func (s set) edge(words []string) int {
	for n := min(len(words), maxTermWords); n > 0; n-- {
		if s[strings.Join(words[:n], "")] || s[strings.Join(words[len(words)-n:], "")] {
			return n
		}
	}
	return 0
}
