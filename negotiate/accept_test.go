package negotiate

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestPrefersMarkdown(t *testing.T) {
	for _, c := range []struct {
		name   string
		accept []string
		want   bool
	}{
		{name: "alone", accept: []string{"text/markdown"}, want: true},
		{name: "on a second line", accept: []string{"text/html;q=0.5", "text/markdown"}, want: true},
		{name: "with parameters", accept: []string{"text/markdown; charset=utf-8; variant=GFM"}, want: true},
		{name: "stray spaces", accept: []string{" text/html ; q = 0.4 ,, text/markdown ; q = 0.5 "}, want: true},
		{name: "HTML refused beside a wildcard", accept: []string{"text/markdown;q=0.1, text/html;q=0, */*"}, want: true},
		{name: "under a wildcard", accept: []string{"text/markdown;q=0.5, */*"}},
		{name: "text/* outranks */*", accept: []string{"text/markdown;q=0.5, text/*;q=0.4, */*"}, want: true},
		{name: "inside a quoted string", accept: []string{`text/html;profile="a,text/markdown,b"`}},
		{name: "a weight inside a quoted string", accept: []string{`text/markdown;x="a;q=0"`}, want: true},
		{name: "an unreadable weight", accept: []string{"text/markdown;q=high"}},
		{name: "not a number", accept: []string{"text/markdown;q=NaN"}},
		{name: "a weight over one", accept: []string{"text/markdown, text/html;q=9"}, want: true},
		{name: "a longer name", accept: []string{"text/markdown2"}},
		{name: "none"},
	} {
		if got := parseAccept(http.Header{"Accept": c.accept}).prefersMarkdown(); got != c.want {
			t.Errorf("%s: %q gives %v", c.name, c.accept, got)
		}
	}
}

// Order means nothing in Accept, and Markdown is never sent unasked.
func FuzzAccept(f *testing.F) {
	f.Add("text/markdown;q=0.6, text/html;q=0.2, */*")
	f.Add(`text/html;a="\",", text/markdown;q=1e9`)
	f.Fuzz(func(t *testing.T, accept string) {
		got := parseAccept(http.Header{"Accept": {accept}})
		if got.namesMarkdown() && !strings.Contains(strings.ToLower(accept), "text/mar") {
			t.Errorf("%q names Markdown", accept)
		}
		if strings.Contains(accept, `"`) {
			return
		}
		members := strings.Split(accept, ",")
		slices.Reverse(members)
		if reversed := parseAccept(http.Header{"Accept": members}); reversed != got {
			t.Errorf("%q gives %v, and reversed %v", accept, got, reversed)
		}
	})
}
