// Package negotiate serves an origin's pages as Markdown to clients that ask for
// it, by Accept or at a .md URL, and tells all others that they could.
//
// Every answer is authorised by the origin for that very client. The cache
// holds conversions, never permissions.
package negotiate

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"sync/atomic"
	"time"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/twin"
)

const (
	// DefaultMaxSize is the largest page that is converted unless Options says otherwise.
	DefaultMaxSize = 8 << 20
	// DefaultCacheSize suits a site of a few thousand pages.
	DefaultCacheSize = 64 << 20
)

// Options configure a Handler. The zero value turns on both ways to ask.
type Options struct {
	// Select is the CSS selector of the main content. If empty, the converter finds it.
	Select string
	// Drop lists CSS selectors of elements to leave out.
	Drop []string
	// Source holds hand-written Markdown, which replaces the conversion for
	// every client that the origin answers with the page. It may be nil.
	Source fs.FS
	// MaxSize is the largest decoded HTML to convert. Zero means DefaultMaxSize.
	MaxSize int64
	// SharedCache lets shared caches store negotiated Markdown. If one of them
	// ignores Vary, browsers will be handed Markdown.
	SharedCache bool
	// NoNegotiation ignores Accept on pages, and sends no Vary.
	NoNegotiation bool
	// NoTwins leaves .md URLs to the origin.
	NoTwins bool
	// Compressed says that a handler further out adds its own Vary line for
	// Accept-Encoding, which would hide ours from caches that read one line.
	Compressed bool
	// Exclude reports whether the page at a decoded path has no Markdown. It may be nil.
	Exclude func(path string) bool
	// Cache may be shared by handlers. If nil, the handler makes its own.
	Cache *Cache
}

// Decision says what became of a request, and why.
type Decision struct {
	Outcome Outcome
	// Reason is one of a fixed set of words, fit for a metric's label.
	Reason string
	// Cache is "hit", "revalidated", "merged" or "miss", or "" if none was asked.
	Cache string
	// ConversionTime is zero unless this request ran a conversion.
	ConversionTime time.Duration
	// Tokens and OriginalTokens estimate the Markdown sent and the HTML it replaced.
	Tokens, OriginalTokens int
	// Status is the origin's, unless its answer was converted.
	Status int
	// Err is the cause of a fallback.
	Err error
}

// Handler answers requests for pages. It is safe for concurrent use.
type Handler struct {
	options   Options
	converter *markdown.Converter
	// rules tells this handler's conversions from those under other selectors.
	rules string
	// epoch owns the origin's validators that this handler learns. Another
	// configuration may have another origin, whose ETags mean something else.
	epoch epoch
	// vary is what we add to Vary.
	vary       []string
	originVary originVary
	// catchAll is the page that the origin last gave for a made-up address, if it is always the same.
	catchAll atomic.Pointer[sum]
}

// New returns a Handler, or an error that names the option at fault.
func New(options Options) (*Handler, error) {
	options.MaxSize = cmp.Or(options.MaxSize, DefaultMaxSize)
	if options.MaxSize < 0 || options.MaxSize > capture.MaxLimit {
		return nil, fmt.Errorf("max_size is %d bytes; choose a size up to %d MiB", options.MaxSize, capture.MaxLimit>>20)
	}
	converter, err := markdown.New(markdown.Options{Select: options.Select, Drop: options.Drop})
	if err != nil {
		return nil, err
	}
	if options.Cache == nil {
		options.Cache = NewCache(DefaultCacheSize)
	}
	if options.Exclude == nil {
		options.Exclude = func(string) bool { return false }
	}
	h := &Handler{
		options:   options,
		converter: converter,
		rules:     fmt.Sprintf("%q %q %d", options.Select, options.Drop, options.MaxSize),
		epoch:     newEpoch(),
		vary:      []string{"Accept"},
	}
	if options.Compressed {
		h.vary = append(h.vary, "Accept-Encoding")
	}
	return h, nil
}

// Serve answers req. It returns the errors of Server.Next unchanged, and
// otherwise an error only when the origin's page broke off before anything was sent.
func (h *Handler) Serve(w http.ResponseWriter, req *Request) error {
	r, path := req.HTTP, req.URL.EscapedPath()
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		return req.pass(w, reasonMethod)
	case r.Header["Upgrade"] != nil && !isH2CUpgrade(r):
		return req.pass(w, reasonUpgrade)
	case twin.Reserved(path):
		return req.pass(w, reasonNotPage)
	case h.options.Exclude(req.URL.Path):
		return req.pass(w, reasonExcluded)
	case !h.options.NoTwins && twin.Is(path):
		req.client = req.Server.Client()
		return h.serveTwin(w, req)
	case h.negotiates(req):
		req.client = req.Server.Client()
		return h.serveNegotiated(w, req)
	default:
		return h.servePage(w, req)
	}
}

// isH2CUpgrade spots the offer that Java's client adds to ordinary requests.
func isH2CUpgrade(r *http.Request) bool { return r.Header.Get("Upgrade") == "h2c" }

func (req *Request) pass(w http.ResponseWriter, reason string) error {
	req.decide(OutcomePassed, reason)
	return req.Server.Next(w)
}

func (req *Request) decide(outcome Outcome, reason string) {
	req.Decision.Outcome, req.Decision.Reason = outcome, reason
}
