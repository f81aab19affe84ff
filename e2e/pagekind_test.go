package e2e

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

func TestHomePageThatRedirects(t *testing.T) {
	t.Parallel()
	for path, public := range map[string]bool{"/docs/auth/intro": true, "/auth/login": false, "/password": false} {
		t.Run(path[1:], func(t *testing.T) {
			t.Parallel()
			s := startIndexed(t, startOrigin(t, routes{"/": serveRedirect(http.StatusFound, path), path: serveHTML(page("Tokens", "Walnuts."))}), "", "")
			if public {
				s.awaitListed(t, path)
				s.searchFor("walnuts").has("Tokens")
			} else if got := s.get("/_agent/search?q=walnuts").lacks("Tokens"); got.StatusCode == http.StatusOK {
				t.Error("a private site answers searches")
			}
		})
	}
}

func TestCrawlLeavesActionsAlone(t *testing.T) {
	t.Parallel()
	const article, unknownVerb = "/blog/how-to-delete-your-account", "/zap/4"
	actions := []string{"/delete_item/4", "/deleteUser/4", "/todo/3/toggle", "/help/tickets/5/delete"}
	behind := startOrigin(t, routes{
		"/":         linking(append(actions, article, unknownVerb)...),
		article:     serveHTML(page("Leaving", "Write to us.")),
		unknownVerb: serveRedirect(http.StatusFound, "/"),
	})
	s := startIndexed(t, behind, "", "")
	s.awaitListed(t, "/", article)
	for _, again := range []func(){
		func() { s.reload(t, indexedSite(t, "exclude /other", "")) },
		func() { s.stop(syscall.SIGTERM); s.start(t) },
		func() { s.admin.send(http.MethodPost, "/agent-ready/refresh", "").want(http.StatusOK, "") },
	} {
		before := len(behind.asked(article, true))
		again()
		eventually(t, "another look at the article", func() bool { return len(behind.asked(article, true)) > before })
		s.awaitListed(t, "/", article)
		s.useTool("read_page", "url", unknownVerb)
	}
	for _, path := range actions {
		s.useTool("read_page", "url", path).has("looks like an action")
		if asked := len(behind.asked(path, true)); asked != 0 {
			t.Errorf("asked %d times for %s", asked, path)
		}
	}
	if asked := len(behind.asked(unknownVerb, true)); asked != 1 {
		t.Errorf("asked %d times for %s", asked, unknownVerb)
	}
}

func TestOptOutsFollowAPageIntoItsMarkdown(t *testing.T) {
	t.Parallel()
	closed := `<meta name=ROBOTS content="NoArchive, nosnippet"><meta name=googlebot content=none><meta name=tdm-reservation content=1>` + guide
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(closed)) // a buffer takes all
	_ = packer.Close()
	behind := startOrigin(t, routes{
		"/":           linking("/converted"),
		"/robots.txt": serveFile("text/plain", "User-agent: *\nContent-Signal: search=yes, ai-input=yes, ai-train=no\nDisallow:\n"),
		"/converted":  serveHTML(closed, `ETag: "1"`),
		"/written":    serveHTML(packed.String(), "Content-Encoding: gzip"),
	})
	s := startCaddy(t, setup{
		origin: behind, files: map[string]string{"md/written.md": "# By hand\n"}, caddyfile: indexedSite(t, "markdown {\nsource md\n}", ""),
	})
	s.awaitListed(t, "/", "/converted")
	s.searchFor("chain").has("/converted").lacks("Oil the")
	s.get("/written.md").is("# By hand\n")
	for _, path := range []string{"/converted", "/converted.md", "/written", "/written.md"} {
		first := s.get(path, asMarkdown).markdown()
		unchanged := s.get(path, asMarkdown, "If-None-Match: "+first.field("ETag")).want(http.StatusNotModified, "")
		for _, got := range []*reply{first, unchanged} {
			got.fieldIs("X-Robots-Tag", "noarchive, nosnippet, googlebot: noindex, nofollow").
				fieldIs("Tdm-Reservation", "1").fieldIs("Content-Signal", "ai-train=no")
		}
	}
	held := s.get("/converted.md", asMarkdown).field("ETag")
	behind.set("/converted", serveHTML(guide, `ETag: "2"`))
	s.get("/converted.md", asMarkdown, "If-None-Match: "+held).markdown().fieldIs("X-Robots-Tag", "").fieldHas("Content-Signal", "search=yes")
}

func TestUTF8DeclaredLate(t *testing.T) {
	t.Parallel()
	late := func(title, text string) http.HandlerFunc {
		return serveFile("text/html", "<!--"+strings.Repeat(" ", 2000)+"--><meta charset=utf-8>"+page(title, text))
	}
	s := startIndexed(t, startOrigin(t, routes{"/": late("Home", `Try the <a href="/café">café</a>.`), "/café": late("Menu", "Crème brûlée.")}), "", "")
	s.awaitListed(t, "/", "/caf%C3%A9")
	s.get("/café.md").has("Crème brûlée")
	s.searchFor("brûlée").has("Crème")
}
