package caddymodule

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"

	"example.org/agentready/caddymodule/internal/monitor"
	"example.org/agentready/selfcheck"
)

const (
	// impliedInterval applies when badge or watch needs a schedule and none is given.
	impliedInterval = time.Hour
	// maxWatches keeps a run, with every endpoint silent, well inside the shortest interval.
	maxWatches = 50
)

func (l *loader) loadSelfcheck() error {
	if l.Selfcheck == nil {
		return nil
	}
	s := Selfcheck{Resolver: l.expand(l.Selfcheck.Resolver), Interval: l.Selfcheck.Interval, Badge: l.Selfcheck.Badge}
	for _, written := range l.Selfcheck.Watch {
		address := strings.TrimSpace(l.expand(written))
		if err := checkWatchURL(address, written); err != nil {
			return named("selfcheck", err)
		}
		s.Watch = append(s.Watch, address)
	}
	if s.Interval == 0 && (s.Badge || len(s.Watch) > 0) {
		s.Interval = caddy.Duration(impliedInterval)
		l.logger.Info("badge and watch need scheduled scans, so the site is scanned every hour; set 'interval' in the selfcheck block to choose")
	}
	l.selfcheck = s
	for _, check := range []func() error{s.checkResolver, s.checkInterval, s.checkWatch} {
		if err := check(); err != nil {
			return named("selfcheck", err)
		}
	}
	return nil
}

func (s *Selfcheck) checkResolver() error {
	return (&selfcheck.Scanner{Resolver: s.Resolver}).Validate()
}

func (s *Selfcheck) checkInterval() error {
	if s.Interval != 0 && time.Duration(s.Interval) < monitor.MinInterval {
		return fmt.Errorf("interval is under %.0f minutes; write it with a unit, like 15m or 1h", monitor.MinInterval.Minutes())
	}
	return nil
}

func (s *Selfcheck) checkWatch() error {
	if len(s.Watch) > maxWatches {
		return fmt.Errorf("watch has %d addresses; keep the %d that matter most", len(s.Watch), maxWatches)
	}
	for _, address := range s.Watch {
		if err := checkWatchURL(address, address); err != nil {
			return err
		}
	}
	return nil
}

// checkWatchURL quotes the address as it was written, since a placeholder may stand for a secret.
func checkWatchURL(address, written string) error {
	u, err := url.Parse(address)
	if err == nil && (isWebURL(u) || u.Scheme == "" && u.Host == "" && strings.HasPrefix(u.Path, "/")) {
		return nil
	}
	// A password that breaks the URL may hold a slash, and so pass for a path.
	shown := selfcheck.Redact(written[strings.LastIndexByte(written, '@')+1:])
	return fmt.Errorf("watch %q is neither a URL nor a path; write it like https://api.example.com/health or /api/health, with any password percent-encoded", shown)
}

func isWebURL(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
