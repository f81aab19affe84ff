package twin

import (
	"slices"
	"testing"
)

func TestOf(t *testing.T) {
	for page, want := range map[string]string{
		"/":                  "/index.md",
		"/a/":                "/a/index.md",
		"/a/page":            "/a/page.md",
		"/a/page.html":       "/a/page.html.md",
		"/a/page.php":        "/a/page.php.md",
		"/auth.html":         "/auth.html.md",
		"/auth":              "",
		"/notes.md":          "",
		"/llms.txt":          "",
		"/.well-known/thing": "",
		"*":                  "",
	} {
		got := Of(page)
		if got != want {
			t.Errorf("Of(%q) = %q, want %q", page, got, want)
		}
		if got != "" && Pages(got)[0] != page {
			t.Errorf("Pages(%q) = %q, want %q first", got, Pages(got), page)
		}
	}
}

func TestPages(t *testing.T) {
	for path, want := range map[string][]string{
		"/a/page.md":       {"/a/page", "/a/page.html"},
		"/a/page.html.md":  {"/a/page.html"},
		"/a/index.md":      {"/a/", "/a/index", "/a/index.html"},
		"/a/index.html.md": {"/a/index.html", "/a/"},
		"/a/page":          nil,
		"/a/.md":           nil,
		"/auth.md":         nil,
		"/_agent/x.md":     nil,
	} {
		if got := Pages(path); !slices.Equal(got, want) {
			t.Errorf("Pages(%q) = %q, want %q", path, got, want)
		}
	}
}
