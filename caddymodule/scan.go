package caddymodule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	"golang.org/x/sync/errgroup"

	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/internal/crawl"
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

// sitesNamed returns the sites that a host, host:port or URL names, or all for "".
func (a *App) sitesNamed(name string) ([]*servedSite, error) {
	if name == "" {
		return a.sites(), nil
	}
	var literal, wildcard, catchAll []*servedSite
	var labels []string
	asked := parseSiteName(name)
	for _, served := range a.sites() {
		labels = append(labels, served.label)
		switch {
		case !served.answersTo(asked) && name != served.label:
		case served.address != nil:
			literal = append(literal, served)
		case slices.Contains(served.hosts, anyHost):
			catchAll = append(catchAll, served)
		default:
			wildcard = append(wildcard, served)
		}
	}
	// In the order in which the Caddyfile gives a request to a block.
	for _, sites := range [][]*servedSite{literal, wildcard, catchAll} {
		if len(sites) > 0 {
			return sites, nil
		}
	}
	return nil, caddy.APIError{
		HTTPStatus: http.StatusNotFound,
		Err:        fmt.Errorf("no site with agent_ready is called %q; the sites are %s", name, strings.Join(slices.Compact(labels), ", ")),
	}
}

func parseSiteName(name string) *url.URL {
	if !strings.Contains(name, "://") {
		name = "//" + name
	}
	asked, err := url.Parse(strings.ToLower(strings.TrimSpace(name)))
	if err != nil {
		return new(url.URL)
	}
	return asked
}

// answersTo reports whether the site has the name, and the scheme and port if those are given.
func (s *servedSite) answersTo(asked *url.URL) bool {
	own := s.address
	if own == nil {
		own = &url.URL{Scheme: s.listener.scheme(), Host: s.listener.hostFor(asked.Hostname())}
	}
	port := own.Port()
	if port == "" {
		port = strconv.Itoa(defaultPort(own.Scheme))
	}
	_, ours := s.localHost(asked)
	ours = ours && isHost(asked.Hostname()) || s.address == nil && asked.Hostname() == "" && asked.Port() != ""
	return ours && (asked.Scheme == "" || asked.Scheme == own.Scheme) && (asked.Port() == "" || asked.Port() == port)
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
	served.site.Settle(ctx)
	scanner.IndexFix = indexFix(settledStatus(ctx, served.site))
	switch way {
	case viaLocal:
		scanner.Transport = stranger{served, viewSite}
	case viaOrigin:
		scanner.Transport, scanner.Proxied = stranger{served, viewOrigin}, false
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
		report.Compare(withModule)
	}
	return report, nil
}

// skipAdvice covers the reasons for leaving pages out that an operator can undo.
var skipAdvice = map[crawl.Reason]string{
	crawl.Disallowed:    "Allow agentready in the origin's robots.txt.",
	crawl.NoIndex:       "Take noindex out of the pages' robots meta tag or X-Robots-Tag header.",
	crawl.Excluded:      "Narrow the exclude option.",
	crawl.Private:       "Have the origin send public pages without Cache-Control: private.",
	crawl.HasQuery:      "Give pages plain paths (permalinks).",
	crawl.NeedsScripts:  "Render the pages' text on the server.",
	crawl.CopyOfOutside: "Point the pages' canonical links at this site, or set url to the address they name.",
}

// A crawl that finds no page stops holding up a scan just before it records why.
const (
	crawlReportPatience = time.Second
	crawlReportPoll     = 20 * time.Millisecond
)

// settledStatus gives a first crawl that has no page a moment to end.
func settledStatus(ctx context.Context, s *site.Site) site.Status {
	ctx, cancel := context.WithTimeout(ctx, crawlReportPatience)
	defer cancel()
	for {
		status := s.Status()
		if c := status.Crawl; c == nil || c.Pages > 0 || !c.NextCrawl.IsZero() {
			return status
		}
		select {
		case <-time.After(crawlReportPoll):
		case <-ctx.Done():
			return status
		}
	}
}

// indexFix says why a site that crawls has no page in its index, or returns "".
func indexFix(status site.Status) string {
	const empty = "agent_ready makes this from its index of the site's pages, which is empty: "
	switch {
	case status.Crawl == nil || status.Crawl.Pages > 0:
		return ""
	case status.Access == "private":
		return empty + "the home page refuses an anonymous visitor or sends it to a login."
	case status.Access == "moved":
		return empty + "the home page redirects to another site."
	case status.Crawl.Error != "":
		return empty + "the crawl failed (" + status.Crawl.Error + ") and will be tried again."
	case len(status.Crawl.Skipped) == 0:
		return empty + "the crawl has found none yet. See caddy agent-ready status."
	}
	var counts, advice []string
	for _, reason := range slices.Sorted(maps.Keys(status.Crawl.Skipped)) {
		counts = append(counts, fmt.Sprintf("%s: %d", reason, status.Crawl.Skipped[reason]))
		if text, ok := skipAdvice[reason]; ok {
			advice = append(advice, text)
		}
	}
	advice = append(advice, "After a change at the origin, POST /agent-ready/refresh on the admin API.")
	return empty + "the crawl left every page out (" + strings.Join(counts, ", ") + "). If that is not meant: " + strings.Join(advice, " ")
}
