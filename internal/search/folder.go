package search

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// format changes whenever the files or the analysis do. An index in any other
// format is built again.
const format = "agentready index 3\n"

// lockTimeout lets a Caddy that is shutting down let go of the folder.
const lockTimeout = 2 * time.Second

// Only files with these names are ever removed, and only from our own folders.
var (
	segmentName  = regexp.MustCompile(`^[0-9a-f]{12}\.zap$`)
	termFileName = regexp.MustCompile(`^[0-9a-f]{12}\.zap$|^root\.bolt(\.new)?$`)
	blobFileName = regexp.MustCompile(`^[0-9a-f]{32}\.text$`)
)

// A folder is the index's place on disk, locked against other processes.
type folder struct {
	root string
	// lock is an empty database, for the file lock that bbolt takes on every
	// platform. Bleve's own would not cover removing a damaged index.
	lock *bbolt.DB
}

func openFolder(dir string) (*folder, error) {
	f := &folder{root: filepath.Join(dir, "agentready-index")}
	if err := errors.Join(os.MkdirAll(f.termsDir(), 0o700), os.MkdirAll(f.blobsDir(), 0o700)); err != nil {
		return nil, err
	}
	lockPath := filepath.Join(f.root, "lock")
	lock := func() (err error) {
		f.lock, err = bbolt.Open(lockPath, 0o600, &bbolt.Options{Timeout: lockTimeout})
		return err
	}
	err := guard(lock)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errors.New("another process is using it")
	}
	if _, unopened := errors.AsType[*fs.PathError](err); err != nil && !unopened && os.Remove(lockPath) == nil {
		err = guard(lock) // the lock was free, and the file damaged
	}
	return f, err
}

func (f *folder) close() error { return f.lock.Close() }

func (f *folder) termsDir() string            { return filepath.Join(f.root, "terms") }
func (f *folder) blobsDir() string            { return filepath.Join(f.root, "text") }
func (f *folder) formatPath() string          { return filepath.Join(f.root, "format") }
func (f *folder) blobPath(name string) string { return filepath.Join(f.blobsDir(), name) }

func (f *folder) hasCurrentFormat() bool {
	found, err := os.ReadFile(f.formatPath())
	return err == nil && string(found) == format
}

// reset leaves an empty index of the current format.
func (f *folder) reset() error {
	if err := errors.Join(removeIf(f.termsDir(), termFileName.MatchString), removeIf(f.blobsDir(), blobFileName.MatchString)); err != nil {
		return err
	}
	return os.WriteFile(f.formatPath(), []byte(format), 0o600)
}

// removeDamagedSegments checks the checksums that bleve writes but does not
// read. It copes with a missing segment, and would crash on a damaged one.
func (f *folder) removeDamagedSegments() error {
	return removeIf(f.termsDir(), func(name string) bool {
		return segmentName.MatchString(name) && !endsInChecksum(filepath.Join(f.termsDir(), name))
	})
}

// rewriteRoot replaces bleve's list of segments with a copy. The file has no
// checksum, so damage is best met here and not by bleve's goroutines, where it
// could end the process.
func (f *folder) rewriteRoot() error {
	path := filepath.Join(f.termsDir(), "root.bolt")
	err := guard(func() error {
		old, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: lockTimeout})
		if err != nil {
			return err
		}
		defer old.Close()
		if err := os.WriteFile(path+".new", nil, 0o600); err != nil {
			return err
		}
		fresh, err := bbolt.Open(path+".new", 0o600, &bbolt.Options{Timeout: lockTimeout})
		if err != nil {
			return err
		}
		defer fresh.Close()
		return bbolt.Compact(fresh, old, 0)
	})
	if err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func endsInChecksum(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	hash := crc32.NewIEEE()
	var want uint32
	_, err = io.CopyN(hash, file, info.Size()-crc32.Size)
	return err == nil && binary.Read(file, binary.BigEndian, &want) == nil && want == hash.Sum32()
}

func removeIf(dir string, unwanted func(name string) bool) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Type().IsRegular() && unwanted(file.Name()) {
			if err := os.Remove(filepath.Join(dir, file.Name())); err != nil {
				return fmt.Errorf("clearing the index: %w", err)
			}
		}
	}
	return nil
}
