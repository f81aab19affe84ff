package search

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func (s *Store) isAsleep() bool {
	s.open.RLock()
	defer s.open.RUnlock()
	return s.asleep
}

func TestSleepingIndexWakesOnlyForSearchesAndChanges(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	page, content := Page{Path: "/a", Title: "A", Checked: time.Now().Add(-2 * maxUnsaved)}, NewContent(parse("A", "kettle"))
	check := func(later time.Duration, wantAsleep bool) {
		t.Helper()
		page.Checked = page.Checked.Add(later)
		if err := s.Put(page, content); err != nil {
			t.Fatal(err)
		}
		if got, _ := s.Page("/a"); !got.Checked.Equal(page.Checked) || len(s.Pages()) != 1 || s.isAsleep() != wantAsleep {
			t.Errorf("page %+v; asleep: %v", got, s.isAsleep())
		}
		s.sleep()
	}
	check(0, false)
	check(maxUnsaved, true)
	check(time.Minute, false)
	content = NewContent(parse("A", "teapot"))
	check(time.Minute, false)
	wantPaths(t, s, "teapot", "/a")
	s.sleep()
	page.Skip = "refused"
	check(time.Minute, false)
	mustClose(t, s)
	if got, ok := open(t, dir).Page("/a"); !ok || got.Listed() {
		t.Errorf("after a restart the page is %+v", got)
	}
}

func TestOpenIndexesAreBounded(t *testing.T) {
	first := open(t, t.TempDir())
	put(t, first, "/a", "A", "kettle")
	for range maxAwake {
		open(t, t.TempDir())
	}
	awake.Lock()
	count := len(awake.stores)
	awake.Unlock()
	if count > maxAwake {
		t.Errorf("%d indexes are open", count)
	}
	for !first.isAsleep() {
		time.Sleep(time.Millisecond)
	}
	wantPaths(t, first, "kettle", "/a")
}

func TestFolderTakenDuringSleepIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := open(t, dir)
	put(t, first, "/a", "A", "kettle")
	first.sleep()
	second, life := open(t, dir), first.Life()
	done, err := second.use()
	if err != nil {
		t.Fatal(err)
	}
	wantPaths(t, first, "kettle")
	if done(); first.OnDisk() || life.Err() == nil {
		t.Error("two stores share a folder")
	}
	wantPaths(t, second, "kettle", "/a")
}

func TestFilesDamagedDuringSleepAreNotOpened(t *testing.T) {
	s := open(t, t.TempDir())
	put(t, s, "/a", "A", "kettle")
	s.sleep()
	segments, _ := filepath.Glob(filepath.Join(s.folder.termsDir(), "*.zap"))
	for _, segment := range segments {
		write(t, segment, []byte("damage"))
	}
	put(t, s, "/b", "B", "kettle")
	if wantPaths(t, s, "kettle", "/b"); !s.OnDisk() {
		t.Error("the index moved to memory")
	}
}

func TestFullDiskIsLeftWithRoom(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	put(t, s, "/a", "A", "kettle")
	s.sleep()
	s.folder.space = func(string) (free, size int64) { return diskReserve - 1, 1 << 40 }
	life := s.Life()
	if err := s.Put(Page{Path: "/b"}, NewContent(parse("B", "kettle"))); !errors.Is(err, errNoRoom) {
		t.Fatalf("got %v", err)
	}
	<-life.Done()
	put(t, s, "/b", "B", "kettle")
	if wantPaths(t, s, "kettle", "/b"); s.OnDisk() {
		t.Error("it claims to be on disk")
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "agentready-index", "*", "*")); len(left) > 0 {
		t.Errorf("the disk still holds %q", left)
	}
}

func TestIndexAbandonedAfterFailedWritesIsRemoved(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	for s.OnDisk() {
		put(t, s, "/a", "A", "kettle")
		life := s.Life()
		s.fail(s.engine, os.ErrInvalid)
		<-life.Done()
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "agentready-index", "*", "*")); len(left) > 0 {
		t.Errorf("the disk still holds %q", left)
	}
}
