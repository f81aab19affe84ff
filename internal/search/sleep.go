package search

import (
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"
)

// An index on disk sleeps while nobody searches or changes it. It keeps its
// records, which answer for pages and lists, and lets go of bleve and the folder.

const (
	// sleepAfter is how long an unused index stays open.
	sleepAfter = 10 * time.Second
	// maxAwake bounds the open indexes of the process. Each has descriptors, goroutines and mapped files.
	maxAwake = 32
	// maxUnsaved is how far the time of a page's last check may run ahead of the one on disk.
	// After a restart the page is due that much sooner.
	maxUnsaved = 12 * time.Hour
)

var errChanged = errors.New("something else has changed the index's files")

// awake lists the open indexes on disk, the longest unused first.
var awake struct {
	sync.Mutex
	stores []*Store
}

// use opens the index if it sleeps, and keeps it open until done is called.
func (s *Store) use() (done func(), err error) {
	for s.open.RLock(); s.asleep; s.open.RLock() {
		s.open.RUnlock()
		if err := s.wake(); err != nil {
			return nil, err
		}
	}
	s.noteUse()
	return s.open.RUnlock, nil
}

// noteUse needs s.open.
func (s *Store) noteUse() {
	if s.folder == nil || s.engine == nil {
		return
	}
	awake.Lock()
	defer awake.Unlock()
	awake.stores = append(slices.DeleteFunc(awake.stores, s.is), s)
	if s.sleeper == nil {
		s.sleeper = time.AfterFunc(sleepAfter, s.sleep)
	}
	s.sleeper.Reset(sleepAfter)
	if len(awake.stores) > maxAwake {
		awake.stores[0].sleeper.Reset(0)
		awake.stores = slices.Delete(awake.stores, 0, 1)
	}
}

func (s *Store) noteClosed() {
	awake.Lock()
	defer awake.Unlock()
	awake.stores = slices.DeleteFunc(awake.stores, s.is)
	if s.sleeper != nil {
		s.sleeper.Stop()
	}
}

func (s *Store) is(other *Store) bool { return s == other }

func (s *Store) sleep() {
	s.open.Lock()
	defer s.open.Unlock()
	s.noteClosed()
	e := s.engine
	if e == nil || s.folder == nil || s.asleep {
		return
	}
	s.flush()
	err := e.await(e.saved)
	if e.hasFailed() {
		return // the repair closes it
	}
	if err = errors.Join(err, e.close()); err != nil {
		s.fail(e, err)
		return
	}
	e.owners = ownerCache{} // bleve may use a segment's number again
	s.asleep, s.stamp = true, s.folder.stamp()
	_ = s.folder.close() // nothing was written through the lock
}

// wake trusts files that are as it left them, which spares a large index the checks of a start.
func (s *Store) wake() error {
	s.open.Lock()
	defer s.open.Unlock()
	if !s.asleep {
		return nil
	}
	err := s.folder.open()
	if err == nil && s.folder.stamp() != s.stamp {
		err = errChanged
	}
	if err == nil {
		err = s.engine.open(s.fail)
	}
	switch {
	case err == nil:
		s.asleep = false
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE): // no reason to lose the index
		_ = s.folder.close()
		return err
	default:
		s.replace(s.engine, err)
	}
	return nil
}

// renew stores a page that differs only in when it was checked, if that saves waking
// the index. A reload has every page of every site checked. blob is nil if the content stays.
func (s *Store) renew(page Page, blob *string) bool {
	s.open.RLock()
	defer s.open.RUnlock()
	if !s.asleep {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.engine.pages[page.Path]
	if stored == nil || blob != nil && *blob != stored.Blob || page.Checked.Before(stored.Checked) {
		return false
	}
	same, ahead := page, s.engine.unsaved[page.Path]+page.Checked.Sub(stored.Checked)
	if same.Checked = stored.Checked; same.Modified.Equal(stored.Modified) {
		same.Modified = stored.Modified
	}
	if same != stored.Page || ahead > maxUnsaved {
		return false
	}
	stored.Checked, s.engine.unsaved[page.Path] = page.Checked, ahead
	return true
}
