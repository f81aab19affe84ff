// Package wellknown makes the documents in which agents and crawlers look a
// site up: robots.txt, sitemaps, llms.txt and the manifests under /.well-known/.
//
// It does no networking. [RobotsPolicy.Merge] edits an origin's robots.txt,
// [LoadManifest] checks a file that the operator wrote, and a [Site] generates
// the rest. Each gives a [Document], which serves itself.
package wellknown

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"
)

// How long caches may keep a document.
const (
	// longLife is what the MCP, A2A and commerce specifications advise.
	longLife = time.Hour
	// shortLife is for documents that follow the origin or the crawl.
	shortLife = 5 * time.Minute
)

// Document is an immutable file, safe for concurrent use.
type Document struct {
	body      []byte
	mediaType string
	etag      string
	maxAge    time.Duration
	link      string
	private   bool
}

func newDocument(mediaType string, body []byte, maxAge time.Duration) *Document {
	hash := sha256.New()
	hash.Write([]byte(mediaType + "\n"))
	hash.Write(body)
	return &Document{body: body, mediaType: mediaType, maxAge: maxAge, etag: fmt.Sprintf(`"%x"`, hash.Sum(nil)[:16])}
}

// Bytes returns the body, which the caller must not modify.
func (d *Document) Bytes() []byte { return d.body }

// MediaType returns the Content-Type that the document is served with.
func (d *Document) MediaType() string { return d.mediaType }

// Private returns the same document for a site that not everyone may see:
// shared caches do not keep it, and other sites' scripts cannot read it.
func (d *Document) Private() *Document {
	private := *d
	private.private = true
	return &private
}

func (d *Document) setLifetime(header http.Header) {
	switch {
	case d.private:
		header.Set("Cache-Control", "private, no-cache")
	case header["Cache-Control"] != nil, header["Expires"] != nil:
	case header["Set-Cookie"] != nil: // "public" would let a cache hand the cookie to others
	default:
		header.Set("Cache-Control", fmt.Sprintf("public, max-age=%.0f", d.maxAge.Seconds()))
	}
}

// ServeHTTP answers GET and HEAD, with conditions and ranges, and CORS preflights.
// A lifetime that is already in w's header stands, unless the document is private.
func (d *Document) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const methods = "GET, HEAD, OPTIONS"
	header := w.Header()
	if !d.private {
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Access-Control-Allow-Methods", methods)
		// The star admits the likes of MCP-Protocol-Version; the MCP card's specification asks for the two names.
		header.Set("Access-Control-Allow-Headers", "Content-Type, If-None-Match, *")
		header.Set("Access-Control-Expose-Headers", "ETag, Link")
	}
	switch r.Method {
	case http.MethodGet, http.MethodHead:
		header.Set("Content-Type", d.mediaType)
		header.Set("X-Content-Type-Options", "nosniff")
		d.setLifetime(header)
		header.Set("ETag", d.etag)
		if d.link != "" {
			header.Add("Link", d.link)
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(d.body))
	case http.MethodOptions:
		header.Set("Allow", methods)
		w.WriteHeader(http.StatusNoContent)
	default:
		header.Set("Allow", methods)
		http.Error(w, "This document can only be read.", http.StatusMethodNotAllowed)
	}
}
