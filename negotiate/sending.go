package negotiate

import (
	"errors"
	"sync"

	"example.org/agentready/internal/memory"
)

// freeToSend is the size of a proxy's copy buffer, which any slow reader costs anyway.
const freeToSend = 32 << 10

var (
	processSending = sync.OnceValue(func() *memory.Budget { return memory.NewBudget(memory.Process().Sending) })

	errSlowReaders = errors.New("too much Markdown is on its way to clients")
)

// readers are the requests that keep a conversion in memory, whatever the cache
// does with it. It counts once against the budget, however many they are.
type readers struct {
	mu    sync.Mutex
	count int
	room  memory.Lease
}

// keep reports whether there is room to keep a conversion until the request is answered.
func (f *fetch) keep(doc *conversion) bool {
	if doc.size() <= freeToSend {
		return true
	}
	r := &doc.readers
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.count == 0 {
		r.room = f.h.sending.Lease(f.h.site())
	}
	if !r.room.Resize(doc.size()) {
		return false
	}
	r.count++
	f.req.kept = append(f.req.kept, doc)
	return true
}

func (req *Request) releaseKept() {
	for _, doc := range req.kept {
		r := &doc.readers
		r.mu.Lock()
		if r.count--; r.count == 0 {
			r.room.Release()
		}
		r.mu.Unlock()
	}
	req.kept = nil
}
