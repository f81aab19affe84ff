package caddymodule

import (
	"github.com/prometheus/client_golang/prometheus"

	"example.org/agentready/selfcheck"
)

// The url label tells a site's HTTP and HTTPS addresses apart.
var (
	lastScore    = newSiteMetric(prometheus.GaugeValue, "score", "The score of the last scheduled scan, if it has one.", "url")
	lastCheck    = newSiteMetric(prometheus.GaugeValue, "check", "1 if a check passed in the last scheduled scan, 0 if it failed.", "url", "check")
	lastScanTime = newSiteMetric(prometheus.GaugeValue, "last_scan_timestamp_seconds", "When the last scheduled scan began.", "url")
	watchUp      = newSiteMetric(prometheus.GaugeValue, "watch_up", "1 if a watched endpoint was up in the last scheduled scan, 0 if not.", "url", "watch")
)

// scanMetrics reads the history, so that every node gives the same values, whichever scanned.
func scanMetrics(schedules func() []*schedule) prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, s := range schedules() {
			run := s.Known().Last()
			if run.At.IsZero() {
				continue
			}
			gauge := func(metric *siteMetric, value float64, labels ...string) {
				out <- prometheus.MustNewConstMetric(metric.desc, metric.kind, value, append([]string{s.target.served.label, s.target.name()}, labels...)...)
			}
			gauge(lastScanTime, float64(run.At.Unix()))
			if run.Score != nil {
				gauge(lastScore, float64(*run.Score))
			}
			for id, status := range run.Checks {
				if status == selfcheck.Pass || status == selfcheck.Fail {
					gauge(lastCheck, oneIf(status == selfcheck.Pass), id)
				}
			}
			for _, probe := range run.Probes {
				if probe.Watched {
					gauge(watchUp, oneIf(probe.Down == ""), probe.URL)
				}
			}
		}
	})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
