package search

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
)

func mustClose(t *testing.T, s *Store) {
	t.Helper()
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestPagesSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	content := NewContent(parse("Kettles", "## Care\n\nDescale monthly."))
	content.Links = []string{"/a", "/b"}
	page := Page{Path: "/kettles", Title: "Kettles", ETag: `"1"`, Checked: time.Unix(1e9, 0).UTC(), Digest: content.Digest(), Lead: "Descale monthly."}
	if err := s.Put(page, content); err != nil {
		t.Fatal(err)
	}
	put(t, s, "/gone", "Gone", "Descale never.")
	if err := s.Remove("/gone"); err != nil {
		t.Fatal(err)
	}
	mustClose(t, s)
	if _, err := s.Find(Query{Text: "x"}); !errors.Is(err, errClosed) {
		t.Errorf("a closed store gives %v", err)
	}

	s = open(t, dir)
	if got := s.Pages(); !slices.Equal(got, []Page{page}) {
		t.Errorf("pages %+v", got)
	}
	if links, err := s.Links("/kettles"); err != nil || !slices.Equal(links, content.Links) {
		t.Errorf("links %q, %v", links, err)
	}
	if hits := find(t, s, "descale"); len(hits) != 1 || hits[0].Snippet != "Descale monthly." {
		t.Errorf("hits %+v", hits)
	}
}

func TestSkippedPageLeavesNoText(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	put(t, s, "/a", "A", "hunter2")
	if err := s.Put(Page{Path: "/a", Skip: "refused"}, NewContent(parse("A", "hunter2"))); err != nil {
		t.Fatal(err)
	}
	wantPaths(t, s, "hunter2")
	if files, _ := filepath.Glob(filepath.Join(dir, "*", "text", "*")); len(files) > 0 {
		t.Errorf("text is still in %q", files)
	}
}

func TestLateAnswerDoesNotUndoANewerOne(t *testing.T) {
	s := open(t, "")
	now := time.Now()
	err := errors.Join(
		s.Put(Page{Path: "/a", Skip: "refused", Checked: now}, Content{}),
		s.Put(Page{Path: "/a", Checked: now.Add(-time.Second)}, NewContent(parse("A", "secret"))),
		s.Touch(Page{Path: "/a", Checked: now}),
	)
	if page, _ := s.Page("/a"); err != nil || page.Listed() {
		t.Errorf("page %+v, error %v", page, err)
	}
}

func TestVersionFollowsTheListing(t *testing.T) {
	s := open(t, "")
	put(t, s, "/a", "A", "one")
	version := s.Version()
	if put(t, s, "/a", "A", "two"); s.Version() != version {
		t.Error("new text made a new version")
	}
	if put(t, s, "/a", "B", "two"); s.Version() == version {
		t.Error("a new title made no new version")
	}
}

func TestDamagedIndexIsRebuiltAndOtherFilesStay(t *testing.T) {
	damages := map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"cut short": func(b []byte) []byte { return b[:len(b)/2] },
		"garbled": func(b []byte) []byte {
			for i := range b {
				b[i] ^= byte(i) | 1
			}
			return b
		},
	}
	for _, pattern := range []string{"format", "lock", "terms/root.bolt", "terms/*.zap", "text/*"} {
		for name, damage := range damages {
			t.Run(pattern+" "+name, func(t *testing.T) {
				dir := t.TempDir()
				s := open(t, dir)
				put(t, s, "/old", "Old", "kettle")
				mustClose(t, s)
				root := filepath.Join(dir, "agentready-index")
				files, _ := filepath.Glob(filepath.Join(root, pattern))
				if len(files) == 0 {
					t.Fatal("no such file")
				}
				for _, file := range files {
					content, _ := os.ReadFile(file)
					write(t, file, damage(content))
				}
				foreign := []string{filepath.Join(dir, "root.bolt"), filepath.Join(root, "notes"), filepath.Join(root, "text", "a.text")}
				for _, file := range foreign {
					write(t, file, nil)
				}

				s = open(t, dir)
				lost := s.Life().Done()
				if _, err := s.Find(Query{Text: "kettle"}); err != nil {
					<-lost
				}
				put(t, s, "/old", "Old", "kettle")
				wantPaths(t, s, "kettle", "/old")
				if !s.OnDisk() {
					t.Error("the index moved to memory")
				}
				for _, file := range foreign {
					if _, err := os.Stat(file); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
}

// Bleve's list of segments has no checksum, and a fault in one of its goroutines would end the process.
func TestSlightlyDamagedListOfSegments(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for range 30 {
		s := open(t, dir)
		put(t, s, "/a", "A", fmt.Sprint("kettle ", random.Int()))
		wantPaths(t, s, "kettle", "/a")
		mustClose(t, s)
		file := filepath.Join(dir, "agentready-index", "terms", "root.bolt")
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for page := 2 * os.Getpagesize(); page < len(content); page += os.Getpagesize() {
			content[page+random.IntN(32)] = byte(random.Int()) // in the page's header, or its first entry
		}
		write(t, file, content)
	}
}

func TestUnwritableFolderFallsBackToMemory(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file") // permissions would not stop root
	write(t, file, nil)
	s := open(t, filepath.Join(file, "index"))
	put(t, s, "/a", "A", "kettle")
	if wantPaths(t, s, "kettle", "/a"); s.OnDisk() {
		t.Error("it claims to be on disk")
	}
}

func TestLockedFolderIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := open(t, dir)
	put(t, first, "/a", "A", "kettle")
	if second := open(t, dir); second.OnDisk() || len(second.Pages()) > 0 {
		t.Error("two stores share a folder")
	}
	wantPaths(t, first, "kettle", "/a")
}

func TestDiskThatKeepsFailingGivesWayToMemory(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	for _, wantOnDisk := range []bool{true, false} {
		lost := s.Life().Done()
		if err := os.RemoveAll(filepath.Join(dir, "agentready-index", "terms")); err != nil {
			t.Fatal(err)
		}
		put(t, s, "/a", "A", "kettle")
		s.flush()
		<-lost
		if s.OnDisk() != wantOnDisk {
			t.Fatalf("on disk: %v", s.OnDisk())
		}
	}
	put(t, s, "/a", "A", "kettle")
	wantPaths(t, s, "kettle", "/a")
}

func TestMemoryIsBounded(t *testing.T) {
	s := open(t, "")
	put(t, s, "/first", "First", "kettle")
	s.memoryText = s.engine.memoryBytes - 1
	put(t, s, "/second", "Second", "kettle")
	wantPaths(t, s, "kettle", "/first")
	wantPaths(t, s, "second", "/second")
	s.memoryText = 1
	if err := s.Put(Page{Path: "/third"}, Content{}); !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
}

func TestSegmentsInMemoryAreMerged(t *testing.T) {
	s := open(t, "")
	for i := range 200 {
		put(t, s, fmt.Sprint("/", i), "Page", fmt.Sprint("word", i))
		wantPaths(t, s, "word0", "/0")
	}
	err := s.engine.withSegments(func(segments []*scorch.SegmentSnapshot) error {
		if len(segments) > 20 {
			return fmt.Errorf("%d segments", len(segments))
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestIndexSurvivesBeingKilled(t *testing.T) {
	const variable = "SEARCH_TEST_WRITE_FOREVER"
	if dir := os.Getenv(variable); dir != "" {
		s, random := open(t, dir), rand.New(rand.NewPCG(1, uint64(os.Getpid())))
		for i := 0; ; i++ {
			title, body := randomPage(random)
			put(t, s, fmt.Sprint("/", i%500), title, fmt.Sprintf("%s\n\nmark%d", body, i%500))
			if s.flush(); i == 20 {
				<-s.engine.saved
			}
			fmt.Println(i)
		}
	}
	t.Parallel()
	dir := t.TempDir()
	for _, writes := range []int{90, 30, 60} {
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), variable+"="+dir)
		progress, _ := writer.StdoutPipe()
		if err := writer.Start(); err != nil {
			t.Fatal(err)
		}
		for lines := bufio.NewScanner(progress); writes > 0 && lines.Scan(); {
			writes--
		}
		_ = writer.Process.Kill()
		_ = writer.Wait()

		s := open(t, dir)
		if len(s.Pages()) < 20 || !s.OnDisk() {
			t.Fatalf("%d pages are left; on disk: %v", len(s.Pages()), s.OnDisk())
		}
		for _, page := range s.Pages() {
			wantPaths(t, s, "mark"+strings.TrimPrefix(page.Path, "/"), page.Path)
		}
		mustClose(t, s)
	}
}
