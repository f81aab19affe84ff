package routes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// hooking is a handler that hooks its server.
type hooking struct {
	// Fault is how the hook fails, if it does.
	Fault string `json:"fault"`
}

// hooked is what the handlers of the last configuration did.
var hooked struct {
	hooks  Hooks
	served int
}

func init() { caddy.RegisterModule(hooking{}) }

func (hooking) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.hooking", New: func() caddy.Module { return new(hooking) }}
}

func (h *hooking) Provision(ctx caddy.Context) error {
	hooked.hooks.Add(ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server), func(r *http.Request) {
		if h.Fault != "keeps the field" {
			r.Header.Del("Forged")
		}
	})
	// A Caddy that did not copy its routes would compile what Restore leaves.
	for _, hook := range hooked.hooks {
		if h.Fault == "lost" || h.Fault == "lost on error" && hook.onError {
			hook.route.MatcherSets = nil
		}
	}
	return nil
}

func (*hooking) ServeHTTP(http.ResponseWriter, *http.Request, caddyhttp.Handler) error {
	hooked.served++
	return nil
}

func TestProveRemoved(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	const plain = `[{"handle": [{"handler": "static_response"}]}]`
	route := func(fault string) string {
		return fmt.Sprintf(`{"handle": [{"handler": "hooking", "fault": %q}]}`, fault)
	}
	both := func(fault string) string {
		return `"routes": [` + route(fault) + `], "errors": {"routes": ` + plain + `}`
	}
	for name, tc := range map[string]struct {
		server string
		hooks  int
		proved bool
	}{
		"in a route":                 {both(""), 2, true},
		"in an error route":          {`"routes": ` + plain + `, "errors": {"routes": [` + route("") + `]}`, 1, true},
		"in a named route":           {`"routes": ` + plain + `, "named_routes": {"a": ` + route("") + `}`, 0, true},
		"the field is kept":          {both("keeps the field"), 2, false},
		"the hook is lost":           {both("lost"), 2, false},
		"the error routes' one only": {both("lost on error"), 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			hooked.hooks, hooked.served = nil, 0
			_, err := caddy.ProvisionContext(&caddy.Config{Admin: &caddy.AdminConfig{Disabled: true}, AppsRaw: caddy.ModuleMap{
				"http": json.RawMessage(`{"servers": {"one": {"listen": ["127.0.0.1:0"], "automatic_https": {"disable": true}, ` + tc.server + `}}}`),
			}})
			if err != nil || len(hooked.hooks) != tc.hooks {
				t.Fatalf("%d hooks, want %d: %v", len(hooked.hooks), tc.hooks, err)
			}
			if tc.proved {
				hooked.hooks.Restore()
			}
			if err := hooked.hooks.ProveRemoved("Forged"); (err == nil) != tc.proved {
				t.Errorf("the proof gave %v", err)
			}
			if tc.proved && hooked.served > 0 {
				t.Error("a handler saw the trial")
			}
		})
	}
}
