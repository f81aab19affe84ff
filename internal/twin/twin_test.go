package twin

import (
	"slices"
	"strings"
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

func TestTarget(t *testing.T) {
	for _, c := range []struct{ page, query, want string }{
		{"/", "p=7", "/index.md?p=7"},
		{"/find", `q=<a>,"é"`, "/find.md?q=%3Ca%3E,%22%C3%A9%22"},
		{"//other.example/x", "", ""},
		{"/long", strings.Repeat("x", maxTarget), ""},
	} {
		if got := Target(c.page, c.query); got != c.want {
			t.Errorf("Target(%q, %q) = %q, want %q", c.page, c.query, got, c.want)
		}
	}
}
