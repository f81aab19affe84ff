package negotiate_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"example.org/agentready/negotiate"
)

func TestSourceFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "md"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"md/index.md": "# Home by hand\n", "md/guide.md": "\ufeff# By hand\r\n\r\nCafé\r\n", "md/wide.md": "\xff\xfe#\x00 \x00\xe9\x00",
		"md/latin.md": "# Caf\xe9", "md/gone.md": "# Draft", "outside.md": "# Outside",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s := wrap(t, newOrigin(routes{"*": serveHTML(guide), "/gone": serveStatus(http.StatusNotFound, "")}), negotiate.Options{Source: filepath.Join(dir, "md")})
	s.get("/", asMarkdown).markdown().is("# Home by hand\n")
	for _, path := range []string{"/guide", "/guide.html", "/guide/", "/guide.md"} {
		s.get(path, asMarkdown).markdown().is("# By hand\n\nCafé\n")
	}
	s.get("/wide", asMarkdown).markdown().is("# é")
	s.get("/latin", asMarkdown).html()
	s.get("/guide", asBrowser).is(guide)
	s.get("/gone", asMarkdown).want(http.StatusNotFound, "").lacks("Draft")
	for _, path := range []string{"/?p=7", "/other", "/../outside", "/%2e%2e/outside"} {
		s.get(path, asMarkdown).markdown().has("Oil the chain")
	}
}
