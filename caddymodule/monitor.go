package caddymodule

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyevents"
	"golang.org/x/sync/semaphore"

	"example.org/agentready/caddymodule/internal/monitor"
	"example.org/agentready/selfcheck"
)

const (
	changedEvent = "agent_ready_changed"
	// stopPatience lets a scan give its lock back, and is all that a storage
	// which hangs can add to a reload or a shutdown.
	stopPatience = time.Second
)

// monitors runs a configuration's scheduled scans.
type monitors struct {
	app    *App
	events *caddyevents.App

	planning sync.Once
	planned  []*schedule
	// halt is set while the scans run.
	halt atomic.Pointer[func()]
}

// schedule is the monitor of one address, however many instances serve parts of it.
type schedule struct {
	monitor.Monitor
	target  scanTarget
	watches []watch
}

func (m *monitors) provision(app *App) error {
	events, err := app.ctx.App("events")
	if err != nil {
		return fmt.Errorf("loading the events app: %w", err)
	}
	m.app, m.events = app, events.(*caddyevents.App)
	if err := app.ctx.GetMetricsRegistry().Register(scanMetrics(m.schedules)); err != nil {
		return fmt.Errorf("registering metrics: %w", err)
	}
	return nil
}

// schedules returns every schedule, or none before the sites are bound.
func (m *monitors) schedules() []*schedule {
	sites := m.app.sites()
	if sites == nil {
		return nil
	}
	m.planning.Do(func() {
		slots := semaphore.NewWeighted(maxParallelScans)
		for _, served := range sites {
			interval := time.Duration(served.handler.settings.selfcheck.Interval)
			if interval == 0 {
				continue
			}
			s := find(m.planned, served)
			if s == nil {
				s = m.newSchedule(served, interval, slots)
				m.planned = append(m.planned, s)
			}
			s.Interval = min(s.Interval, interval)
			s.addWatches(served.handler)
		}
	})
	return m.planned
}

// scheduleName is fit for a storage key, and leaves out the address that a node is bound to.
func scheduleName(served *servedSite) string {
	scheme := served.listener.scheme()
	if served.address != nil {
		scheme = served.address.Scheme
	}
	return scheme + "_" + strings.NewReplacer(":", "_", "*", "wildcard_", "[", "", "]", "").Replace(served.label)
}

func find(schedules []*schedule, served *servedSite) *schedule {
	name := scheduleName(served)
	if i := slices.IndexFunc(schedules, func(s *schedule) bool { return s.Name == name }); i >= 0 {
		return schedules[i]
	}
	return nil
}

type memoryKey struct{ site string }

func (m *monitors) newSchedule(served *servedSite, interval time.Duration, slots *semaphore.Weighted) *schedule {
	s := &schedule{target: scanTarget{served: served, url: served.address}}
	if served.address == nil && slices.Contains(served.hosts, anyHost) {
		on := served.listener
		s.target.url = &url.URL{Scheme: on.scheme(), Host: on.hostFor(on.ownIP().String())}
	}
	name := scheduleName(served)
	s.Monitor = monitor.Monitor{
		Name: name, Interval: interval, Slots: slots, Storage: m.app.ctx.Storage(),
		Memory: keep(&m.app.leases, memoryKey{name}, func() *monitor.Memory { return new(monitor.Memory) }),
		Logger: served.handler.logger.With("site", served.label),
		Scan:   s.scan,
		Changed: func(run monitor.Run, changes []selfcheck.Change) {
			m.events.Emit(m.app.ctx, changedEvent, s.eventData(run, changes))
		},
	}
	if s.target.url == nil {
		s.Logger.Warn("a wildcard has no one address to scan, so only its watch URLs are monitored; set 'url' to have it scanned")
	}
	if served.address == nil && served.handler.settings.selfcheck.Badge {
		s.Logger.Warn("this block may serve many hosts, so it has no badge; set 'url' to publish one")
	}
	return s
}

// eventData has a summary that a handler can pass on as it is.
func (s *schedule) eventData(run monitor.Run, changes []selfcheck.Change) map[string]any {
	lines, regression := make([]string, len(changes)), false
	for i, change := range changes {
		lines[i], regression = change.Summary, regression || change.Regression
	}
	data := map[string]any{
		"site": s.target.served.label, "url": s.target.name(),
		"summary": strings.Join(lines, " "), "regression": regression, "changes": changes,
	}
	if run.Score != nil {
		data["score"] = *run.Score
	}
	return data
}

func (m *monitors) start() {
	ctx, cancel := context.WithCancel(m.app.ctx.Context)
	var running sync.WaitGroup
	for _, s := range m.schedules() {
		running.Go(func() { s.Run(ctx) })
	}
	m.halt.Store(new(func() {
		cancel()
		stopped := make(chan struct{})
		go func() {
			running.Wait()
			close(stopped)
		}()
		select {
		case <-stopped:
		case <-time.After(stopPatience):
		}
	}))
}

func (m *monitors) stop() {
	if halt := m.halt.Swap(nil); halt != nil {
		(*halt)()
	}
}

// badge answers from memory: a public request reaches neither the scanner nor the storage.
func (m *monitors) badge(served *servedSite) http.Handler {
	if !served.handler.settings.selfcheck.Badge {
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		monitor.ServeBadge(w, r, find(m.schedules(), served).Known().Last())
	})
}
