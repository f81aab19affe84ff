package urlpath

import (
	"net/url"
	"strings"
)

// Key is the same for the usual ways to write a link to one page: however it is
// escaped, and with or without a final slash or index.html.
func Key(escaped string) string {
	if plain, err := url.PathUnescape(escaped); err == nil {
		escaped = plain
	}
	return strings.TrimSuffix(strings.TrimSuffix(escaped, "/index.html"), "/")
}
