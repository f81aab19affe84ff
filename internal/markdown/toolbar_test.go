package markdown_test

import (
	"net/url"
	"strings"
	"testing"

	"example.org/agentready/internal/markdown"
)

func TestEditorsToolbarIsNotTheMainMenu(t *testing.T) {
	converter, err := markdown.New(markdown.Options{})
	if err != nil {
		t.Fatal(err)
	}
	doc, err := converter.Convert(markdown.Page{URL: &url.URL{Scheme: "https", Host: "example.com", Path: "/"}, HTML: []byte(`<title>Bees</title>
		<div role="navigation"><a href="/admin/">Dashboard</a> <a href="/admin/new">New</a> <a href="/admin/me">Howdy</a> <a href="/?action=logout">Log out</a></div>
		<header><nav><a href="/hives">Hives</a> <a href="/honey">Honey</a></nav></header><main><h1>Bees</h1><p>We keep bees on a city roof.</p></main>`)})
	if err != nil {
		t.Fatal(err)
	}
	if text := string(doc.Markdown); strings.Contains(text, "Howdy") || !strings.Contains(text, "[Honey](https://example.com/honey)") {
		t.Errorf("got %s", text)
	}
}
