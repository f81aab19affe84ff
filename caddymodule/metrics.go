package caddymodule

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"example.org/agentready/caddymodule/internal/site"
)

const metricPrefix = "caddy_agent_ready_"

// metrics belong to one configuration, as Caddy's registry does. Every label's
// values come from the configuration or from a fixed set, never from a request.
type metrics struct {
	requests       *prometheus.CounterVec
	cacheLookups   *prometheus.CounterVec
	conversionTime *prometheus.HistogramVec
	tokens         *prometheus.CounterVec
	toolCalls      *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer, sites func() []*servedSite) (*metrics, error) {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: metricPrefix + name, Help: help}, labels)
	}
	m := &metrics{
		requests:     counter("requests_total", "Requests, by what became of them and why.", "site", "outcome", "reason"),
		cacheLookups: counter("cache_lookups_total", "Lookups in the conversion cache, by result.", "site", "result"),
		tokens:       counter("tokens_total", "Estimated tokens of the Markdown served, and of the HTML it replaced.", "site", "form"),
		toolCalls:    counter("tool_calls_total", "Calls of the built-in tools, over MCP or the JSON API.", "site", "tool"),
		conversionTime: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: metricPrefix + "conversion_duration_seconds", Help: "Time spent converting a page for a client.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2.5, 11),
		}, []string{"site"}),
	}
	var err error
	for _, collector := range []prometheus.Collector{
		m.requests, m.cacheLookups, m.tokens, m.toolCalls, m.conversionTime, siteGauges(sites),
	} {
		err = errors.Join(err, registry.Register(collector))
	}
	return m, err
}

func (m *metrics) record(served *servedSite, req *site.Request) {
	decision := &req.Decision
	m.requests.WithLabelValues(served.label, decision.Outcome, decision.Reason).Inc()
	if decision.Cache != "" {
		m.cacheLookups.WithLabelValues(served.label, decision.Cache).Inc()
	}
	if decision.ConversionTime > 0 {
		m.conversionTime.WithLabelValues(served.label).Observe(decision.ConversionTime.Seconds())
	}
	if decision.Tokens > 0 {
		m.tokens.WithLabelValues(served.label, "markdown").Add(float64(decision.Tokens))
		m.tokens.WithLabelValues(served.label, "html").Add(float64(decision.OriginalTokens))
	}
}

var (
	cacheBytes = prometheus.NewDesc(metricPrefix+"cache_bytes", "Bytes in the conversion cache.", []string{"site"}, nil)
	cachePages = prometheus.NewDesc(metricPrefix+"cache_pages", "Pages in the conversion cache.", []string{"site"}, nil)
	indexPages = prometheus.NewDesc(metricPrefix+"index_pages", "Pages in the search index.", []string{"site"}, nil)
)

// siteGauges reads the sites' state when Prometheus asks.
func siteGauges(sites func() []*servedSite) prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		type series struct {
			desc *prometheus.Desc
			site string
		}
		// Several instances may serve parts of one site.
		sums := map[series]float64{}
		for _, served := range sites() {
			status := served.site.Status()
			sums[series{cacheBytes, served.label}] += float64(status.Cache.Bytes)
			sums[series{cachePages, served.label}] += float64(status.Cache.Pages)
			if status.Crawl != nil {
				sums[series{indexPages, served.label}] += float64(status.Crawl.Pages)
			}
		}
		for s, value := range sums {
			out <- prometheus.MustNewConstMetric(s.desc, prometheus.GaugeValue, value, s.site)
		}
	})
}
