package markdown_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func samplePages(t testing.TB) []string {
	files := must(filepath.Glob("testdata/*.html"))(t)
	if len(files) == 0 {
		t.Fatal("no pages in testdata")
	}
	return files
}

// Each page has two golden files: its Markdown, and the HTML that goldmark reads back from that.
func TestGolden(t *testing.T) {
	for _, file := range samplePages(t) {
		name := strings.TrimSuffix(filepath.Base(file), ".html")
		t.Run(name, func(t *testing.T) {
			doc := convert(t, string(must(os.ReadFile(file))(t)))
			checkStructure(t, doc)
			for ending, got := range map[string][]byte{".md": doc.Markdown, ".read.html": []byte(readBack(t, doc.Body))} {
				golden := filepath.Join("testdata", "golden", name+ending)
				if *update {
					check(t, os.WriteFile(golden, got, 0o600))
				}
				if want := must(os.ReadFile(golden))(t); !bytes.Equal(got, want) {
					t.Errorf("%s: %s", golden, firstDifference(got, want))
				}
			}
		})
	}
}
