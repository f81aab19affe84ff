package search

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.org/agentready/internal/markdown"
)

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// parse makes a document whose headings have their text, with hyphens, for an anchor.
func parse(title, body string) *markdown.Document {
	doc := &markdown.Document{Title: title, Body: []byte(body)}
	for line := range strings.Lines(body) {
		if text := strings.TrimSpace(strings.TrimLeft(line, "#")); line[0] == '#' {
			doc.Headings = append(doc.Headings, markdown.Heading{Text: text, Anchor: strings.ToLower(strings.ReplaceAll(text, " ", "-"))})
		}
	}
	return doc
}

func put(t testing.TB, s *Store, path, title, body string) {
	t.Helper()
	if err := s.Put(Page{Path: path, Title: title}, NewContent(parse(title, body))); err != nil {
		t.Fatal(err)
	}
}

func find(t testing.TB, s *Store, query string) []Hit {
	t.Helper()
	found, err := s.Find(Query{Text: query})
	if err != nil {
		t.Fatal(err)
	}
	return found.Hits
}

func paths(hits []Hit) []string {
	var found []string
	for _, hit := range hits {
		found = append(found, hit.Page.Path)
	}
	return found
}

func wantPaths(t *testing.T, s *Store, query string, want ...string) {
	t.Helper()
	if got := paths(find(t, s, query)); !slices.Equal(got, want) {
		t.Errorf("%q finds %q, want %q", query, got, want)
	}
}

func TestQueryPrefersThePageThatMeansIt(t *testing.T) {
	for _, tt := range []struct{ name, query, right, wrong string }{
		{"qualified name", "os.path.join", "Call `os.path.join(a, b)` here.", "The os has a path to join, a path, a join."},
		{"end of a qualified name", "path.join", "Call os.path.join now.", "Join the path now."},
		{"C++ name", "std::vector", "Use std::vector here.", "A vector is std."},
		{"snake case", "max_pages", `Set max\_pages to ten.`, "Pages have a max."},
		{"snake case for camel case", "get_user_name", "Call getUserName first.", "Get the name of a user."},
		{"words for camel case", "element by id", "Call getElementById first.", "An element of style."},
		{"initialism", "server", "Start an HTTPServer.", "Start a client."},
		{"lower case for camel case", "javascript", "Written in JavaScript.", "A Java script."},
		{"words for one word", "data classes", "All about dataclasses.", "All about birds."},
		{"hyphen", "sha256", "It uses SHA-256.", "It uses SHA-1."},
		{"dunder", "__init__", "Define `__init__` first.", "Run init first."},
		{"version", "3.11", "New in 3.11.", "Room 311, floor 3, door 11."},
		{"plus signs", "C++", "We write C++ here.", "We write C here."},
		{"sharp", "c#", "We write C# here.", "We write C here."},
		{"accents left out", "creme brulee", "Une crème brûlée.", "Une tarte."},
		{"accents added", "café", "A small cafe.", "A small bar."},
		{"decomposed accents", "résumé", "Send a re\u0301sume\u0301.", "Send a letter."},
		{"sharp s", "STRASSE", "Die Straße ist lang.", "Der Weg ist lang."},
		{"Polish", "lodz", "Miasto Łódź.", "Miasto Kraków."},
		{"Vietnamese", "da nang", "Thành phố Đà Nẵng.", "Thành phố Huế."},
		{"elision", "école", "Près de l’école.", "Près de la gare."},
		{"soft hyphen", "Donaudampfschiff", "Das Donau\u00addampf\u00adschiff.", "Das Boot."},
		{"stemming", "running shoes", "A shoe that runs.", "A hat that sits."},
		{"start of a compound word", "Versand", "Keine Versandkosten.", "Keine Kosten."},
		{"definition over use", "str.split", "- `str.split(sep)`\n\n  Returns the words.", "It calls str.split twice: str.split."},
		{"collapsed answer", "gift cards", "**Do you sell gift cards?**\n\nYes, we do sell them.", "We sell no gift cards, nor do we buy them."},
		{"possessive", "operator", "The operator’s manual.", "The manual."},
		{"Russian", "книга", "Много новых книг.", "Много новых газет."},
		{"Greek", "οδος", "Η ΟΔΌΣ μας.", "Η πόλη μας."},
		{"Arabic vowel points", "كتب", "كَتَبَ الولد", "قرأ الولد"},
		{"Hindi", "किताब", "यह किताब है", "यह कलम है"},
		{"Chinese", "搜索引擎", "这是一个搜索引擎的介绍。", "这是一个汽车引擎的介绍。"},
		{"one ideograph", "猫", "我的小猫很可爱。", "我的小狗很可爱。"},
		{"Japanese", "東京", "東京の天気は晴れです。", "京都の東は雨です。"},
		{"half-width kana", "データ", "ﾃﾞｰﾀを保存します。", "画像を保存します。"},
		{"Latin among kana", "caddy", "Caddyの設定です。", "別の設定です。"},
		{"full-width Latin", "api", "ＡＰＩの説明。", "別の説明。"},
		{"Korean particle", "학교", "학교에서 공부합니다.", "집에서 공부합니다."},
		{"Thai", "อากาศ", "วันนี้อากาศดี", "วันนี้ฝนตก"},
		{"question", "How do I reset my password?", "Reset the password here.", "How do I do it? How do I know my way?"},
		{"words together", "memory leak", "One memory leak was found in the old roof.", "One memory was found in the old roof leak."},
		{"heading", "refunds", "## Refunds\n\nWrite to us today.", "## Post\n\nWrite about refunds today."},
		{"only stop words", "who we are", "## Who we are\n\nA team.", "## Team\n\nWho knows where we are."},
		{"prose over links", "kettle", "A kettle boils water.", "- [Kettle](/a)\n- [Kettle lids](/b)"},
		{"link addresses are not text", "kettle", "A kettle.", "[A pot](https://example.com/kettle)"},
		{"code block", "reverse_proxy", "```\nreverse_proxy localhost\n```", "Reverse the proxy."},
		{"letters swapped", "delievr", "We deliver it.", "We send it."},
		{"letter wrong before the stem's end", "enumaration", "An enumeration.", "A number."},
		{"letter left out", "pasword reset", "Reset the password.", "Reset the clock."},
		{"Russian slip", "кника", "Новая книга.", "Новая газета."},
		{"operator", "what does ?. do?", "Write `a?.b` here.", "Write a ? b. What does it do?"},
		{"longer operator", "->>", "Use `data->>'x'` here.", "Use `data->'x'` here."},
		{"operator that ends a question", "what is @>?", "Test it with @>.", "Test it with <@."},
		{"synonym", "delete folder", "Remove a folder.", "Rename a folder."},
		{"heading above", "install windows", "## Windows\n\n### Steps\n\nInstall it.", "## Windows\n\n## Steps\n\nInstall it."},
		{"table", "backups", "| Plan | Has |\n|---|---|\n| Pro |Backups|", "| Plan |\n|---|\n| Pro |"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := open(t, "")
			put(t, s, "/1", "One", tt.wrong) // it would win a tie
			put(t, s, "/2", "Two", tt.right)
			if got := paths(find(t, s, tt.query)); len(got) == 0 || got[0] != "/2" {
				t.Errorf("%q finds %q, want /2 first", tt.query, got)
			}
		})
	}
}

func TestUnrelatedPagesAreNoResults(t *testing.T) {
	s := open(t, "")
	put(t, s, "/kyoto", "The city", "京都の東は雨です。")
	for _, query := range []string{"東京", "the zebra", "", "  ", "?!", "_", "\xff"} {
		wantPaths(t, s, query)
	}
}

func TestTitleBeatsMentions(t *testing.T) {
	s := open(t, "")
	put(t, s, "/a", "Shipping and returns abroad | Shop", strings.Repeat("Returns are free. ", 20))
	put(t, s, "/b", "Returns | Shop", "# Sending it back\n\nUse the label.\n\n## Late returns\n\nAsk us.")
	put(t, s, "/c", "Hats | Shop", "Hats.")
	wantPaths(t, s, "returns", "/b", "/a")
	if hit := find(t, s, "Returns | Shop")[0]; hit.Page.Path != "/b" || hit.Anchor != "sending-it-back" {
		t.Errorf("a page's title finds %+v, want the top of that page", hit)
	}
}

func TestHitIsTheBestSectionOfItsPage(t *testing.T) {
	filler := strings.Repeat("Nothing of interest is said in this sentence. ", 60)
	s := open(t, "")
	put(t, s, "/guide", "Guide", "Intro about certificates.\n\n## Install\n\n"+filler+
		"\n\n## Going live\n\n"+filler+"To **renew** a [certificate](/tls), run `caddy reload` &amp; wait. "+filler)
	hits := find(t, s, "renew certificates")
	if len(hits) != 1 || hits[0].Heading != "Going live" || hits[0].Anchor != "going-live" {
		t.Fatalf("got %+v", hits)
	}
	if got := hits[0].Snippet; !strings.HasPrefix(got, "To renew a certificate, run caddy reload & wait.") || len(got) > snippetBytes+6 {
		t.Errorf("snippet %q", got)
	}
}

func TestAnchorsFollowTheirHeadings(t *testing.T) {
	doc := &markdown.Document{
		Body: []byte("# Added\n\n## `a_b` *c*\n\n```\n# comment\n```\n\n## Example\n\nx\n\n> ## Example\n"),
		Headings: []markdown.Heading{
			{Text: "Dropped", Anchor: "dropped"}, {Text: "a_b c¶", Anchor: "ab"}, {Text: "Example", Anchor: "one"}, {Text: "Example", Anchor: "two"},
		},
	}
	var anchors []string
	for _, p := range NewContent(doc).passages {
		anchors = append(anchors, p.anchor)
	}
	if want := []string{"", "ab", "one", "two"}; !slices.Equal(anchors, want) {
		t.Errorf("anchors %q, want %q", anchors, want)
	}
	if section, ok := FindSection(doc, "two"); !ok || section.Markdown(doc) != "> ## Example\n" {
		t.Errorf("section %+v, %v", section, ok)
	}
}

func randomPage(random *rand.Rand) (title, body string) {
	words := func(n int) string {
		var text strings.Builder
		for range n {
			fmt.Fprintf(&text, "w%d ", random.IntN(1+random.IntN(60)))
		}
		return text.String()
	}
	for range 1 + random.IntN(4) {
		body += "## " + words(2) + "\n\n" + words(5+random.IntN(400)) + "\n\n"
	}
	return words(3), body
}

func TestEqualPagesRankEquallyWhateverTheirHistory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const pages = 80
	var titles, bodies [pages]string
	fresh := open(t, "")
	for i := range pages {
		titles[i], bodies[i] = randomPage(random)
		put(t, fresh, fmt.Sprint("/", i), titles[i], bodies[i])
	}
	for _, dir := range []string{"", t.TempDir()} {
		worn := open(t, dir)
		for i := range pages {
			title, body := randomPage(random)
			put(t, worn, fmt.Sprint("/", i+pages/2), title, body)
			find(t, worn, "w1") // cuts a segment
		}
		for _, i := range random.Perm(pages) {
			put(t, worn, fmt.Sprint("/", i), titles[i], bodies[i])
			if err := worn.Remove(fmt.Sprint("/", pages+i)); err != nil {
				t.Fatal(err)
			}
			find(t, worn, "w1")
		}
		for i := range 30 {
			query := fmt.Sprintf("w%d w%d w%d", i, 2*i, 59-i)
			if got, want := find(t, worn, query), find(t, fresh, query); len(want) == 0 || !reflect.DeepEqual(got, want) {
				t.Fatalf("dir %q: %q finds %q, want %q with equal scores", dir, query, paths(got), paths(want))
			}
		}
	}
}

func FuzzSearch(f *testing.F) {
	f.Add("# Título\n\nos.path.join __init__ C++ 東京 ﾃﾞｰﾀ\n\n| a |\n|---|", "os.path 東京")
	f.Add(strings.Repeat("日本語ｶﾞ㌔", 200)+" end", "end ガ")
	f.Add("a::b:c ﷺ ½ İ\xff\n#\n# #", "a::b ﷺ")
	f.Fuzz(func(t *testing.T, body, query string) {
		s := open(t, "")
		put(t, s, "/", query, body)
		doc := parse(query, body)
		for _, section := range Outline(doc, 10) {
			if found, ok := FindSection(doc, section.Fragment); ok {
				found.Markdown(doc)
			}
		}
		for _, hit := range find(t, s, query) {
			if !utf8.ValidString(hit.Passage) {
				t.Errorf("passage %q", hit.Passage)
			}
			if !utf8.ValidString(hit.Snippet) || len(hit.Snippet) > snippetBytes+2*len("…") || strings.Contains(hit.Snippet, "\n") {
				t.Errorf("snippet %q", hit.Snippet)
			}
		}
	})
}
