package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestConvertCommand(t *testing.T) {
	const page = "<title>Tea\x1b[2J</title><nav><a href=/>Home\x1b]0;x\a</a></nav><h1>Café\u009b</h1><p class=a>See <a href=more>more</a>.</p><p class=b>Aside</p>"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/old":
			http.Redirect(w, r, "/new/page", http.StatusFound)
		case "/new/page":
			_, _ = io.WriteString(w, page)
		case "/data":
			w.Header().Set("Content-Type", "application/json")
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	file := func(content string) string {
		name := filepath.Join(t.TempDir(), "page.html")
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}

	for name, tc := range map[string]struct {
		args                    []string
		stdout, stderr, failure string
	}{
		"a file":              {args: []string{file(page)}, stdout: "# Café\n\nSee [more](more).\n"},
		"standard input":      {args: []string{"-", "--url", "https://tea.example/a/b"}, stdout: "[more](https://tea.example/a/more)"},
		"a redirect":          {args: []string{site.URL + "/old"}, stdout: "[more](" + site.URL + "/new/more)"},
		"select and drop":     {args: []string{"-", "--select", "p", "--drop", ".a, h1"}, stdout: "---\n\nAside\n"},
		"an idle select":      {args: []string{"-", "--select", "main"}, stdout: "# Café", stderr: "matches nothing visible"},
		"explain":             {args: []string{"-", "--explain"}, stdout: "# Café", stderr: "body > nav  nav element"},
		"UTF-8 after ASCII":   {args: []string{file(strings.Repeat(" ", 2000) + "é")}, stdout: "\né\n"},
		"a named charset":     {args: []string{file("caf\xe9"), "--charset", "Latin1"}, stdout: "café"},
		"an unnamed charset":  {args: []string{file("caf\xe9")}, failure: "is not UTF-8: name its encoding"},
		"an unknown charset":  {args: []string{"-", "--charset", "utf-9"}, failure: `--charset "utf-9"`},
		"a bad selector":      {args: []string{"-", "--drop", "a["}, failure: `drop "a["`},
		"a relative --url":    {args: []string{"-", "--url", "/a"}, failure: `--url "/a"`},
		"an empty file":       {args: []string{file("")}, failure: "is empty"},
		"a bare host":         {args: []string{"tea.example"}, failure: "a URL starts with https://"},
		"a missing page":      {args: []string{site.URL + "/gone"}, failure: "answers 404 Not Found"},
		"something else":      {args: []string{site.URL + "/data"}, failure: `"application/json", not HTML`},
		"explains its defeat": {args: []string{file("<p hidden>All of it"), "--explain"}, stderr: "hidden attribute", failure: "agents would get the HTML"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := convertCommand()
			cmd.SetIn(strings.NewReader(page))
			stdout, stderr, failure := outputOf(t, cmd, tc.args...)
			if !strings.Contains(stdout, tc.stdout) || !strings.Contains(stderr, tc.stderr) || !strings.Contains(failure, tc.failure) || (failure == "") != (tc.failure == "") {
				t.Errorf("printed %q and %q, failed with %q", stdout, stderr, failure)
			}
			if strings.ContainsAny(stdout+stderr, "\x1b\a\u009b") {
				t.Errorf("the page's escape sequences reached the terminal: %q", stdout+stderr)
			}
		})
	}
}
