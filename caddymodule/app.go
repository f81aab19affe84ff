package caddymodule

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyevents"
	"golang.org/x/sync/singleflight"

	_ "example.org/agentready/caddymodule/internal/cli" // registers the commands
)

const appID = "agent_ready"

func init() {
	caddy.RegisterModule(new(App))
}

// App owns what the handlers of one configuration share: the list of sites, the
// metrics and the background work. It has no options, and the first handler loads it.
type App struct {
	ctx      caddy.Context
	metrics  *metrics
	handlers []*Handler
	bots     bots
	scans    singleflight.Group

	binding  sync.Once
	bound    atomic.Pointer[[]*servedSite]
	leases   leases
	monitors monitors
}

// CaddyModule returns the Caddy module information.
func (*App) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: appID, New: func() caddy.Module { return new(App) }}
}

// Provision implements caddy.Provisioner.
func (a *App) Provision(ctx caddy.Context) (err error) {
	a.ctx = ctx
	if a.metrics, err = newMetrics(ctx.GetMetricsRegistry(), a.sites); err != nil {
		return fmt.Errorf("registering metrics: %w", err)
	}
	if err := a.monitors.provision(a); err != nil {
		return err
	}
	events, err := ctx.App("events")
	if err != nil {
		return fmt.Errorf("loading the events app: %w", err)
	}
	// Apps start in no set order, and the work needs the HTTP server.
	return events.(*caddyevents.App).On("started", onStarted{a})
}

type onStarted struct{ app *App }

func (h onStarted) Handle(context.Context, caddy.Event) error {
	h.app.startSigning()
	for _, served := range h.app.sites() {
		served.site.Start()
	}
	h.app.monitors.start()
	return nil
}

// Start implements caddy.App.
func (a *App) Start() error {
	a.bind()
	return nil
}

// Stop implements caddy.App.
func (a *App) Stop() error {
	a.monitors.stop()
	for _, served := range a.sites() {
		served.site.Stop()
	}
	return nil
}

// Cleanup implements caddy.CleanerUpper. It also follows a failed start, with no Stop.
func (a *App) Cleanup() error {
	_ = a.Stop()
	return a.leases.release()
}

// sites returns every site, or none before the app has started.
func (a *App) sites() []*servedSite {
	if sites := a.bound.Load(); sites != nil {
		return *sites
	}
	return nil
}

// bind makes the sites, which takes every handler and route of the configuration.
func (a *App) bind() {
	a.binding.Do(func() {
		a.restoreRoutes()
		sites := newBinder(a).bindAll()
		a.bound.Store(&sites)
	})
}

var (
	_ caddy.App          = (*App)(nil)
	_ caddy.Provisioner  = (*App)(nil)
	_ caddy.CleanerUpper = (*App)(nil)
)
