//go:build interop

package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestStackSinglePageApp(t *testing.T) {
	t.Parallel()
	root := inCheckout(t, "e2e/testdata/spa")
	shell := readText(t, filepath.Join(root, "index.html"))
	api := startOrigin(t, routes{"/api/tides": serveFile("application/json", `{"high":"06:12"}`)})
	runStack(t, "spa", []string{"ROOT=" + root, "API=" + api.address}, func(s stack) {
		s.get("/trips/4", asBrowser).html().is(shell).variesOnAccept(1)
		s.get("/assets/app.js", asMarkdown).want(http.StatusOK, "text/javascript").variesOnAccept(0)
		s.get("/api/tides", asMarkdown).want(http.StatusOK, "application/json").is(`{"high":"06:12"}`)

		s.get("/trips/4", asMarkdown).markdown().has("Tide Planner", "High water is at 06:12.")
		s.get("/pricing.md", asMarkdown).markdown().has("# Pricing\n", "€4 a month").lacks("Your trips")
		s.readPage("/pricing").has("one of its pages links") // the app links no page
		s.readPage("/trips/4").has(`"isError":true`)

		// The app answers these paths too, with its shell.
		for path, mediaType := range map[string]string{
			"/robots.txt": "text/plain", "/llms.txt": "text/plain", "/sitemap.xml": "application/xml",
			"/.well-known/api-catalog": "application/linkset+json",
		} {
			s.get(path).want(http.StatusOK, mediaType).lacks("<html", "JavaScript")
		}
		s.get("/auth.md", asMarkdown).is(shell)
		s.get("/llms.txt").has("# Tide Planner\n", "> Plan a sail around the tides.")
		s.wantLLMsTextToResolve()
		s.wantDocumentedScores("Single-page app")
	})
}

// pythonTutorial returns a folder with a part of Python's documentation, as Sphinx built it.
func pythonTutorial(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	copying := exec.Command("cp", "-RL", "--parents", "index.html", "search.html", "tutorial", "library/json.html",
		"_static/pygments.css", "_sources/tutorial", root)
	copying.Dir = "/usr/share/doc/python3.11/html"
	runToEnd(t, copying)
	return root
}

func TestStackDocs(t *testing.T) {
	t.Parallel()
	root := pythonTutorial(t)
	runStack(t, "docs", []string{"ROOT=" + root}, func(s stack) {
		const page = "/tutorial/datastructures.html"
		edited := s.gunzipped(page, asBrowser).html().variesOnAccept(1).has("/_agent/webmcp.js", `href="`+page+`.md"`)
		s.get(page, asBrowser, "Accept-Encoding: gzip", "If-None-Match: "+edited.field("Etag")).want(http.StatusNotModified, "")
		const source = "/_sources/tutorial/venv.rst.txt"
		s.get(source, asMarkdown).want(http.StatusOK, "text/plain").is(readText(s.t, root+source))

		markdown := s.gunzipped(page, asMarkdown).markdown().
			has("Data Structures\n", "List Comprehensions\n", ">>> squares = []\n>>> for x in range(10):\n").
			lacks("¶", "Previous topic", "Report a Bug", "webmcp")
		for _, twin := range []string{page + ".md", "/tutorial/datastructures.md"} {
			s.get(twin, asMarkdown).markdown().has(">>> squares = []")
		}
		s.get(page, asMarkdown, "If-None-Match: "+markdown.field("Etag")).want(http.StatusNotModified, "")
		s.get("/library/json.html", asMarkdown).markdown().has("`json.dump(obj, fp, *, skipkeys=False,", "| dict | object |")
		s.get("/tutorial", asMarkdown).fieldIs("Location", "/tutorial/")
		s.get("/tutorial/venv", asBrowser).html()
		s.get("/tutorial/index.md", asMarkdown).markdown().has("# The Python Tutorial")
		s.get("/tutorial/nothing.md", asMarkdown).want(http.StatusNotFound, "text/markdown")

		s.get("/llms.txt").has("## The Python Tutorial\n", "Data Structures]("+s.base+page+".md)")
		s.wantLLMsTextToResolve()
		s.get("/sitemap.xml").has("<loc>" + s.base + page + "</loc>")
		s.wantFirst("list comprehension", page+"#list-comprehensions")
		s.wantFirst("how do I create a virtual environment", "/tutorial/venv.html#creating-virtual-environments")
		s.wantFirst("pretty print json", "/library/json.html")
		s.wantDocumentedScores("Static documentation")
	})
}
