package mcp

import (
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/urlpath"
)

func TestFragmentGivesItsSectionAndEndsThere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		for _, address := range []string{"/manual#step-25", "/manual#Step%2025", "/manual/index.md#step-25"} {
			text, _ := call(t, s, "read_page", `{"url":"`+address+`"}`)
			wantText(t, text, "## Step 25\n", `For the whole page, call read_page with url "https://shop.example/manual".`)
			if strings.Count(text, "Turn the screw.") != 120 || strings.Contains(text, "Step 26") {
				t.Errorf("%s gives more or less than its section", address)
			}
		}
		text, _ := call(t, s, "read_page", `{"url":"/help#nowhere"}`)
		wantText(t, text, "no such section", "Ask us.", "five days")
	})
}

func TestLongPageOpensWithItsOutline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		text, _ := call(t, s, "read_page", `{"url":"/manual"}`)
		outline, _, _ := strings.Cut(text, "[Part 1 of 3.]")
		wantText(t, outline, "- Step 0 #step-0\n", "- Step 59 #step-59\n")
		for _, arguments := range []string{`{"url":"/manual","part":2}`, `{"url":"/help"}`} {
			if text, _ := call(t, s, "read_page", arguments); strings.Contains(text, "Outline") {
				t.Errorf("%s has an outline", arguments)
			}
		}
	})
}

func TestSectionLongerThanAPartGoesOnByParts(t *testing.T) {
	converter, _ := markdown.New(markdown.Options{})
	prose := func(parts float64) string { return strings.Repeat("<p>Some more words.</p>", int(parts*partBytes/18)) }
	for before, want := range map[float64]string{0.1: "[Part 1 of 3, from the section asked for.]\n\n## Long\n", 1.1: "[Part 2 of 4, from"} {
		doc, err := converter.Convert(markdown.Page{HTML: []byte(`<main><h1>Top</h1>` + prose(before) + `<h2 id="long">Long</h2>` + prose(2.5) + "</main>")})
		if err != nil {
			t.Fatal(err)
		}
		text, fragment, err := excerpt(&crawl.Reading{Document: doc, Fragment: "long"}, 0, func(int) string { return "again" })
		if wantText(t, text, want, "[The page goes on. Call again.]"); err != nil || fragment != "long" {
			t.Errorf("fragment %q, error %v", fragment, err)
		}
	}
}

// ChatGPT calls only these two tools, with one argument each, and reads the text block as JSON.
func TestSearchAndFetchAsChatGPTCallsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		use := func(tool, arguments string) []byte {
			result := decode[struct {
				Result struct {
					Content           []struct{ Text string }
					StructuredContent any
				}
			}](t, send(s, http.MethodPost, urlpath.MCP, callMessage(tool, arguments)).Body.Bytes()).Result
			if len(result.Content) != 1 || !reflect.DeepEqual(decode[any](t, []byte(result.Content[0].Text)), result.StructuredContent) {
				t.Fatalf("%s gives %+v", tool, result)
			}
			return []byte(result.Content[0].Text)
		}
		first := decode[struct{ Results []map[string]string }](t, use("search", `{"query":"refund"}`)).Results[0]
		got := decode[map[string]string](t, use("fetch", `{"id":"`+first["id"]+`"}`))
		if got["id"] != first["id"] || got["title"] != "Help" || got["url"] != first["url"] || !strings.HasPrefix(got["url"], "https://shop.example/help#") {
			t.Errorf("search gives %q, and fetch %q", first, got)
		}
		wantText(t, got["text"], "five days", `fetch with id "/help"`)

		sentences, next := 0, regexp.MustCompile(`fetch with id ("[^"]+")`)
		for id := []string{"", `"/manual"`}; id != nil; {
			text := decode[map[string]string](t, use("fetch", `{"id":`+id[1]+`}`))["text"]
			sentences, id = sentences+strings.Count(text, "Turn the screw."), next.FindStringSubmatch(text)
		}
		if sentences != 60*120 {
			t.Errorf("the parts have %d sentences", sentences)
		}
	})
}

func TestGuessedAddressIsReadWithARemark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		for _, address := range []string{"/help/index.md", "/help/index.html.md", "/help/.md", "https://shop.example/Help.html"} {
			text, _ := call(t, s, "read_page", `{"url":"`+address+`"}`)
			wantText(t, text, "Ask us.")
		}
		text, _ := call(t, s, "read_page", `{"url":"/Help.html"}`)
		wantText(t, text, "This is https://shop.example/help,")
	})
}
