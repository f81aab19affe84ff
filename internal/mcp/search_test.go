package mcp

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.org/agentready/internal/urlpath"
)

func TestSearchIsNarrowedAndNamesMissingWords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		for query, want := range map[string]struct {
			results, passages int
			missing           []string
		}{
			"q=kettle":                    {defaultResults, 3, nil},
			"q=kettle&prefix=/products/1": {5, 3, nil},
			"q=kettle&prefix=https://shop.example/products/104": {1, 1, nil},
			"q=kettle&prefix=/help":                             {0, 0, nil},
			"q=refund&language=en":                              {1, 1, nil},
			"q=refund&language=de":                              {0, 0, nil},
			"q=refund+zebra":                                    {1, 1, []string{"zebra"}},
		} {
			body := send(s, http.MethodGet, urlpath.Search+"?"+query, "").Body
			got := decode[searchAnswer](t, body.Bytes())
			if len(got.Results) != want.results || strings.Count(body.String(), `"passage"`) != want.passages || !slices.Equal(got.Missing, want.missing) {
				t.Errorf("%s gives %s", query, body)
			}
		}
	})
}

func TestUnknownArgumentsAreNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		for tool, known := range map[string]string{"search": `"query":"refund"`, "read_page": `"URL":"/help"`, "fetch": `"id":"/help"`, "list_pages": `"prefix":"/help"`} {
			text, isError := call(t, s, tool, `{"colour":"red",`+known+`}`)
			if wantText(t, text, "ignored", "colour", "Help"); isError {
				t.Errorf("%s fails", tool)
			}
			if text, _ := call(t, s, tool, "{"+known+"}"); strings.Contains(text, "ignored") {
				t.Errorf("%s gives %s", tool, text)
			}
		}
		for _, path := range []string{urlpath.Search + "?q=refund&", urlpath.Pages + "?"} {
			wantText(t, decode[remarks](t, send(s, http.MethodGet, path+"lang=de", "").Body.Bytes()).Note, `["lang"]`, "prefix")
		}
	})
}

func TestTextDirectiveIsEscapedForBrowsers(t *testing.T) {
	const fragment = "the-options:~:text=--dry-run, a & b"
	got := escapeFragment(fragment)
	if u, _ := url.Parse("/" + got); got != "#the-options:~:text=%2D%2Ddry%2Drun%2C%20a%20%26%20b" || u.Fragment != fragment {
		t.Errorf("got %s", got)
	}
}

func TestToolsHaveTitlesInTheirAnnotations(t *testing.T) {
	for _, definition := range Describe(origin).Tools {
		if tool := decode[sdk.Tool](t, definition); tool.Annotations.Title == "" || !tool.Annotations.ReadOnlyHint {
			t.Errorf("%s has %+v", tool.Name, tool.Annotations)
		}
	}
}

func TestErrorCodesAreThoseOfTheCurrentRevision(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		for body, want := range map[string]string{
			"{":                                    `"2.0","error":{"code":-32700`,
			"[]":                                   `"2.0","error":{"code":-32600`,
			strings.Repeat(" ", maxRequestBytes+1): `"2.0","error":{"code":-32600`,
			`{"id":"a","method":"ping"}`:           `"id":"a","error":{"code":-32600`,
			callMessage("made_up", "{}"):           `"id":1,"error":{"code":-32602`,
		} {
			wantText(t, send(s, http.MethodPost, urlpath.MCP, body).Body.String(), want)
		}
		for range clientBurst {
			send(s, http.MethodPost, urlpath.MCP, "")
		}
		wantText(t, send(s, http.MethodPost, urlpath.MCP, callMessage("search", "{}")).Body.String(), `"id":1,"error":{"code":429`)
	})
}
