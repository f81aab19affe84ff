package negotiate

import (
	"net/http"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"example.org/agentready/internal/convertqueue"
	"example.org/agentready/internal/httpfield"
)

// Compressor stands for a handler further out that would compress our answers.
// With one, Markdown is compressed once and kept with its conversion.
type Compressor interface {
	// Coding returns the content coding that the handler would give a 200 with
	// this header and size, for a request with that Accept-Encoding, or "".
	Coding(acceptEncoding []string, header http.Header, size int) string
	// Compress returns body in that coding, or nil if it cannot.
	Compress(coding string, header http.Header, body []byte) []byte
}

// compressed holds a conversion's Markdown in the codings that clients have asked for.
type compressed struct {
	flights singleflight.Group

	mu       sync.Mutex
	byCoding map[string][]byte
	size     atomic.Int64
}

// compress returns the body to send, and says in the header what coding it has.
// The ETag is weak, and so holds for all codings (RFC 9110 section 8.8.3.3).
func (f *fetch) compress(header http.Header, doc *conversion) (body []byte, ok bool) {
	compressor := f.h.options.Compressor
	if compressor == nil {
		return nil, false
	}
	coding := compressor.Coding(f.req.AcceptEncoding, header, len(doc.markdown))
	if coding == "" {
		return nil, false
	}
	if body = doc.compressed.get(coding); body == nil {
		body = f.addCoding(header, doc, coding)
	}
	if body == nil {
		return nil, false
	}
	header["Content-Encoding"] = []string{coding}
	httpfield.AddVary(header, "Accept-Encoding")
	return body, true
}

func (c *compressed) get(coding string) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byCoding[coding]
}

// addCoding returns nil if there is no time or room, which leaves the work to the handler further out.
func (f *fetch) addCoding(header http.Header, doc *conversion, coding string) []byte {
	shared, _, _ := doc.compressed.flights.Do(coding, func() (any, error) {
		if body := doc.compressed.get(coding); body != nil { // a flight has just landed
			return body, nil
		}
		leave, err := convertqueue.Enter(f.req.HTTP.Context(), f.h.site(), 3*int64(len(doc.markdown))) // a buffer that doubles, and its copy
		if err != nil {
			return nil, err
		}
		defer leave()
		body := f.h.options.Compressor.Compress(coding, header, doc.markdown)
		if body == nil {
			return nil, nil
		}
		if doc.compressed.size.Add(int64(cap(body))); !f.keep(doc) {
			doc.compressed.size.Add(-int64(cap(body)))
			return nil, errSlowReaders
		}
		doc.compressed.put(coding, body)
		f.h.options.Cache.recount(f.key)
		return body, nil
	})
	body, _ := shared.([]byte)
	return body
}

func (c *compressed) put(coding string, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byCoding == nil {
		c.byCoding = map[string][]byte{}
	}
	c.byCoding[coding] = body
}
