package caddymodule

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"golang.org/x/sync/errgroup"

	"example.org/agentready/selfcheck"
)

// maxParallelWatches spares a server that has many of the endpoints.
const maxParallelWatches = 5

// watch is an endpoint to probe on each run.
type watch struct {
	url *url.URL
	// name is the address as it was written, less its credentials. A secret in
	// a path stays out of the history if it comes from a placeholder.
	name string
	// onSite says that it is reached the way the site is.
	onSite bool
}

func (s *schedule) addWatches(h *Handler) {
	for i, address := range h.settings.selfcheck.Watch {
		u, _ := url.Parse(address) // checked at load
		w := watch{url: u, name: selfcheck.Redact(h.Selfcheck.Watch[i])}
		switch own := s.target.served.address; {
		case u.IsAbs():
			w.onSite = own != nil && u.Scheme == own.Scheme && strings.EqualFold(u.Host, own.Host)
		case s.target.url == nil:
			s.Logger.Warn("a wildcard has no one address, so this path is not watched; write a whole URL", "watch", w.name)
			continue
		default:
			w.url, w.onSite = s.target.url.ResolveReference(u), true
		}
		if slices.ContainsFunc(s.watches, func(other watch) bool { return other.url.String() == w.url.String() }) {
			continue
		}
		// Addresses may differ only in what was taken out.
		for n, name := 2, w.name; slices.ContainsFunc(s.watches, func(other watch) bool { return other.name == w.name }); n++ {
			w.name = fmt.Sprintf("%s (%d)", name, n)
		}
		s.watches = append(s.watches, w)
	}
}

// scan makes one run: the site, then the watched endpoints.
func (s *schedule) scan(ctx context.Context, wasPublic bool) (report *selfcheck.Report, public bool, err error) {
	report = &selfcheck.Report{URL: s.target.name()}
	var scanner *selfcheck.Scanner
	if s.target.url != nil {
		scanner, report, public = s.scanSite(ctx, wasPublic)
	}
	probes, err := s.probeWatches(ctx, scanner)
	if caddy.Exiting() {
		// The listeners may have closed first, which is no outage.
		err = errors.New("the server is shutting down")
	}
	report.Probes = append(report.Probes, probes...)
	return report, public, err
}

// scanSite goes through the public address. Until that has first answered, as
// before DNS points here or with a certificate that this machine does not
// trust, it scans the server itself. After that, silence is an outage.
func (s *schedule) scanSite(ctx context.Context, wasPublic bool) (scanner *selfcheck.Scanner, report *selfcheck.Report, public bool) {
	served := s.target.served
	home := served.settledHome(ctx)
	var publicErr error
	if served.address != nil {
		scanner = s.scanner(ctx, viaPublic)
		if report, publicErr = scanner.Scan(ctx, s.target.name()); publicErr == nil {
			return scanner, report, true
		} else if wasPublic || ctx.Err() != nil {
			return scanner, scanner.Unscored(s.target.name(), publicErr), false
		}
		s.Logger.Warn("the public address has never answered this server, so the scheduled scan asks the server itself", "error", publicErr)
	}
	scanner = s.scanner(ctx, viaLocal)
	scanner.Transport = followingStranger{served, home, viewSite}
	report, err := scanner.Scan(ctx, s.target.name())
	if err != nil {
		report = scanner.Unscored(s.target.name(), err)
	}
	return scanner, report, false
}

func (s *schedule) scanner(ctx context.Context, way via) *selfcheck.Scanner {
	served := s.target.served
	scanner := &selfcheck.Scanner{Via: string(way), Resolver: served.handler.settings.selfcheck.Resolver, Brief: true}
	served.signScan(ctx, scanner)
	return scanner
}

func (s *schedule) probeWatches(ctx context.Context, siteScanner *selfcheck.Scanner) ([]selfcheck.Probe, error) {
	probes := make([]selfcheck.Probe, len(s.watches))
	var group errgroup.Group
	group.SetLimit(maxParallelWatches)
	for i, w := range s.watches {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("the probe of %s panicked: %v", w.name, cause)
				}
			}()
			scanner := new(selfcheck.Scanner)
			if w.onSite {
				scanner = siteScanner
			}
			probes[i] = scanner.Probe(ctx, w.url)
			probes[i].URL = w.name
			return nil
		})
	}
	err := group.Wait()
	return probes, err
}
