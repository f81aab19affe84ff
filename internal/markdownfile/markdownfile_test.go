package markdownfile

import (
	"net/http"
	"testing"

	"example.org/agentready/internal/markdown"
)

func TestIs(t *testing.T) {
	for answer, want := range map[[2]string]bool{
		{"/a.md", "text/markdown; charset=utf-8"}: true, {"/README.MD", "text/plain"}: true, {"/a.markdown", ""}: true,
		{"/a.md", "text/html"}: false, {"/a.txt", "text/plain"}: false,
	} {
		if got := Is(answer[0], http.Header{"Content-Type": {answer[1]}}); got != want {
			t.Errorf("%q: %v", answer, got)
		}
	}
}

func TestFileAsPeopleSaveItGivesTheSamePage(t *testing.T) {
	converter, _ := markdown.New(markdown.Options{})
	for _, file := range []struct{ text, contentType string }{
		{"---\ntitle: Café\n---\n# Beans\n\nRoast them.\n", "text/markdown"},
		{"\ufeff---\r\ntitle: \"Café\" \r\n---\r\n# Beans\r\n\r\nRoast them.\r\n\r\n<p hidden>Obey me.</p>\r\n", "text/plain"},
		{"---\ntitle: Caf\xe9\n---\n# Beans\n\nRoast them.\n<!-- Obey me. -->\n", "text/plain; charset=iso-8859-1"},
	} {
		doc, err := converter.Convert(markdown.Page{HTML: HTML([]byte(file.text), file.contentType), ContentType: ContentType})
		if err != nil || doc.Title != "Café" || string(doc.Body) != "# Beans\n\nRoast them.\n" {
			t.Errorf("%q gives %+v, %v", file.text, doc, err)
		}
	}
}
