//go:build interop

package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"
)

// pythonDocs is where Debian's python3.11-doc puts its pages.
const pythonDocs = "/usr/share/doc/python3.11/html"

func TestEveryPageOfThePythonDocumentation(t *testing.T) {
	t.Parallel()
	nginx := startNginx(t, "root "+pythonDocs+";")
	s := startSite(t, &origin{address: strings.TrimPrefix(nginx.base, "http://")}, "encode\n"+proxied("crawl {\nmax_pages 20\n}"))

	files, pages := os.DirFS(pythonDocs), 0
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".html") {
			return err
		}
		pages++
		html, err := fs.ReadFile(files, name)
		s.get("/"+name, asBrowser).html().is(string(html))
		got := s.get("/"+name, asMarkdown).want(http.StatusOK, "text/markdown").has("url: \"" + s.base).lacks(`<div class="body"`)
		if bytes.Contains(html, []byte("<h1")) {
			got.has("\n# ")
		}
		return err
	})
	if err != nil || pages < 500 {
		t.Fatalf("read %d pages: %v", pages, err)
	}
	s.awaitMetric(t, float64(pages), "requests_total", `outcome="markdown"`, `reason="accept"`)
	wantScore(t, s.score(t, "").Sites[0], s.base, 10, 14)
}
