package monitor

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.org/agentready/internal/panics"
	"example.org/agentready/selfcheck"
)

// maxParallelWatches spares a server that has many of the endpoints.
const maxParallelWatches = 5

// Watch is an endpoint to probe on each scheduled scan.
type Watch struct {
	url *url.URL
	// name is the address as it was written, less its credentials. A secret in
	// a path stays out of the history if it comes from a placeholder.
	name string
	// onSite says that it is reached the way the site is.
	onSite bool
}

// ParseWatch reads a URL or a path on the site. written is the same before its
// placeholders were replaced, and is all that is ever shown.
func ParseWatch(address, written string) (Watch, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err == nil && ((u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" || u.Scheme == "" && u.Host == "" && strings.HasPrefix(u.Path, "/")) {
		return Watch{url: u, name: selfcheck.Redact(written)}, nil
	}
	// A password that breaks the URL may hold a slash, and so pass for a path.
	shown := selfcheck.Redact(written[strings.LastIndexByte(written, '@')+1:])
	return Watch{}, fmt.Errorf("watch %q is neither a URL nor a path; write it like https://api.example.com/health or /api/health, with any password percent-encoded", shown)
}

func (s *Schedule) addWatches(watches []Watch) {
	for _, w := range watches {
		switch {
		case w.url.IsAbs():
			w.onSite = s.Address != nil && w.url.Scheme == s.Address.Scheme && strings.EqualFold(w.url.Host, s.Address.Host)
		case s.URL == nil:
			s.Logger.Warn("a wildcard has no one address, so this path is not watched; write a whole URL", "watch", w.name)
			continue
		default:
			w.url, w.onSite = s.URL.ResolveReference(w.url), true
		}
		if slices.ContainsFunc(s.watches, func(other Watch) bool { return other.url.String() == w.url.String() }) {
			continue
		}
		// Addresses may differ only in what was taken out.
		for n, name := 2, w.name; slices.ContainsFunc(s.watches, func(other Watch) bool { return other.name == w.name }); n++ {
			w.name = fmt.Sprintf("%s (%d)", name, n)
		}
		s.watches = append(s.watches, w)
	}
}

func (s *Schedule) probeWatches(ctx context.Context, siteScanner *selfcheck.Scanner) ([]selfcheck.Probe, error) {
	probes := make([]selfcheck.Probe, len(s.watches))
	var group errgroup.Group
	group.SetLimit(maxParallelWatches)
	for i, w := range s.watches {
		group.Go(func() (err error) {
			defer panics.AsError(&err, s.Logger)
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
