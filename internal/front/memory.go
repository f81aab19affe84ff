package front

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// spareVerdicts is how many are added before those of no more use are dropped.
const spareVerdicts = 10_000

// Memory is what is known of one site's front. The zero value knows nothing.
type Memory struct {
	route   atomic.Pointer[route]
	version atomic.Uint64

	mu       sync.RWMutex
	verdicts map[question]remembered
	pruneAt  int
}

// A question is a request to the front.
type question struct {
	// target is an escaped path, with its query.
	target string
	// asClient sends a client's userAgent instead of our own.
	asClient  bool
	userAgent string
}

type remembered struct {
	Verdict
	// at is when the verdict was reached, and tried when the front was last asked.
	at, tried time.Time
	// digest is that of an answer that was the page.
	digest uint64
	// listed marks one of the crawl's pages.
	listed bool
}

var noRoute = new(route)

func (m *Memory) knownRoute() *route {
	if known := m.route.Load(); known != nil {
		return known
	}
	return noRoute
}

// setRoute forgets the pages if they were seen by another way.
func (m *Memory) setRoute(way *route) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old := m.knownRoute(); old.kind != way.kind || old.privateOnly != way.privateOnly {
		clear(m.verdicts)
		defer m.version.Add(1)
	}
	m.route.Store(way)
}

func (m *Memory) lookUp(asked question) remembered {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.verdicts[asked]
}

func (m *Memory) update(asked question, change func(*remembered)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.verdicts) >= m.pruneAt {
		maps.DeleteFunc(m.verdicts, func(_ question, old remembered) bool { return !old.listed && time.Since(old.tried) > textLife })
		m.pruneAt = len(m.verdicts) + spareVerdicts
	}
	if m.verdicts == nil {
		m.verdicts = map[question]remembered{}
	}
	old := m.verdicts[asked]
	now := old
	change(&now)
	m.verdicts[asked] = now
	if !asked.asClient && (now.State != old.State || now.at.Sub(old.at) > textLife) {
		m.version.Add(1)
	}
}

// keepListed marks exactly these paths as the crawl's pages.
func (m *Memory) keepListed(paths []string) {
	listed := make(map[question]bool, len(paths))
	for _, path := range paths {
		listed[question{target: path}] = true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for asked, known := range m.verdicts {
		known.listed = listed[asked]
		m.verdicts[asked] = known
	}
}

// expire makes everything due. Pages stay listed until they have been tried.
func (m *Memory) expire() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for asked, known := range m.verdicts {
		known.tried = time.Time{}
		m.verdicts[asked] = known
	}
	way := *m.knownRoute()
	way.expires = time.Time{}
	m.route.Store(&way)
}
