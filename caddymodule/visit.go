package caddymodule

import (
	"errors"
	"net/http"
	"net/netip"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// visitKey marks the module's own requests. It is a context key, since a client could send any header.
type visitKey struct{}

// visit is a request of the module's own, which every instance passes straight on.
type visit struct {
	// locating ends the request at the first instance, to learn only whether it gets there.
	locating bool
	// client is the address that a visit on a client's behalf must be seen to come from.
	client  netip.Addr
	arrival atomic.Pointer[arrival]
}

// arrival is where a visit met the first instance.
type arrival struct {
	at      *servedSite
	request *http.Request
}

func (v *visit) arrive(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler, at *servedSite) error {
	caddyhttp.SetVar(r.Context(), caddyhttp.LogSkipVar, true)
	v.arrival.CompareAndSwap(nil, &arrival{at: at, request: r}) // a template's includes arrive too
	if v.client.IsValid() && clientIP(r) != v.client {
		return caddyhttp.Error(http.StatusForbidden, errors.New("an earlier handler changed the fields that give the client's address"))
	}
	if v.locating {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return next.ServeHTTP(w, r)
}

// covered reports whether the visited page is one that the operator put behind
// the directive. from is the site that made the visit.
func (v *visit) covered(from *servedSite, path string) bool {
	if reached := v.arrival.Load(); reached != nil {
		return !reached.at.handler.settings.excludes(path)
	}
	// An earlier handler, such as a cache, answered; or our matchers left the page out.
	return !from.scoped
}

// user returns whom the server authenticated during a visit that has ended.
func (v *visit) user() string {
	reached := v.arrival.Load()
	if reached == nil {
		return ""
	}
	user, _ := replacer(reached.request).GetString(userPlaceholder)
	return user
}
