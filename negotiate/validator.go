package negotiate

import (
	"bytes"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"

	"example.org/agentready/internal/httpfield"
)

// epoch tells one Handler from all others that share its cache.
type epoch uint64

var lastEpoch atomic.Uint64

func newEpoch() epoch { return epoch(lastEpoch.Add(1)) }

// asker is all that may choose which origin or tenant answers a request. Equal
// ETags mean equal pages only for equal askers.
type asker struct {
	peer, address netip.Addr
	host          string
	fields        uint64
}

func askerOf(client Client) asker {
	conditional := func(name string) bool { return name == "If-None-Match" || name == "If-Modified-Since" }
	return asker{client.Peer, client.Address, client.Host, httpfield.Fingerprint(client.Header, conditional)}
}

// validator lets the origin confirm a conversion with a 304. It is immutable.
type validator struct {
	epoch epoch
	asker asker
	etag  string
	// header holds the origin's fields, most of which a 304 does not repeat.
	header http.Header
}

// newValidator returns nil if the page must be fetched whole each time. A date
// is never used: a page can change twice within a second.
func (f *fetch) newValidator(header http.Header, body []byte) *validator {
	etag := header.Get("Etag")
	if etag == "" || f.asker == (asker{}) || !mayRevalidate(header) || looksCutOff(body) {
		return nil
	}
	v := &validator{epoch: f.h.epoch, asker: f.asker, etag: etag, header: http.Header{}}
	for name, lines := range header {
		// What the handlers before us set may be meant for this client alone.
		if added := without(lines, f.outer[name]); len(added) > 0 {
			v.header[name] = added
		}
	}
	httpfield.DropRepresentation(v.header)
	delete(v.header, "Date")
	delete(v.header, "Age")
	return v
}

// looksCutOff spots a page that closes its head but not its body. When the
// length was wrong too, HTTP cannot tell, and each 304 would confirm the stump.
func looksCutOff(html []byte) bool {
	const afterBody = 4 << 10 // page caches add comments there
	end := bytes.ToLower(html[max(0, len(html)-afterBody):])
	return !bytes.Contains(end, []byte("</body")) && !bytes.Contains(end, []byte("</html")) && bytes.Contains(html, []byte("</head>"))
}

func without(lines, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(unwanted, line) })
}

func mayRevalidate(response http.Header) bool {
	control := response["Cache-Control"]
	return response["Set-Cookie"] == nil && !httpfield.Has(response["Vary"], "*") &&
		!httpfield.Has(control, "private") && !httpfield.Has(control, "no-store")
}

// mayConfirm reports whether a 304 for this request would be about the cached variant.
func (f *fetch) mayConfirm(cached *variant) bool {
	v := cached.validator
	return v != nil && v.epoch == f.h.epoch && v.asker == f.asker
}

// confirmedBy reports whether a response is a 304, even one whose status was
// replaced on its way, as file_server's status option does.
func (v *validator) confirmedBy(status int, header http.Header) bool {
	return status == http.StatusNotModified ||
		status == http.StatusOK && header["Content-Type"] == nil && header["Content-Length"] == nil && header.Get("Etag") == v.etag
}

// complete adds the stored fields that a 304 left out (RFC 9111 section 3.2).
func (v *validator) complete(notModified, outer http.Header) {
	for name, stored := range v.header {
		if lines := notModified[name]; len(lines) == 0 || slices.Equal(lines, outer[name]) {
			notModified[name] = slices.Concat(lines, stored)
		}
	}
}

func (v *validator) size() int {
	if v == nil {
		return 0
	}
	size := len(v.etag) + len(v.asker.host)
	for name, lines := range v.header {
		size += fieldOverhead + len(name)
		for _, line := range lines {
			size += len(line)
		}
	}
	return size
}
