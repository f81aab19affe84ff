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
	matcher := &MatchVerifiedAgent{app: app}
	requests := make([]*http.Request, runs+1) // AllocsPerRun warms up with one
	for i := range requests {
		requests[i] = caddyhttp.PrepareRequest(httptest.NewRequest(http.MethodGet, "/", nil), caddy.NewReplacer(), httptest.NewRecorder(), server)
	}
	allocations := testing.AllocsPerRun(runs, func() {
		r := requests[0]
		requests = requests[1:]
		app.beforeRoutes(r)
		_, _ = matcher.MatchWithError(r)
		app.admit(r, true)
		_ = onBehalfOf(r)
	})
	if allocations != 0 {
		t.Errorf("%v allocations a request", allocations)
	}
}

func TestOnlyExpressionsThatCallTheMatcherLoadTheApp(t *testing.T) {
	for expression, want := range map[string]bool{`"path('/')"`: false, `"verified_agent({http.request.host})"`: true} {
		ctx, err := caddy.ProvisionContext(&caddy.Config{Admin: &caddy.AdminConfig{Disabled: true}})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := ctx.LoadModuleByID("http.matchers.expression", []byte(expression)); err != nil {
			t.Fatal(err)
		}
		if _, err := ctx.AppIfConfigured(appID); (err == nil) != want {
			t.Errorf("%s: looking for the app gave %v", expression, err)
		}
	}
}
