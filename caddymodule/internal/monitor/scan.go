package caddymodule

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.org/agentready/internal/botauth"
	"example.org/agentready/selfcheck"
)

// maxParallelScans spares an origin that many sites share.
const maxParallelScans = 4

// via is the way a scan reaches a site.
type via string

const (
	viaLocal  via = "local"
	viaPublic via = "public"
	viaOrigin via = "origin"
)

func parseVia(text string) (via, error) {
	switch way := via(strings.ToLower(text)); way {
	case "":
		return viaLocal, nil
	case viaLocal, viaPublic, viaOrigin:
		return way, nil
	}
	return "", fmt.Errorf("via %q is unknown; use local, public or origin", text)
}

// scanTarget is an address to scan, and the site that serves it.
type scanTarget struct {
	served *servedSite
	// url is nil for a wildcard, whose hosts only the operator knows.
	url *url.URL
}

// scanTargets returns each address to scan once, however many instances serve parts of it.
func (a *App) scanTargets(name string) ([]scanTarget, error) {
	sites, err := a.sitesNamed(name)
	if err != nil {
		return nil, err
	}
	var targets []scanTarget
	for _, served := range sites {
		target := scanTarget{served: served, url: served.address}
		host := parseSiteName(name).Hostname()
		if !isHost(host) && slices.Contains(served.hosts, anyHost) {
			host = served.listener.ownIP().String()
		}
		if target.url == nil && isHost(host) {
			target.url = &url.URL{Scheme: served.listener.scheme(), Host: served.listener.hostFor(host)}
		}
		if !slices.ContainsFunc(targets, func(other scanTarget) bool { return other.name() == target.name() }) {
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// withoutRedirects leaves out the names that only lead to another host, unless all do.
// Such a name has no score of its own, and would take away the server's.
func withoutRedirects(ctx context.Context, targets []scanTarget) []scanTarget {
	kept := slices.DeleteFunc(slices.Clone(targets), func(t scanTarget) bool { return t.served.site.Moved(ctx) })
	if len(kept) == 0 {
		return targets
	}
	return kept
}

func (t scanTarget) name() string {
	if t.url == nil {
		return t.served.listener.scheme() + "://" + t.served.label
	}
	return t.url.String()
}

func (a *App) scanAll(ctx context.Context, targets []scanTarget, way via) (*selfcheck.Summary, error) {
	reports := make([]*selfcheck.Report, len(targets))
	var group errgroup.Group
	group.SetLimit(maxParallelScans)
	for i, target := range targets {
		group.Go(func() (err error) {
			reports[i], err = a.scan(ctx, target, way)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return selfcheck.Summarize(reports...), nil
}

// scan returns a report that concurrent callers share, and so must not modify.
func (a *App) scan(ctx context.Context, target scanTarget, way via) (*selfcheck.Report, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// The scan belongs to the configuration, not to the first caller.
	result := a.scans.DoChan(string(way)+" "+target.name(), func() (report any, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the scan of %s panicked: %v", target.name(), cause)
			}
		}()
		return a.runScan(target, way)
	})
	select {
	case shared := <-result:
		report, _ := shared.Val.(*selfcheck.Report)
		return report, shared.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a *App) runScan(target scanTarget, way via) (*selfcheck.Report, error) {
	ctx, served := a.ctx.Context, target.served
	scanner := selfcheck.Scanner{
		Via: string(way), Resolver: served.handler.settings.selfcheck.Resolver, Proxied: true, MissingURL: served.address == nil,
	}
	if target.url == nil {
		return scanner.Unscored(target.name(), errors.New("a wildcard has no one address; name a host with the site parameter")), nil
	}
	home := served.settledHome(ctx)
	scanner.IndexFix = indexFix(settledStatus(ctx, home.site))
	switch way {
	case viaLocal:
		scanner.Transport = followingStranger{served, home, viewSite}
	case viaOrigin:
		scanner.Transport, scanner.Proxied = followingStranger{served, home, viewOrigin}, false
	case viaPublic:
	}
	served.signScan(ctx, &scanner)
	report, err := scanner.Scan(ctx, target.name())
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("the configuration was reloaded during the scan; ask again")
	case err != nil:
		return scanner.Unscored(target.name(), err), nil
	case way == viaOrigin:
		withModule, err := a.scan(ctx, target, viaLocal)
		if err != nil {
			return nil, err
		}
		compare(report, withModule)
	}
	return report, nil
}

// compare records in r, a report on a site without the module, how the report
// on the same site with it differs.
func compare(r, withModule *selfcheck.Report) {
	r.WithModule = &selfcheck.Comparison{Score: withModule.Score, Added: []string{}, Lost: []string{}}
	for i, before := range r.Checks {
		switch after := withModule.Check(before.ID); {
		case before.Status != selfcheck.Pass && after.Status == selfcheck.Pass:
			r.WithModule.Added = append(r.WithModule.Added, before.ID)
			if before.Status == selfcheck.Fail {
				r.Checks[i].Fix = "Nothing to do: it passes with agent_ready."
			}
		case before.Status == selfcheck.Pass && after.Status == selfcheck.Fail:
			r.WithModule.Lost = append(r.WithModule.Lost, before.ID)
		case before.Status == selfcheck.Fail && after.Status == selfcheck.Fail:
			r.Checks[i].Fix, r.Checks[i].Effort = after.Fix, after.Effort
		}
	}
}

// settledHome waits until the site is ready to be scanned, and returns the one
// that has its pages: itself or, if it only redirects, the same with or without www.
func (s *servedSite) settledHome(ctx context.Context) *servedSite {
	s.site.Settle(ctx)
	if !s.site.Moved(ctx) {
		return s
	}
	host, hadWWW := strings.CutPrefix(s.address.Host, "www.")
	if !hadWWW {
		host = "www." + host
	}
	home := s.handler.app.siteAt(botauth.Origin{Scheme: s.address.Scheme, Host: host})
	if home == nil {
		return s
	}
	home.site.Settle(ctx)
	return home
}

// followingStranger lets a scan in process follow the home page, as a public one does.
type followingStranger struct {
	asked, home *servedSite
	view        view
}

// RoundTrip implements http.RoundTripper.
func (f followingStranger) RoundTrip(req *http.Request) (*http.Response, error) {
	for _, served := range []*servedSite{f.asked, f.home} {
		if _, ours := served.localHost(req.URL); ours {
			return stranger{served, f.view}.RoundTrip(req)
		}
	}
	return nil, fmt.Errorf("%s has no agent_ready on this server", req.URL.Host)
}
