//go:build interop && unix

package markdown_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/andybalholm/cascadia"
	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"golang.org/x/net/html"

	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/markdown/extract"
)

type corpusPage struct {
	id, kind string
	markdown.Page
}

func corpusDir(t testing.TB) string {
	return must(filepath.Abs(cmp.Or(os.Getenv("AGENTREADY_CORPUS"), "../../../shared/corpus")))(t)
}

func readCorpus(t testing.TB) (pages []corpusPage) {
	dir := corpusDir(t)
	for _, file := range must(filepath.Glob(filepath.Join(dir, "truth", "*.json")))(t) {
		var truth struct {
			URL  string
			Kind string `json:"page_type"`
		}
		if err := json.Unmarshal(must(os.ReadFile(file))(t), &truth); err != nil {
			t.Fatal(err)
		}
		id := strings.TrimSuffix(filepath.Base(file), ".json")
		packed := must(os.ReadFile(filepath.Join(dir, "pages", id+".html.gz")))(t)
		source := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))(t)))(t)
		pages = append(pages, corpusPage{id, truth.Kind, markdown.Page{HTML: source, ContentType: utf8HTML, URL: must(url.Parse(truth.URL))(t)}})
	}
	if pages == nil {
		t.Fatalf("no corpus in %s: set AGENTREADY_CORPUS", dir)
	}
	return pages
}

var overall = regexp.MustCompile(`(?m)^overall .* F1=([\d.]+) gutted=([\d.]+)%`)

// score runs the corpus's own scorer.
func score(t *testing.T, pages []corpusPage, convert func(markdown.Page) []byte) (f1, gutted float64) {
	out := t.TempDir()
	for _, page := range pages {
		check(t, os.WriteFile(filepath.Join(out, page.id+".md"), convert(page.Page), 0o600))
	}
	report, err := exec.Command("python3", filepath.Join(corpusDir(t), "score.py"), out).CombinedOutput()
	figures := overall.FindSubmatch(report)
	if err != nil || figures == nil {
		t.Fatalf("score.py: %v\n%s", err, report)
	}
	t.Logf("\n%s", report)
	return must(strconv.ParseFloat(string(figures[1]), 64))(t), must(strconv.ParseFloat(string(figures[2]), 64))(t)
}

func plainConverter() *converter.Converter {
	return converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin()))
}

func TestCorpusQuality(t *testing.T) {
	c, plain := must(markdown.New(markdown.Options{}))(t), plainConverter()
	all := readCorpus(t)
	ours := func(page markdown.Page) []byte {
		if doc, err := c.Convert(page); err == nil {
			return doc.Markdown
		}
		return nil
	}
	// The floors stand just under the figures in docs/conversion.md.
	const leastF1, mostGutted = 0.85, 1.1
	if f1, gutted := score(t, all, ours); f1 < leastF1 || gutted > mostGutted {
		t.Errorf("F1 %.3f with %.1f%% gutted, want at least %.3f with at most %.1f%%", f1, gutted, leastF1, mostGutted)
	}
	t.Run("plain html-to-markdown", func(t *testing.T) {
		f1, _ := score(t, all, func(page markdown.Page) []byte { return must(plain.ConvertReader(bytes.NewReader(page.HTML)))(t) })
		if f1 > 0.7 {
			t.Errorf("the whole page scores F1 %.3f, so the floors say little about this corpus", f1)
		}
	})
}

var imageMarkup = regexp.MustCompile(`!\[(\\.|[^\[\]\\]|\[[^\[\]]*\])*\]\([^()\s]*\)`)

func TestCorpusImageShare(t *testing.T) {
	share := func(images markdown.Images) float64 {
		c, part, whole := must(markdown.New(markdown.Options{Images: images}))(t), 0, 0
		for _, page := range readCorpus(t) {
			if doc, err := c.Convert(page.Page); err == nil && page.kind != "article" && page.kind != "documentation" {
				part, whole = part+len(bytes.Join(imageMarkup.FindAll(doc.Markdown, -1), nil)), whole+len(doc.Markdown)
			}
		}
		return 100 * float64(part) / float64(whole)
	}
	telling, all := share(markdown.TellingImages), share(markdown.AllImages)
	if t.Logf("images are %.1f%% of the Markdown, and %.1f%% with images all", telling, all); telling > 8 || all < 2*telling {
		t.Error("want at most 8%, and under half of all")
	}
}

// Without its structured data, a page must give the price that it gives with it, or none.
func TestCorpusPricesWithoutData(t *testing.T) {
	c, price := must(markdown.New(markdown.Options{}))(t), regexp.MustCompile(`(?m)^- Price: \D*([\d.,]*\d)`)
	amountIn := func(page markdown.Page) float64 {
		if doc, err := c.Convert(page); err == nil && price.Match(doc.Body) {
			return extract.Amount(string(price.FindSubmatch(doc.Body)[1]))
		}
		return 0
	}
	declared, found := 0, 0
	for _, page := range readCorpus(t) {
		want := amountIn(page.Page)
		page.HTML = []byte(strings.NewReplacer("ld+json", "x", "itemtype", "x", ":price:", ":x:").Replace(string(page.HTML)))
		got := amountIn(page.Page)
		if got != 0 && (got != want || page.kind != "product") {
			t.Errorf("%s, of type %s: got %v, want %v", page.id, page.kind, got, want)
		}
		if want != 0 && page.kind == "product" {
			declared++
		}
		if got != 0 {
			found++
		}
	}
	if t.Logf("%d of %d prices are found without structured data", found, declared); 2*found < declared {
		t.Error("want half at least")
	}
}

func TestCorpusStructure(t *testing.T) {
	c := must(markdown.New(markdown.Options{}))(t)
	// A selector that matches nothing takes the path that keeps every attribute.
	unmatched := must(markdown.New(markdown.Options{Select: "#no-such-element"}))(t)
	for _, page := range readCorpus(t) {
		t.Run(page.id, func(t *testing.T) {
			doc, err := c.Convert(page.Page)
			if errors.Is(err, markdown.ErrNoContent) {
				return
			}
			check(t, err)
			checkStructure(t, doc)
			if again := must(unmatched.Convert(page.Page))(t); !bytes.Equal(again.Markdown, doc.Markdown) {
				t.Errorf("a select that matches nothing changed the result: %s", firstDifference(again.Markdown, doc.Markdown))
			}
		})
	}
}

func TestPythonDocs(t *testing.T) {
	dir := cmp.Or(os.Getenv("AGENTREADY_PYTHON_DOCS"), "/usr/share/doc/python3.11/html")
	c, pages := must(markdown.New(markdown.Options{}))(t), 0
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".html" {
			return err
		}
		pages++
		t.Run(path, func(t *testing.T) {
			page := markdown.Page{HTML: must(os.ReadFile(filepath.Join(dir, path)))(t), URL: &url.URL{Scheme: "https", Host: "docs.example", Path: "/" + path}}
			doc := must(c.Convert(page))(t)
			checkStructure(t, doc)
			if doc.Shell || bytes.Contains(doc.Body, []byte("[Report a Bug]")) || bytes.Contains(doc.Body, []byte("¶")) {
				t.Errorf("chrome or a shell:\n%.200s", doc.Body)
			}
			tree := must(html.Parse(bytes.NewReader(page.HTML)))(t)
			for kind, selector := range map[ast.NodeKind]string{
				ast.KindFencedCodeBlock: ".body pre:not(td pre)",
				ast.KindHeading:         ".body h1, .body h2, .body h3, .body h4, .body h5",
				extast.KindTable:        ".body table.docutils:has(th)",
			} {
				if got, want := count(doc.Body, kind), len(cascadia.MustCompile(selector).MatchAll(tree)); got < want {
					t.Errorf("%d of %d of kind %s are left", got, want, kind)
				}
			}
		})
		return nil
	}))
	if pages < 500 {
		t.Errorf("%s has %d pages, want the whole manual", dir, pages)
	}
}

func BenchmarkCorpus(b *testing.B) {
	pages, size := readCorpus(b), 0
	for _, page := range pages {
		size += len(page.HTML)
	}
	run := func(name string, convert func(markdown.Page) error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			b.ReportAllocs()
			start := cpuTime(b)
			for b.Loop() {
				for _, page := range pages {
					check(b, convert(page.Page))
				}
			}
			b.ReportMetric(float64(size*b.N)/1e6/(cpuTime(b)-start).Seconds(), "MB/cpu-s")
		})
	}
	c, plain := must(markdown.New(markdown.Options{}))(b), plainConverter()
	run("agentready", func(page markdown.Page) error {
		if _, err := c.Convert(page); !errors.Is(err, markdown.ErrNoContent) {
			return err
		}
		return nil
	})
	run("html-to-markdown", func(page markdown.Page) error {
		_, err := plain.ConvertReader(bytes.NewReader(page.HTML))
		return err
	})
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func count(body []byte, kind ast.NodeKind) (found int) {
	for n := range nodes(body) {
		if n.Kind() == kind {
			found++
		}
	}
	return found
}
