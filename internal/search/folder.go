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

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// format changes whenever the files or the analysis do. An index in any other
// format is built again.
const format = "agentready index 4\n"

// lockTimeout lets a Caddy that is shutting down let go of the folder.
const lockTimeout = 2 * time.Second

// diskReserve is left free, or a tenth of a smaller disk. By default the index lies beside Caddy's certificates.
const diskReserve = 64 << 20

var errNoRoom = errors.New("the disk is nearly full")

// Only files with these names are ever removed, and only from our own folders.
var (
	segmentName  = regexp.MustCompile(`^[0-9a-f]{12}\.zap$`)
	termFileName = regexp.MustCompile(`^[0-9a-f]{12}\.zap$|^root\.bolt$`)
	blobFileName = regexp.MustCompile(`^[0-9a-f]{32}\.text$`)
)

// A folder is the index's place on disk, locked against other processes.
type folder struct {
	root string
	// lock is an empty database, for the file lock that bbolt takes on every
	// platform. Bleve's own would not cover removing a damaged index.
	lock  *bbolt.DB
	space func(dir string) (free, size int64)
}

func openFolder(dir string) (*folder, error) {
	f := &folder{root: filepath.Join(dir, "agentready-index"), space: diskSpace}
	return f, f.open()
}

// open takes the lock, unless it is held.
func (f *folder) open() error {
	if f.lock != nil {
		return nil
	}
	if err := errors.Join(os.MkdirAll(f.termsDir(), 0o700), os.MkdirAll(f.blobsDir(), 0o700)); err != nil {
		return err
	}
	lockPath := filepath.Join(f.root, "lock")
	lock := func() (err error) {
		f.lock, err = bbolt.Open(lockPath, 0o600, &bbolt.Options{Timeout: lockTimeout, NoSync: true})
		return err
	}
	err := guard(lock)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return errors.New("another process is using it")
	}
	if _, unopened := errors.AsType[*fs.PathError](err); err != nil && !unopened && os.Remove(lockPath) == nil {
		err = guard(lock) // the lock was free, and the file damaged
	}
	return err
}

func (f *folder) close() error {
	lock := f.lock
	if f.lock = nil; lock == nil {
		return nil
	}
	return lock.Close()
}

// checkRoom returns errNoRoom if the disk is down to what is kept for others.
func (f *folder) checkRoom() error {
	if free, size := f.space(f.root); free < min(diskReserve, size/10) {
		return errNoRoom
	}
	return nil
}

// stamp differs once bleve's files have been written to.
func (f *folder) stamp() (stamp string) {
	files, _ := os.ReadDir(f.termsDir()) // a failure changes the stamp too
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			stamp += fmt.Sprintln(file.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

func (f *folder) termsDir() string            { return filepath.Join(f.root, "terms") }
func (f *folder) backupDir() string           { return f.termsDir() + ".new" }
func (f *folder) blobsDir() string            { return filepath.Join(f.root, "text") }
func (f *folder) formatPath() string          { return filepath.Join(f.root, "format") }
func (f *folder) blobPath(name string) string { return filepath.Join(f.blobsDir(), name) }

func (f *folder) hasCurrentFormat() bool {
	found, err := os.ReadFile(f.formatPath())
	return err == nil && string(found) == format
}

// clear removes the index.
func (f *folder) clear() error {
	return errors.Join(removeIf(f.termsDir(), termFileName.MatchString), removeIf(f.blobsDir(), blobFileName.MatchString),
		removeIf(f.backupDir(), termFileName.MatchString))
}

// reset leaves an empty index of the current format.
func (f *folder) reset() error {
	if err := f.open(); err != nil {
		return err
	}
	if err := errors.Join(f.clear(), f.checkRoom()); err != nil {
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

// renewTerms replaces bleve's files with bleve's own backup of them. Read-only,
// it works in the caller's goroutine, where damage is an error. Its writers, which
// could end the process on it, then meet only a list of segments that is fresh.
func (f *folder) renewTerms() error {
	backup := backupFolder(f.backupDir())
	if err := removeIf(string(backup), termFileName.MatchString); err != nil {
		return err
	}
	err := guard(func() error {
		old, err := scorch.NewScorch(scorch.Name, map[string]any{"path": f.termsDir(), "read_only": true, "bolt_timeout": lockTimeout.String()}, nil)
		if err != nil {
			return err
		}
		if err := old.Open(); err != nil {
			return err
		}
		defer old.Close()
		snapshot := old.(index.CopyIndex).CopyReader()
		defer snapshot.CloseCopyReader() //nolint:errcheck // it only lets go of the segments
		return snapshot.CopyTo(backup)
	})
	if err != nil {
		return err
	}
	files, err := os.ReadDir(string(backup))
	for _, file := range files {
		err = errors.Join(err, os.Rename(filepath.Join(string(backup), file.Name()), filepath.Join(f.termsDir(), file.Name())))
	}
	return err
}

// backupFolder is an index.Directory.
type backupFolder string

func (b backupFolder) GetWriter(name string) (io.WriteCloser, error) {
	return os.OpenFile(filepath.Join(string(b), filepath.Base(name)), os.O_RDWR|os.O_CREATE, 0o600)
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
