package negotiate_test

import (
	"net/http"
	"testing"

	"example.org/agentready/negotiate"
)

func TestOtherSpellingOfATwinLeadsToIt(t *testing.T) {
	t.Parallel()
	const oneTime = "/note/0123456789abcdef"
	behind := newOrigin(routes{
		"/x": serveHTML(guide), "/y/": serveHTML(guide), "/closed": serveStatus(http.StatusForbidden, "No"), "/draft": serveHTML(guide),
		"/logout": serveHTML(guide), oneTime: serveHTML(guide), "/file/.md": serveFile("text/plain", "A file."),
	})
	c := wrap(t, behind, negotiate.Options{Exclude: func(path string) bool { return path == "/draft" }})
	for asked, meant := range map[string]string{
		"/x/index.md": "/x.md", "/x/index.html.md": "/x.md", "/x/.md": "/x.md", "/y.md": "/y/index.md", "/y/.md": "/y/index.md", "/.md": "/index.md",
	} {
		c.get(asked).want(http.StatusTemporaryRedirect, "").fieldIs("Location", meant).fieldIs("Cache-Control", "no-store")
	}
	for _, page := range []string{"/none", "/closed", "/draft", "/logout", oneTime} {
		c.get(page+"/index.md").want(http.StatusNotFound, "text/plain").has("no page at this address")
	}
	if behind.asked["/logout"] != nil || behind.asked[oneTime] != nil {
		t.Error("a guess set off an action")
	}
	c.get("/file/.md").is("A file.")
	for _, asked := range []string{"/x/index.md", "/x/.md"} {
		c.get(asked, "Sec-Fetch-Dest: document").want(http.StatusNotFound, "text/html").has("Nothing is here.").fieldHas("Vary", "Sec-Fetch-Dest")
	}
}
