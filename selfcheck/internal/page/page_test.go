package page

import (
	"net/http"
	"net/url"
	"reflect"
	"testing"

	"example.org/agentready/selfcheck/internal/fetch"
)

func parse(body string) *Page {
	return Parse(&fetch.Response{
		URL: &url.URL{Scheme: "https", Host: "site.example", Path: "/"}, Body: []byte(body),
		Header: http.Header{"Content-Type": {"text/html"}},
	})
}

func TestProse(t *testing.T) {
	for body, want := range map[string]Words{
		`<p>Menu</p><main><h1>One</h1><ul><li><p>t<b>wo</b><br>one</p></li></ul></main>`: {"one": 2, "two": 1},
		`<nav><p>Menu</p></nav><p hidden>No</p><li><a href=/a>Link</a></li><p>Yes</p>`:   {"yes": 1},
		"<meta charset=windows-1252><p>Caf\xe9</p>":                                      {"café": 1},
		"\ufeff<p>Go言語</p>": {"go": 1, "言": 1, "語": 1},
	} {
		if got := parse(body).Prose; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}

func TestKeptInCountsRepeats(t *testing.T) {
	if got := parse("<p>one one two three</p>").Prose.KeptIn("**One** [two](/x) two"); got != 0.5 {
		t.Errorf("got %v, want 0.5", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`<base href="//a.example"><script src=b></script><main><p>言 <a href=c>d</a> e f g</p></main>`)
	f.Fuzz(func(t *testing.T, body string) {
		if kept := parse(body).Prose.KeptIn(body); kept < 0 || kept > 1 {
			t.Errorf("kept %v", kept)
		}
	})
}
