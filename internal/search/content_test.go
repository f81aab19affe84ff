package search

import (
	"strings"
	"testing"

	"example.org/agentready/internal/markdown"
)

func TestHeadingOffsetFindsDefinitions(t *testing.T) {
	const body = "Call `os.walk`.\n\n- `files`\n\n## Files\n\n- `os.walker()`\n\n- `class os.walk(top)`\n\n  Walks.\n"
	doc := &markdown.Document{Body: []byte(body), Headings: []markdown.Heading{{Text: "Files", Anchor: "files"}}}
	for anchor, line := range map[string]string{"files": "## Files", "os.walk": "- `class os.walk", "walk": "no line"} {
		if offset, found := HeadingOffset(doc, anchor); found != strings.Contains(body, line) || found && offset != strings.Index(body, line) {
			t.Errorf("#%s: offset %d, found %v", anchor, offset, found)
		}
	}
}
