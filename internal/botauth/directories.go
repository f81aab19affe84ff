package botauth

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxDirectories is the size of each of the three caches. A few hundred agents sign today.
	maxDirectories = 512
	// minKeep is the least time between two fetches of a URL, whatever it answered.
	minKeep = time.Minute
	// maxKeep bounds the life of a key that its owner has withdrawn.
	maxKeep = 24 * time.Hour
	// outageGrace is how long past their time keys still serve while their directory is down.
	outageGrace = time.Hour
	// localKeep is short, since a directory in this process costs little to read.
	localKeep = time.Second
)

var (
	errUnknownKey = errors.New("the key is not in the directory")
	errSlow       = errors.New("the keys have not arrived yet")
)

// Directories fetches agents' keys and keeps them. It is safe for concurrent use.
type Directories struct {
	ctx       context.Context
	stop      context.CancelFunc
	transport http.RoundTripper
	logger    *slog.Logger
	// budget is nil for directories in this process, whose URLs are ours.
	budget           *budget
	minKeep, maxKeep time.Duration

	mu sync.Mutex
	// Apart, so that made-up URLs evict only their like: the agents that the
	// operator named, those that have verified, and all others.
	expected, proven, unproven *simplelru.LRU[source, *directory]
	fetching                   map[source]*pending
}

// directory is what a fetch gave. It is not changed once it is in a cache.
type directory struct {
	keys             []publicKey
	err              error
	fetched, expires time.Time
}

// pending is a fetch, whose result may be read once done is closed.
type pending struct {
	done   chan struct{}
	result *directory
}

// lookup asks for one key. Keys are never found by ID alone, which anyone can copy.
type lookup struct {
	source   source
	keyID    string
	client   netip.Addr
	expected bool
}

// NewRemote returns directories whose URLs clients choose. The transport must refuse private addresses.
func NewRemote(transport http.RoundTripper, logger *slog.Logger) *Directories {
	d := NewLocal(transport, logger)
	d.budget, d.minKeep, d.maxKeep = newBudget(), minKeep, maxKeep
	return d
}

// NewLocal returns directories that the transport reads in this process.
func NewLocal(transport http.RoundTripper, logger *slog.Logger) *Directories {
	d := &Directories{
		transport: transport, logger: logger, minKeep: localKeep, maxKeep: localKeep, fetching: map[source]*pending{},
		expected: newLRU[source, *directory](maxDirectories), proven: newLRU[source, *directory](maxDirectories),
		unproven: newLRU[source, *directory](maxDirectories),
	}
	d.ctx, d.stop = context.WithCancel(context.Background())
	return d
}

func newLRU[K comparable, V any](size int) *simplelru.LRU[K, V] {
	cache, _ := simplelru.NewLRU[K, V](size, nil) // fails only for no size
	return cache
}

// Close ends the fetches under way.
func (d *Directories) Close() { d.stop() }

func (d *Directories) key(ctx context.Context, ask lookup) (publicKey, error) {
	known, fetch := d.consult(ask)
	if fetch != nil {
		select {
		case <-fetch.done:
			known = fetch.result
		case <-ctx.Done():
			known = known.through(errSlow)
		}
	}
	return known.find(ask.keyID)
}

// consult returns what is known, and a fetch to wait for if that is not enough.
func (d *Directories) consult(ask lookup) (*directory, *pending) {
	d.mu.Lock()
	defer d.mu.Unlock()
	known, cache := d.cached(ask.source)
	if known != nil {
		// A key that is missing may be new, so it is worth an early fetch.
		if _, err := known.find(ask.keyID); time.Since(known.fetched) < d.minKeep || err == nil && time.Now().Before(known.expires) {
			return known, nil
		}
	}
	if fetch := d.fetching[ask.source]; fetch != nil {
		return known, fetch
	}
	if d.budget != nil {
		if ask.source.url.Scheme != "https" {
			return &directory{err: errNotHTTPS}, nil
		}
		if !ask.expected && cache != d.proven && !d.budget.admit(ask.client, ask.source.url.Hostname()) {
			return known.through(errOverBudget), nil
		}
	}
	fetch := &pending{done: make(chan struct{})}
	d.fetching[ask.source] = fetch
	go d.refresh(ask, known, fetch)
	return known, fetch
}

// cached returns a directory and the cache that holds it, or nil and the cache for newcomers.
func (d *Directories) cached(from source) (*directory, *simplelru.LRU[source, *directory]) {
	for _, cache := range []*simplelru.LRU[source, *directory]{d.expected, d.proven, d.unproven} {
		if known, ok := cache.Get(from); ok {
			return known, cache
		}
	}
	return nil, d.unproven
}

func (d *Directories) refresh(ask lookup, before *directory, fetch *pending) {
	defer close(fetch.done)
	keys, maxAge, err := d.fetch(ask.source)
	result := &directory{keys: keys, err: err, expires: time.Now().Add(min(max(maxAge, d.minKeep), d.maxKeep))}
	if errors.Is(err, errUnavailable) {
		result = before.through(err)
	}
	result.fetched = time.Now()

	d.mu.Lock()
	defer d.mu.Unlock()
	_, cache := d.cached(ask.source)
	cache.Remove(ask.source)
	switch {
	case ask.expected:
		cache = d.expected
	case len(result.keys) == 0, cache == d.expected:
		cache = d.unproven
	}
	cache.Add(ask.source, result)
	delete(d.fetching, ask.source)
	fetch.result = result
}

// vouch notes that a signature verified, so that the agent no longer competes with made-up ones.
func (d *Directories) vouch(from source) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if known, ok := d.unproven.Peek(from); ok {
		d.unproven.Remove(from)
		d.proven.Add(from, known)
	}
}

// through returns what is left of a directory, which may be nil, when no newer one can be had.
func (dir *directory) through(failure error) *directory {
	if dir == nil || time.Since(dir.expires) > outageGrace {
		return &directory{err: failure}
	}
	return &directory{keys: dir.keys, err: failure, expires: dir.expires}
}

func (dir *directory) find(id string) (publicKey, error) {
	if i := slices.IndexFunc(dir.keys, func(key publicKey) bool { return key.id == id }); i >= 0 {
		return dir.keys[i], nil
	}
	if dir.err != nil {
		return publicKey{}, dir.err
	}
	return publicKey{}, errUnknownKey
}
