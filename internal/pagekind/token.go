package pagekind

import (
	"regexp"
	"slices"
	"strings"
)

var longWord = regexp.MustCompile(`[[:alnum:]]{16,}|[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)

// HasToken reports whether an address holds what looks like a secret, as those of one-time pages do.
func HasToken(address string) bool {
	return slices.ContainsFunc(longWord.FindAllString(address, -1), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
}
