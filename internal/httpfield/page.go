package httpfield

import (
	"net/http"
	"strings"
)

// MarkdownTag starts the ETag of all our Markdown. It is weak so that a
// compressing handler leaves it alone.
const MarkdownTag = `W/"md-`

// HoldsMarkdown reports whether a request revalidates Markdown of ours.
func HoldsMarkdown(request http.Header) bool {
	for _, line := range request["If-None-Match"] {
		if strings.Contains(line, MarkdownTag[len("W/"):]) {
			return true
		}
	}
	return false
}
