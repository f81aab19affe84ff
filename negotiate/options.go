package negotiate

import (
	"errors"
	"fmt"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/markdown"
)

const (
	// DefaultMaxSize is the largest page that is converted unless Options says otherwise.
	DefaultMaxSize = 8 << 20
	// DefaultCacheSize suits a site of a few thousand pages.
	DefaultCacheSize = 64 << 20
)

// Conversion says what is kept of a page.
type Conversion = markdown.Options

// Options configure how pages are served as Markdown. The zero value turns on both ways to ask.
type Options struct {
	// Serve no Markdown. The index and the tools still convert pages.
	Off bool `json:"off,omitempty"`

	Conversion

	// A folder of hand-written Markdown, laid out like the site. A file there
	// replaces the conversion for every client that gets a 200 for its page.
	Source string `json:"source,omitempty"`

	// The largest page to convert, in bytes of decoded HTML. Default: 8 MiB.
	MaxSize int64 `json:"max_size,omitempty"`

	// The most bytes of Markdown to keep in memory for each site. All sites
	// together keep at most a sixteenth of the memory limit. Default: 64 MiB.
	CacheSize int64 `json:"cache_size,omitempty"`

	// Let shared caches store negotiated Markdown. Set this only if every
	// cache in front keys on Accept: any other would hand Markdown to browsers.
	SharedCache bool `json:"shared_cache,omitempty"`

	// If false, a page's own URL always gives HTML and no Vary is sent, for
	// CDNs that cannot vary. Default: true.
	Negotiate *bool `json:"negotiate,omitempty"`

	// If false, pages have no .md URLs. Default: true.
	URLs *bool `json:"urls,omitempty"`

	// Exclude reports whether the page at a decoded path has no Markdown. It may be nil.
	Exclude func(path string) bool `json:"-"`
	// Compressed says that a handler further out adds its own Vary line for
	// Accept-Encoding, which would hide ours from caches that read one line.
	Compressed bool `json:"-"`
	// Compressor may be nil.
	Compressor Compressor `json:"-"`
	// Cache may be shared by handlers. If nil, the handler makes one of CacheSize.
	Cache *Cache `json:"-"`
}

// ByAccept reports whether a page's own URL may give Markdown.
func (o *Options) ByAccept() bool { return !o.Off && (o.Negotiate == nil || *o.Negotiate) }

// ByURL reports whether pages have .md URLs.
func (o *Options) ByURL() bool { return !o.Off && (o.URLs == nil || *o.URLs) }

// Validate returns an error that names the option at fault, and the fix.
func (o *Options) Validate() error {
	switch {
	case o.MaxSize < 0 || o.MaxSize > capture.MaxLimit:
		return fmt.Errorf("max_size is out of range; choose a size up to %dMiB", capture.MaxLimit>>20)
	case o.CacheSize < 0:
		return errors.New("cache_size is negative; choose a size such as 64MiB")
	case o.Negotiate != nil && !*o.Negotiate && o.URLs != nil && !*o.URLs:
		return errors.New("with both negotiate and urls off nobody can ask for Markdown; write 'markdown off' instead")
	}
	_, err := markdown.New(o.Conversion)
	return err
}
