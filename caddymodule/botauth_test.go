package caddymodule

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

func TestUnsignedRequestsCostNoAllocation(t *testing.T) {
	const runs = 100
	app, server := new(App), new(caddyhttp.Server)
	entry, matcher := &door{app: app, server: server}, &MatchVerifiedAgent{app: app}
	requests := make([]*http.Request, runs+1) // AllocsPerRun warms up with one
	for i := range requests {
		requests[i] = caddyhttp.PrepareRequest(httptest.NewRequest(http.MethodGet, "/", nil), caddy.NewReplacer(), httptest.NewRecorder(), server)
	}
	allocations := testing.AllocsPerRun(runs, func() {
		r := requests[0]
		requests = requests[1:]
		_, _ = entry.MatchWithError(r)
		_, _ = matcher.MatchWithError(r)
		app.admit(r, true)
		_ = onBehalfOf(r)
	})
	if allocations != 0 {
		t.Errorf("%v allocations a request", allocations)
	}
}
