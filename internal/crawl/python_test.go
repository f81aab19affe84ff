//go:build interop

package crawl

import (
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// pythonDocs is where Debian's python3.11-doc puts its pages.
var pythonDocs = os.DirFS("/usr/share/doc/python3.11/html")

func pythonPages(t testing.TB) []string {
	var names []string
	err := fs.WalkDir(pythonDocs, ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".html") {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatalf("install python3.11-doc: %v", err)
	}
	return names
}

type question struct {
	text    string
	answers []string
}

func pythonQuestions(t testing.TB) []question {
	file, err := os.ReadFile("testdata/python-questions.tsv")
	if err != nil {
		t.Fatal(err)
	}
	var questions []question
	for line := range strings.Lines(string(file)) {
		if text, answers, ok := strings.Cut(line, "\t"); ok {
			questions = append(questions, question{text, strings.Fields(answers)})
		}
	}
	return questions
}

// crawlFlatOut crawls in real time, without rests.
func (s *site) crawlFlatOut() running {
	c := s.start(func(cfg *Config) { cfg.Rate = 1e9 })
	for c.Status().LastCrawl.IsZero() {
		if time.Sleep(100 * time.Millisecond); c.Status().Error != "" {
			s.t.Fatal(c.Status().Error)
		}
	}
	return c
}

func TestSearchOnThePythonDocumentation(t *testing.T) {
	pages := len(pythonPages(t))
	s := newSite(t, t.TempDir())
	s.set("*", http.FileServerFS(pythonDocs).ServeHTTP)
	c := s.crawlFlatOut()
	if t.Logf("%+v", c.Status()); c.Status().Pages < pages*95/100 {
		t.Fatalf("the links lead to too few of the %d files", pages)
	}

	// rank is from 1, or 11 if no answer is in the first ten.
	rank := func(query string, answers ...string) int {
		results := c.find(query)
		for i, result := range results {
			if slices.Contains(answers, strings.TrimPrefix(result.Path, "/")) {
				return i + 1
			}
		}
		return 11
	}
	// measure returns the share of questions answered in the top three.
	measure := func(name string, questions []question) float64 {
		var within [12]int
		for _, q := range questions {
			place := rank(q.text, q.answers...)
			for n := place; n < len(within); n++ {
				within[n]++
			}
			if place > 3 {
				t.Logf("%s: %q puts %s at %d", name, q.text, q.answers[0], place)
			}
		}
		t.Logf("%s: of %d, %d first, %d in the top three, %d in the top ten", name, len(questions), within[1], within[3], within[10])
		return float64(within[3]) / float64(len(questions))
	}

	sharing := make(map[string]int)
	for _, page := range c.Listing().Pages {
		sharing[page.Title]++
	}
	var titles, shortTitles, crowded []question
	for _, page := range c.Listing().Pages {
		answer := []string{strings.TrimPrefix(page.Path, "/")}
		if sharing[page.Title] > 3 {
			crowded = append(crowded, question{page.Title, answer})
			continue
		}
		short, _, _ := strings.Cut(page.Title, " — Python 3.11")
		titles, shortTitles = append(titles, question{page.Title, answer}), append(shortTitles, question{short, answer})
	}
	// No ranking can put more than three pages of one title in the top three.
	measure("titles shared by over three pages", crowded)
	if min(measure("other titles", titles), measure("those without the site's name", shortTitles)) < 0.95 {
		t.Error("too few titles find their page")
	}
	if measure("questions", pythonQuestions(t)) < 0.8 {
		t.Error("too few questions find their page")
	}
}
