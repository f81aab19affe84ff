//go:build interop

package search

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.org/agentready/internal/markdown"
)

// A manual is a Debian package's pages, and has questions in testdata.
type manual struct{ name, pkg, dir string }

var manuals = []manual{
	{"python", "python3.11-doc", "/usr/share/doc/python3.11/html"},
	{"sqlite", "sqlite3-doc", "/usr/share/doc/sqlite3"},
	{"handbook", "debian-handbook", "/usr/share/doc/debian-handbook/html"},
	{"git", "git-doc", "/usr/share/doc/git-doc"},
}

func (m manual) convert(t testing.TB, path string) *markdown.Document {
	html, err := os.ReadFile(m.dir + path)
	if err != nil {
		t.Fatal(err)
	}
	doc, err := new(markdown.Converter).Convert(markdown.Page{HTML: html, URL: &url.URL{Scheme: "https", Host: "example.com", Path: path}})
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return doc
}

// eachPage leaves out links to files, which the crawl would find to be duplicates.
func (m manual) eachPage(t testing.TB, visit func(Page, Content)) {
	err := fs.WalkDir(os.DirFS(m.dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, ".html") && file.Type().IsRegular() {
			doc := m.convert(t, "/"+name)
			visit(Page{Path: "/" + name, Title: doc.Title, Description: doc.Description, Language: doc.Language}, NewContent(doc))
		}
		return err
	})
	if err != nil {
		t.Fatalf("install %s: %v", m.pkg, err)
	}
}

type question struct {
	text    string
	answers []string
	heldOut bool
}

func (m manual) questions(t testing.TB) (questions []question) {
	file, err := os.ReadFile("testdata/" + m.name + ".tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		if text, answers, ok := strings.Cut(line, "\t"); ok {
			questions = append(questions, question{text, strings.Fields(answers), len(questions)%3 == 2})
		}
	}
	return questions
}

// place returns where the first answer stands among paths, from 0, or -1.
func (q question) place(paths []string) int {
	return slices.IndexFunc(paths, func(path string) bool { return slices.Contains(q.answers, path[1:]) })
}

type tally struct{ asked, first, topThree int }

func (t *tally) add(place int) {
	if t.asked++; place == 0 {
		t.first++
	}
	if 0 <= place && place < 3 {
		t.topThree++
	}
}

func (t tally) String() string {
	return fmt.Sprintf("%d (%d%%) first and %d (%d%%) in the top three of %d", t.first, (200*t.first/t.asked+1)/2, t.topThree, (200*t.topThree/t.asked+1)/2, t.asked)
}

// A baseline is SQLite's full-text search over the same passages, each after its page's name and summary.
type baseline struct{ script strings.Builder }

func sqlString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

func (b *baseline) add(page Page, content Content) {
	page.Lead = content.lead
	for _, p := range content.passages {
		fmt.Fprintf(&b.script, "INSERT INTO passages VALUES(%s, %s);\n", sqlString(page.Path), sqlString(page.Title+" "+page.Summary()+" "+p.heading+" "+p.text))
	}
}

var languageFolder = regexp.MustCompile(`^\w\w-\w\w/`)

// search returns each question's three best pages. It is told the answer's language, which ours must find out.
func (b *baseline) search(t testing.TB, questions []question) (pages [][]string) {
	for _, q := range questions {
		words := regexp.MustCompile(`[\pL\pN]+`).FindAllString(q.text, -1)
		words = slices.DeleteFunc(words, func(w string) bool { return stopWords[strings.ToLower(w)] })
		fmt.Fprintf(&b.script, `WITH found AS MATERIALIZED (SELECT path, rank FROM passages WHERE passages MATCH '"%s"' AND path LIKE '/%s%%')
			SELECT group_concat(path, ' ') FROM (SELECT path FROM found GROUP BY path ORDER BY min(rank) LIMIT 3);`+"\n",
			strings.Join(words, `" OR "`), languageFolder.FindString(q.answers[0]))
	}
	sqlite := exec.CommandContext(t.Context(), "sqlite3", "-bail")
	sqlite.Stdin = strings.NewReader("CREATE VIRTUAL TABLE passages USING fts5(path UNINDEXED, text, tokenize='porter unicode61'); BEGIN;\n" + b.script.String())
	out, err := sqlite.CombinedOutput()
	if err != nil {
		t.Fatalf("sqlite3: %v: %s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		pages = append(pages, strings.Fields(line))
	}
	return pages
}

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }

// TestManuals names no held-out question that fails, so that nobody tunes on them by accident.
func TestManuals(t *testing.T) {
	const bytesPerToken = 4
	var ours, theirs, tuned tally
	var sections, passages []int
	anchored := 0
	for _, m := range manuals {
		s, questions := open(t, t.TempDir()), m.questions(t)
		var fts baseline
		m.eachPage(t, func(page Page, content Content) {
			if fts.add(page, content); s.Put(page, content) != nil {
				t.Fatal("cannot store", page.Path)
			}
		})
		var our, their tally
		for i, pages := range fts.search(t, questions) {
			q := questions[i]
			hits := find(t, s, q.text)
			place := q.place(paths(hits))
			if !q.heldOut {
				tuned.add(place)
				continue
			}
			our.add(place)
			ours.add(place)
			their.add(q.place(pages))
			theirs.add(q.place(pages))
			if len(hits) == 0 {
				continue
			}
			doc := m.convert(t, hits[0].Page.Path)
			read := len(doc.Body)
			if section, ok := FindSection(doc, hits[0].Anchor); ok {
				read, anchored = len(section.Markdown(doc)), anchored+1
			}
			sections, passages = append(sections, read/bytesPerToken), append(passages, len(hits[0].Passage)/bytesPerToken)
		}
		t.Logf("%s, held out: %v; FTS5: %v", m.name, our, their)
	}
	t.Logf("held out: %v; FTS5: %v; tuned on: %v", ours, theirs, tuned)
	t.Logf("first results: %d with an anchor; median tokens: %d in the section, %d in the passage", anchored, median(sections), median(passages))
	if ours.first*100 < 55*ours.asked || ours.topThree*100 < 77*ours.asked || ours.first < theirs.first || ours.topThree < theirs.topThree {
		t.Error("too few questions find their page")
	}
	if median(sections) >= 1500 {
		t.Error("the first result's section is too long")
	}
}
