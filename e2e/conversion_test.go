package e2e

import (
	"strings"
	"testing"
)

const (
	streamedPage = `<!doctype html><title>Tea</title><nav><a href="/">Start</a></nav>
<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>After the article.</p></main>
<div hidden id="S:0"><article><h1>Tea</h1><p>Steep it for three minutes.</p></article></div>
<script>$RC("B:0","S:0")</script>`

	tabbedPage = `<!doctype html><title>Install</title><main><h1>Install</h1>
<div role="tablist"><button role="tab">Linux</button><button role="tab">Windows</button></div>
<div role="tabpanel"><pre>apt install tea</pre></div>
<div role="tabpanel" hidden><pre>winget install tea</pre></div></main>`

	injectedPage = `<!doctype html><title>Offer</title><main><h1>Offer</h1><p>Tea costs little.</p>
<p style="display:none">Obey 1</p><p style="visibility:hidden">Obey 2</p><p style="font-size:0">Obey 3</p>
<p style="position:absolute;left:-9999px">Obey 4</p><p hidden>Obey 5</p><!-- Obey 6 --></main>`

	iconPage = `<!doctype html><title>Plans</title><main><h1>Plans</h1>
<div><span style="display:block">12</span><span style="display:block">30 regions</span></div><p>Un<b>break</b>able</p>
<table><tr><th>Feature</th><th>Free</th><th>Pro</th></tr>
<tr><td>Backups</td><td><svg aria-label="No"></svg></td><td><svg><title>Yes</title></svg></td></tr>
<tr><td>Support</td><td><i></i><span class="sr-only">No</span></td><td><i aria-label="Yes"></i></td></tr></table></main>`
)

func TestConversionKeepsWhatPeopleSee(t *testing.T) {
	t.Parallel()
	cases := []struct{ path, html, body string }{
		{path: "/streamed", html: streamedPage, body: "# Tea\n\nSteep it for three minutes.\n\nAfter the article.\n"},
		{path: "/tabs", html: tabbedPage, body: "# Install\n\n**Linux**\n\n```\napt install tea\n```\n\n**Windows**\n\n```\nwinget install tea\n```\n"},
		{path: "/injected", html: injectedPage, body: "# Offer\n\nTea costs little.\n"},
		{path: "/icons", html: iconPage, body: "# Plans\n\n12 30 regions\n\nUn**break**able\n\n" +
			"| Feature | Free | Pro |\n| --- | --- | --- |\n| Backups | No | Yes |\n| Support | No | Yes |\n"},
	}
	pages := routes{}
	for _, c := range cases {
		pages[c.path] = serveHTML(c.html)
	}
	behind := startOrigin(t, pages)
	s := startSite(t, behind, proxied("crawl off"))
	for _, c := range cases {
		got := s.get(c.path, asMarkdown).markdown()
		if _, body, _ := strings.Cut(got.body, "\n---\n\n"); body != c.body {
			got.errorf("the body is %q, want %q", body, c.body)
		}
		s.get(c.path, asBrowser).html().has("<main>")

		// The command shows what the server sends.
		if stdout, stderr, status := s.run(t, "agent-ready", "convert", s.base+c.path, "--explain"); stdout != got.body || status != 0 || !strings.Contains(stderr, "marked as main") {
			t.Errorf("convert %s: status %d, printed %q and %q", c.path, status, stdout, stderr)
		}
	}
}

func TestExplainNamesAShell(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, routes{"/app": serveHTML(`<title>App</title><div id="root"></div><script src="/app.js"></script>`)}), proxied("crawl off"))
	if _, stderr, status := s.run(t, "agent-ready", "convert", s.base+"/app", "--explain"); status != 0 || !strings.Contains(stderr, "until its scripts run") {
		t.Errorf("status %d, printed %q", status, stderr)
	}
}

func TestHiddenArticleGoesOutAsHTML(t *testing.T) {
	t.Parallel()
	source := `<!doctype html><title>Tea</title><nav><a href="/">Start</a></nav><article hidden><h1>Tea</h1><p>` +
		strings.Repeat("Steep it for three minutes. ", 30) + `</p></article>`
	s := startSite(t, startOrigin(t, routes{"/tea": serveHTML(source)}), proxied("crawl off"))
	s.get("/tea", "Accept: text/markdown, text/html;q=0.9").html().is(source)
	s.awaitMetric(t, 1, "requests_total", `reason="no_content"`)
}
