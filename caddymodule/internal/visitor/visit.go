// Package visitor makes requests through the server in process: as an anonymous
// visitor from the internet, or as the client of another request.
package visitor

import (
	"net/http"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// visitKey marks the module's own requests. It is a context key, since a client could send any header.
type visitKey struct{}

// visit is a request of the module's own, which every instance passes straight on.
type visit struct {
	// locating ends the request at the first instance, to learn only whether it gets there.
	locating bool
	meeting  atomic.Pointer[meeting]
}

// meeting is where a visit met the first instance.
type meeting struct {
	at      *Site
	request *http.Request
}

// IsOwn reports whether a request is the module's own.
func IsOwn(r *http.Request) bool { return r.Context().Value(visitKey{}) != nil }

// PassOn is all that the site's handler does with such a request.
func (s *Site) PassOn(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	v := r.Context().Value(visitKey{}).(*visit)
	caddyhttp.SetVar(r.Context(), caddyhttp.LogSkipVar, true)
	v.meeting.CompareAndSwap(nil, &meeting{at: s, request: r}) // a template's includes arrive too
	if v.locating {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return next.ServeHTTP(w, r)
}

// covered reports whether the visited page is one that the operator put behind
// the directive. from is the site that made the visit.
func (v *visit) covered(from *Site, path string) bool {
	if reached := v.meeting.Load(); reached != nil {
		return !reached.at.Excludes(path)
	}
	// An earlier handler, such as a cache, answered; or our matchers left the page out.
	return !from.Scoped
}

// user returns whom the server authenticated during a visit that has ended.
func (v *visit) user() string {
	reached := v.meeting.Load()
	if reached == nil {
		return ""
	}
	user, _ := Replacer(reached.request).GetString(userPlaceholder)
	return user
}
