package caddymodule

import (
	"errors"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"example.org/agentready/caddymodule/internal/monitor"
	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/negotiate"
	"example.org/agentready/selfcheck"
)

const metricPrefix = "caddy_agent_ready_"

// metrics belong to one configuration, as Caddy's registry does. Every label's
// values come from the configuration or from a bounded set.
type metrics struct {
	requests       *prometheus.CounterVec
	cacheLookups   *prometheus.CounterVec
	conversionTime *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer, fromSites prometheus.CollectorFunc) (*metrics, error) {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: metricPrefix + name, Help: help}, labels)
	}
	m := &metrics{
		requests:     counter("requests_total", "Requests, by what became of them and why.", "site", "outcome", "reason"),
		cacheLookups: counter("cache_lookups_total", "Lookups in the conversion cache, by result.", "site", "result"),
		conversionTime: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: metricPrefix + "conversion_duration_seconds", Help: "Time spent converting a page for a client.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2.5, 11),
		}, []string{"site"}),
	}
	return m, errors.Join(registry.Register(m.requests), registry.Register(m.cacheLookups), registry.Register(m.conversionTime), registry.Register(fromSites))
}

// counted holds the counters for one decision.
type counted struct {
	outcome       negotiate.Outcome
	reason, cache string
	// lookups is nil if the cache was not asked.
	requests, lookups prometheus.Counter
}

func (m *metrics) record(served *servedSite, req *site.Request) {
	decision := &req.Decision
	// Most requests end as the last one did, and each lookup by labels costs a request half a percent.
	last := served.lastCounted.Load()
	if last == nil || last.outcome != decision.Outcome || last.reason != decision.Reason || last.cache != decision.Cache {
		last = &counted{outcome: decision.Outcome, reason: decision.Reason, cache: decision.Cache}
		last.requests = m.requests.WithLabelValues(served.label, string(decision.Outcome), decision.Reason)
		if decision.Cache != "" {
			last.lookups = m.cacheLookups.WithLabelValues(served.label, decision.Cache)
		}
		served.lastCounted.Store(last)
	}
	last.requests.Inc()
	if last.lookups != nil {
		last.lookups.Inc()
	}
	if decision.ConversionTime > 0 {
		m.conversionTime.WithLabelValues(served.label).Observe(decision.ConversionTime.Seconds())
	}
}

// siteMetric is a metric that is read from each site's state when Prometheus asks.
type siteMetric struct {
	desc   *prometheus.Desc
	kind   prometheus.ValueType
	labels int
}

func newSiteMetric(kind prometheus.ValueType, name, help string, labels ...string) *siteMetric {
	labels = append([]string{"site"}, labels...)
	return &siteMetric{desc: prometheus.NewDesc(metricPrefix+name, help, labels, nil), kind: kind, labels: len(labels)}
}

var (
	cacheBytes = newSiteMetric(prometheus.GaugeValue, "cache_bytes", "Bytes in the conversion cache.")
	cachePages = newSiteMetric(prometheus.GaugeValue, "cache_pages", "Pages in the conversion cache.")
	indexPages = newSiteMetric(prometheus.GaugeValue, "index_pages", "Pages in the search index.")

	agentRequests = newSiteMetric(prometheus.CounterValue, "agent_requests_total", "Answers to agents, by kind.", "agent", "verified", "kind")
	toolCalls     = newSiteMetric(prometheus.CounterValue, "tool_calls_total", "Calls of the built-in tools, over MCP or the JSON API.", "agent", "verified", "tool")
	tokensSaved   = newSiteMetric(prometheus.CounterValue, "tokens_saved_total", "Estimated tokens that Markdown saved agents.", "agent", "verified")
	missingPaths  = newSiteMetric(prometheus.CounterValue, "missing_requests_total", "Requests for discovery documents that the site lacks.", "path")

	// The url label tells a site's HTTP and HTTPS addresses apart.
	lastScore    = newSiteMetric(prometheus.GaugeValue, "score", "The score of the last scheduled scan, if it has one.", "url")
	lastCheck    = newSiteMetric(prometheus.GaugeValue, "check", "1 if a check passed in the last scheduled scan, 0 if it failed.", "url", "check")
	lastScanTime = newSiteMetric(prometheus.GaugeValue, "last_scan_timestamp_seconds", "When the last scheduled scan began.", "url")
	watchUp      = newSiteMetric(prometheus.GaugeValue, "watch_up", "1 if a watched endpoint was up in the last scheduled scan, 0 if not.", "url", "watch")
)

// samples adds values up, since several instances may serve parts of one site.
type samples map[series]float64

type series struct {
	metric *siteMetric
	labels [4]string
}

func (s samples) add(metric *siteMetric, value float64, labels ...string) {
	key := series{metric: metric}
	copy(key.labels[:], labels)
	s[key] += value
}

func (s samples) addSite(name string, status site.Status) {
	s.add(cacheBytes, float64(status.Cache.Bytes), name)
	s.add(cachePages, float64(status.Cache.Pages), name)
	if status.Crawl != nil {
		s.add(indexPages, float64(status.Crawl.Pages), name)
	}
	for _, row := range status.Agents {
		verified := strconv.FormatBool(row.Verified)
		s.add(tokensSaved, float64(row.TokensSaved), name, row.Name, verified)
		for kind, count := range row.Requests {
			s.add(agentRequests, float64(count), name, row.Name, verified, kind)
		}
		for tool, count := range row.Tools {
			s.add(toolCalls, float64(count), name, row.Name, verified, tool)
		}
	}
	for path, count := range status.Missing {
		s.add(missingPaths, float64(count), name, path)
	}
}

// addScan reads the history, so that every node gives the same values, whichever scanned.
func (s samples) addScan(schedule *monitor.Schedule) {
	run, name, address := schedule.Known().Last(), schedule.Label, schedule.Target()
	if run.At.IsZero() {
		return
	}
	s.add(lastScanTime, float64(run.At.Unix()), name, address)
	if run.Score != nil {
		s.add(lastScore, float64(*run.Score), name, address)
	}
	for id, status := range run.Checks {
		if status == selfcheck.Pass || status == selfcheck.Fail {
			s.add(lastCheck, oneIf(status == selfcheck.Pass), name, address, id)
		}
	}
	for _, probe := range run.Probes {
		if probe.Watched {
			s.add(watchUp, oneIf(probe.Down == ""), name, address, probe.URL)
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// collect reads every siteMetric.
func (a *App) collect(out chan<- prometheus.Metric) {
	all := samples{}
	for _, served := range a.sites() {
		all.addSite(served.label, served.site.Status())
	}
	if m := a.monitor.Load(); m != nil {
		for _, schedule := range m.Schedules() {
			all.addScan(schedule)
		}
	}
	for key, value := range all {
		out <- prometheus.MustNewConstMetric(key.metric.desc, key.metric.kind, value, key.labels[:key.metric.labels]...)
	}
}
