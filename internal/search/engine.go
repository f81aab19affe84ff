package search

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"

	"example.org/agentready/internal/edition"
)

const (
	// batchBytes of text go to bleve at once. A segment for each page would cost
	// more in merging than in indexing.
	batchBytes = 512 << 10
	// documentBytes of text take as much memory in a batch as a document without any.
	documentBytes = 200
	// saveTimeout is how long a batch may take to reach the disk.
	saveTimeout = 30 * time.Second
	// closeTimeout is ample for bleve to abandon a merge.
	closeTimeout = 10 * time.Second
)

// Bleve reports background failures to a callback registered by name at start-up.
const failureCallback = "agentready"

var failureHandlers sync.Map // by bleve's folder: func(error)

func init() {
	scorch.RegistryAsyncErrorCallbacks[failureCallback] = func(err error, path string) {
		if handler, ok := failureHandlers.Load(path); ok && !errors.Is(err, scorch.ErrCleanup) {
			handler.(func(error))(err)
		}
	}
}

// A record is what the index stores about a page. It changes in the same batch
// as the page's terms.
type record struct {
	Page
	Blob string   `json:"blob,omitempty"`
	Ends []uint32 `json:"ends,omitempty"`
	// Navigation has an element for each passage.
	Navigation []bool `json:"navigation,omitempty"`
	Words      int    `json:"words,omitempty"`
	// LinksDigest changes with the page's links and its lists of contents.
	LinksDigest string `json:"links_digest,omitempty"`
	// Teasers are the paths of the pages that passages introduce, by passage.
	Teasers map[int]string `json:"teasers,omitempty"`
}

func (r *record) passages() int { return len(r.Navigation) }

type entry struct {
	record
	slot int32  // the place in engine.slots, by which a search keeps its sums
	blob []byte // for an index in memory

	// These follow from the record.
	address address
	edition edition.Edition
	side    bool
}

// An engine is one life of the index, from opening until it closes or fails.
// The Store's lock guards it.
type engine struct {
	folder *folder // nil in memory
	bleve  index.Index
	queue  *index.AnalysisQueue

	pages       map[string]*entry
	slots       []*entry
	freeSlots   []int32
	memoryBytes int
	// generation changes with the records.
	generation uint64
	lastScope  atomic.Pointer[scope]

	// unsaved is how much later than on disk a page was checked, by path.
	unsaved map[string]time.Duration

	pending      *index.Batch
	pendingBytes int
	saved        chan struct{} // closed when the last batch is on disk

	failOnce sync.Once
	failed   chan struct{}

	owners ownerCache
}

// openEngine opens the index in f, or an empty one in memory if f is nil.
// It calls onFailure, from any goroutine, if bleve fails in the background.
func openEngine(f *folder, onFailure func(*engine, error)) (*engine, error) {
	e := &engine{
		folder: f, pages: make(map[string]*entry), unsaved: make(map[string]time.Duration),
		pending: index.NewBatch(), saved: make(chan struct{}), failed: make(chan struct{}),
	}
	close(e.saved)
	if err := e.open(onFailure); err != nil {
		return nil, err
	}
	if err := guard(e.load); err != nil {
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

// open starts bleve, for the first time or after close.
func (e *engine) open(onFailure func(*engine, error)) error {
	e.queue = index.NewAnalysisQueue(1)
	path := ""
	if e.folder != nil {
		path = e.folder.termsDir()
		failureHandlers.Store(path, func(err error) { onFailure(e, err) })
	}
	err := guard(func() error {
		bleve, err := scorch.NewScorch(scorch.Name, map[string]any{
			"path":                   path,
			"bolt_timeout":           lockTimeout.String(),
			"unsafe_batch":           true, // the store waits for the disk outside its lock
			"asyncErrorCallbackName": failureCallback,
			// Small first tiers keep a slow crawl from rewriting the index for each
			// page, and a low ceiling bounds the memory that a merge touches.
			"scorchMergePlanOptions": map[string]int{
				"FloorSegmentSize": 200, "MaxSegmentsPerTier": 4, "TierGrowth": 6, "MaxSegmentSize": 40_000,
			},
		}, e.queue)
		if err != nil {
			return err
		}
		if err := bleve.Open(); err != nil {
			return err
		}
		e.bleve = bleve
		return nil
	})
	if err != nil {
		return errors.Join(err, e.close())
	}
	return nil
}

func (e *engine) hasFailed() bool {
	select {
	case <-e.failed:
		return true
	default:
		return false
	}
}

// guard turns the panics and memory faults that damaged files cause into errors.
func guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return work()
}

func (e *engine) close() error {
	if e.queue == nil {
		return nil
	}
	bleve := e.bleve
	defer e.queue.Close()
	e.bleve, e.queue = nil, nil
	if e.folder != nil {
		failureHandlers.Delete(e.folder.termsDir())
	}
	if bleve == nil {
		return nil
	}
	// After a panic of its own, bleve may hold a lock that Close waits for.
	closed := make(chan error, 1)
	go func() { closed <- guard(bleve.Close) }()
	select {
	case err := <-closed:
		return err
	case <-time.After(closeTimeout):
		return fmt.Errorf("the index took over %v to close", closeTimeout)
	}
}

// load reads the records, and drops whatever a crash left half written.
func (e *engine) load() error {
	if e.folder == nil {
		return nil
	}
	if err := e.withSegments(e.loadRecords); err != nil {
		return err
	}
	wanted := make(map[string]bool, len(e.pages))
	for path, page := range e.pages {
		if page.Blob == "" {
			continue
		}
		if info, err := os.Stat(e.folder.blobPath(page.Blob)); err != nil || info.Size() != int64(page.Ends[len(page.Ends)-1]) {
			e.remove(path)
		} else {
			wanted[page.Blob] = true
		}
	}
	if err := removeIf(e.folder.blobsDir(), func(name string) bool { return blobFileName.MatchString(name) && !wanted[name] }); err != nil {
		return err
	}
	return e.flush()
}

func (e *engine) loadRecords(segments []*scorch.SegmentSnapshot) error {
	for _, segment := range segments {
		for live := segment.DocNumbersLive().Iterator(); live.HasNext(); {
			var invalid error
			err := segment.VisitDocument(uint64(live.Next()), func(field string, _ byte, value []byte, _ []uint64) bool {
				if field == fieldRecord {
					var r record
					invalid = json.Unmarshal(value, &r)
					e.setRecord(r)
				}
				return true
			})
			if err := errors.Join(err, invalid); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *engine) withSegments(use func([]*scorch.SegmentSnapshot) error) error {
	reader, err := e.bleve.Reader()
	if err != nil {
		return err
	}
	defer reader.Close()
	return use(reader.(*scorch.IndexSnapshot).Segments())
}

func (e *engine) setRecord(r record) *entry {
	page := e.pages[r.Path]
	if page == nil {
		page = &entry{slot: int32(len(e.slots))}
		if last := len(e.freeSlots) - 1; last >= 0 {
			page.slot, e.freeSlots = e.freeSlots[last], e.freeSlots[:last]
			e.slots[page.slot] = page
		} else {
			e.slots = append(e.slots, page)
		}
		e.pages[r.Path] = page
	}
	page.record, page.address, page.edition, page.side = r, addressOf(r.Path), edition.Of(r.Path, r.Language), isSideMatter(&r)
	e.generation++
	return page
}

// put stores a record, with its blob if that is new. The caller adds the
// documents of passages that changed.
func (e *engine) put(r record, blob []byte) error {
	doc, err := recordDocument(r)
	if err != nil {
		return err
	}
	var old entry
	if page := e.pages[r.Path]; page != nil {
		old = *page
	}
	if r.Blob != old.Blob && r.Blob != "" && e.folder != nil {
		if err := e.folder.checkRoom(); err != nil {
			return err
		}
		if err := os.WriteFile(e.folder.blobPath(r.Blob), blob, 0o600); err != nil {
			return err
		}
	}
	delete(e.unsaved, r.Path)
	page := e.setRecord(r)
	if r.Blob != old.Blob {
		e.dropBlob(&old)
		if e.folder == nil {
			page.blob = blob
			e.memoryBytes += len(blob)
		}
	}
	for number := r.passages(); number < old.passages(); number++ {
		e.pending.Delete(documentID(r.Path, number))
	}
	e.pending.Update(doc)
	e.pendingBytes += passageBytes
	return nil
}

func (e *engine) remove(path string) {
	page := e.pages[path]
	if page == nil {
		return
	}
	for number := linksDocument; number < page.passages(); number++ {
		e.pending.Delete(documentID(path, number))
	}
	e.dropBlob(page)
	e.generation++
	e.slots[page.slot], e.freeSlots = nil, append(e.freeSlots, page.slot)
	delete(e.pages, path)
	delete(e.unsaved, path)
}

func (e *engine) dropBlob(page *entry) {
	e.memoryBytes -= len(page.blob)
	if e.folder != nil && page.Blob != "" {
		_ = os.Remove(e.folder.blobPath(page.Blob)) // what stays is swept at the next start
	}
}

func (e *engine) dirty() bool { return len(e.pending.IndexOps) > 0 }

// flush makes the pending changes searchable, and starts saving them.
func (e *engine) flush() error {
	if !e.dirty() {
		return nil
	}
	defer func() { e.pending, e.pendingBytes = index.NewBatch(), 0 }()
	if e.folder != nil {
		saved := make(chan struct{})
		e.pending.SetPersistedCallback(func(error) { close(saved) })
		e.saved = saved
	} else if err := e.withSegments(e.compact); err != nil {
		return err
	}
	return e.bleve.Batch(e.pending)
}

// compact does for an index in memory what bleve's merger does on disk: it
// moves the documents of small or mostly deleted segments to the pending batch.
func (e *engine) compact(segments []*scorch.SegmentSnapshot) error {
	const smallSegment, tolerated = 100, 10
	var wasteful []*scorch.SegmentSnapshot
	for _, segment := range segments {
		if segment.LiveSize() < max(smallSegment, segment.FullSize()/2) {
			wasteful = append(wasteful, segment)
		}
	}
	if len(wasteful) <= tolerated {
		return nil
	}
	for _, segment := range wasteful {
		for live := segment.DocNumbersLive().Iterator(); live.HasNext(); {
			id, err := segment.DocID(uint64(live.Next()))
			if err != nil {
				return err
			}
			if _, changed := e.pending.IndexOps[string(id)]; changed {
				continue
			}
			if err := e.reindex(parseDocumentID(string(id))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *engine) reindex(path string, number int) error {
	page := e.pages[path]
	if number == pageDocument {
		return e.put(page.record, nil)
	}
	if number == linksDocument {
		references, err := e.readReferences(page)
		e.pending.Update(referencesDocument(path, references))
		return err
	}
	p, err := e.readPassage(page, number)
	if err != nil {
		return err
	}
	doc, _ := passageDocument(path, number, p)
	e.pending.Update(doc)
	return nil
}

// await waits until the batch that saved belongs to is on disk, or the engine has failed.
func (e *engine) await(saved <-chan struct{}) error {
	timeout := time.NewTimer(saveTimeout)
	defer timeout.Stop()
	select {
	case <-saved:
	case <-e.failed:
	case <-timeout.C:
		return fmt.Errorf("the disk took over %v to save a batch", saveTimeout)
	}
	return nil
}
