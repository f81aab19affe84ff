package negotiate

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"example.org/agentready/internal/httpfield"
)

// maxVaryNames is several times what a real origin's pages vary on.
const maxVaryNames = 32

// originVary holds the fields that the origin's pages vary on. Some origins, nginx
// with gzip_vary among them, leave Vary off a 304. Ours alone would then replace
// the one that a cache has stored (RFC 9111 section 3.2).
type originVary struct {
	names atomic.Pointer[[]string]
}

func (v *originVary) known() []string {
	if names := v.names.Load(); names != nil {
		return *names
	}
	return nil
}

// learn notes the Vary of a page that can be revalidated. Of two names learnt at
// once one may be lost, until the next page that has it.
func (v *originVary) learn(page http.Header) {
	if page["Vary"] == nil || page["Etag"] == nil && page["Last-Modified"] == nil {
		return
	}
	for name := range httpfield.Members(page["Vary"]) {
		known := v.known()
		isName := func(other string) bool { return strings.EqualFold(other, name) }
		if name != "*" && len(known) < maxVaryNames && !slices.ContainsFunc(known, isName) {
			more := append(slices.Clip(known), name)
			v.names.Store(&more)
		}
	}
}

// restore gives a 304 that has no Vary all that its page may have had.
func (v *originVary) restore(notModified http.Header) {
	if known := v.known(); notModified["Vary"] == nil && known != nil {
		httpfield.AddVary(notModified, known...)
	}
}
