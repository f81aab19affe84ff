package wellknown_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"example.org/agentready/wellknown"
)

var manual = wellknown.Site{Origin: "https://example.com", Name: "Manual"}

// outline returns a file's headings and the paths that it links to.
func outline(file *wellknown.Document) string {
	var got []string
	for _, match := range regexp.MustCompile(`(?m)^(## .*)|\]\(https://example.com(.*?)\)`).FindAllSubmatch(file.Bytes(), -1) {
		got = append(got, string(match[1])+string(match[2]))
	}
	return strings.Join(got, " ")
}

func linking(path, title string, links ...wellknown.Link) wellknown.Page {
	return wellknown.Page{Path: path, Title: title, Links: func() []wellknown.Link { return links }}
}

func TestLLMsTextFollowsTheNavigation(t *testing.T) {
	pages := []wellknown.Page{linking("/", "Home", wellknown.Link{Path: "/visit/"}, wellknown.Link{Path: "/shop/b"}, wellknown.Link{Path: "/about"})}
	for path := range strings.FieldsSeq("/about /visit /legal /blog/a /blog/b /blog/c /shop/a /shop/b /shop/c") {
		pages = append(pages, linking(path, path))
	}
	const want = "## Pages / /visit /about /legal ## Shop /shop/b /shop/a /shop/c ## Blog /blog/a /blog/b /blog/c"
	if got := outline(manual.LLMsText(pages)["/llms.txt"]); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLLMsTextTakesSectionsFromAContentsPage(t *testing.T) {
	var pages []wellknown.Page
	var contents, alphabet []wellknown.Link
	want := []string{"## Pages / /contents /az"}
	for i := range 40 {
		path, group := fmt.Sprint("/", 49-i), fmt.Sprint("Chapter ", i/20)
		pages = append(pages, linking(path, "Page "+path))
		contents = append(contents, wellknown.Link{Path: path, InList: true, Group: group})
		alphabet = append(alphabet, wellknown.Link{Path: fmt.Sprint("/", 10+i), InList: true})
		if i%20 == 0 {
			want = append(want, "## "+group)
		}
		want = append(want, path)
	}
	contents = append(contents, wellknown.Link{Path: "/unlisted", InList: true, Group: "Secrets"})
	pages = append(pages, linking("/", "Home", wellknown.Link{Path: "/contents"}, wellknown.Link{Path: "/az"}), linking("/stray", "Stray"),
		linking("/az", "A to Z", append(alphabet, wellknown.Link{Path: "/stray", InList: true})...), linking("/contents", "Contents", contents...))
	if got := outline(manual.LLMsText(pages)["/llms.txt"]); got != strings.Join(want, " ")+" ## More pages /stray" {
		t.Errorf("got %s", got)
	}
}

func TestLLMsTextKeepsEditionsApart(t *testing.T) {
	pages := []wellknown.Page{{Path: "/", Language: "en"}, {Path: "/it/help", Language: "en"}, {Path: "/de/v2/a", Language: "de"}}
	for path := range strings.FieldsSeq("/v1/a /v1/b /v1/gone /v2/a /v2/b") {
		pages = append(pages, wellknown.Page{Path: path, Language: "en"})
	}
	files := manual.LLMsText(pages)
	for path, want := range map[string]string{
		"/llms.txt":          "## Pages / /it/help /v2/a /v2/b ## Other languages and versions /_agent/llms/1.txt /_agent/llms/2.txt",
		"/_agent/llms/1.txt": "## Pages /v1/a /v1/b /v1/gone",
		"/_agent/llms/2.txt": "## Pages /de/v2/a",
	} {
		if got := outline(files[path]); got != want {
			t.Errorf("%s has %s", path, got)
		}
	}
}

func TestFolderLLMsText(t *testing.T) {
	pages := append(manyPages(1000, func(i int) string { return fmt.Sprint("/big/", i) }),
		wellknown.Page{Path: "/de"}, wellknown.Page{Path: "/de/a"}, wellknown.Page{Path: "/dean"})
	if got := outline(manual.FolderLLMsText("/de/", pages)["/de/llms.txt"]); got != "## Pages /de /de/a" {
		t.Errorf("got %s", got)
	}
	for _, folder := range []string{"/dean/", "/none/", "/de"} {
		if files := manual.FolderLLMsText(folder, pages); files != nil {
			t.Errorf("%s has a file", folder)
		}
	}
	for _, folder := range []string{"/", "/big/"} {
		files := manual.FolderLLMsText(folder, pages)
		for path := range files {
			if got, ok := wellknown.LLMsFolderOf(path); got != folder || !ok || len(files) < 2 {
				t.Errorf("%s, one of %d files of %s, is taken for one of %s", path, len(files), folder, got)
			}
		}
	}
}
