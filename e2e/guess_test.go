package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

// file_server answers a missing file with an error, and not with a page as a proxy does.
func TestGuessesAndFolderListsBeforeAFileServer(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	for name, text := range map[string]string{
		"index.html":      page("Home", `<a href="/docs/chain.html">Chains</a> <a href="/own/">Others</a>`),
		"docs/chain.html": page("Chains", "Oil the chain."), "own/index.html": page("Others", "Spokes."), "own/llms.txt": "# Ours\n",
	} {
		file := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(file), 0o755) != nil || os.WriteFile(file, []byte(text), 0o644) != nil {
			t.Fatal("cannot write ", file)
		}
	}
	s := startSite(t, startOrigin(t, nil), "root "+root+"\nagent_ready\nfile_server\nhandle_errors {\nrespond \"Sorry.\" {err.status_code}\n}")
	s.awaitCrawl(t)
	for _, asked := range []string{"/docs/chain/index.md", "/docs/chain/.md", "/chain.md"} {
		s.get(asked).want(http.StatusTemporaryRedirect, "").fieldIs("Location", "/docs/chain.html.md")
		s.get(asked, asBrowser, "Sec-Fetch-Dest: document").want(http.StatusNotFound, "").is("Sorry.")
		s.useTool("fetch", "id", asked).has("Oil the chain")
	}
	s.get("/docs/chain", asMarkdown).want(http.StatusTemporaryRedirect, "").fieldIs("Location", "/docs/chain.html")
	s.get("/docs/chain", asBrowser).want(http.StatusNotFound, "").is("Sorry.")
	s.get("/docs/chains", asMarkdown).want(http.StatusNotFound, "text/markdown").has("[Chains](" + s.base + "/docs/chain.html)")

	s.get("/docs/llms.txt").has("/docs/chain.html.md").lacks("/own/")
	s.get("/own/llms.txt").is("# Ours\n")
	s.get("/none/llms.txt").want(http.StatusNotFound, "").is("Sorry.")
}
