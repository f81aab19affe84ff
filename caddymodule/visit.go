package caddymodule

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
	at      *servedSite
	request *http.Request
}

func (v *visit) arrive(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler, at *servedSite) error {
	caddyhttp.SetVar(r.Context(), caddyhttp.LogSkipVar, true)
	v.meeting.CompareAndSwap(nil, &meeting{at: at, request: r}) // a template's includes arrive too
	if v.locating {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return next.ServeHTTP(w, r)
}

// covered reports whether the visited page is one that the operator put behind
// the directive. from is the site that made the visit.
func (v *visit) covered(from *servedSite, path string) bool {
	if reached := v.meeting.Load(); reached != nil {
		return !reached.at.handler.settings.excludes(path)
	}
	// An earlier handler, such as a cache, answered; or our matchers left the page out.
	return !from.scoped
}

// user returns whom the server authenticated during a visit that has ended.
func (v *visit) user() string {
	reached := v.meeting.Load()
	if reached == nil {
		return ""
	}
	user, _ := replacer(reached.request).GetString(userPlaceholder)
	return user
}
