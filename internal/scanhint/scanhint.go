// Package scanhint lets the module tell a scan what a scanner cannot see from
// outside. Hints travel in the context, which keeps them out of the public API
// of selfcheck.
package scanhint

import "context"

// Hints change how a report reads, and never a verdict.
type Hints struct {
	// Via says which way the site is reached: "local", "origin" or "public".
	Via string

	// Proxied says that the site runs the agent_ready directive, so that fixes
	// are Caddyfile lines instead of files to publish.
	Proxied bool

	// MissingURL says that the proxied site is a catch-all block without the
	// url option, which is then the fix for a missing sitemap or manifest.
	MissingURL bool

	// IndexFix says why the proxied site's index is empty, and what to do. It
	// is then the fix for each missing file that is made from the index.
	IndexFix string

	// Progress, if set, is called as each check ends, by one goroutine at a time.
	Progress func(done, total int, id string)
}

type key struct{}

// With returns a context for a scan with the hints.
func With(ctx context.Context, hints Hints) context.Context {
	return context.WithValue(ctx, key{}, hints)
}

// From returns the context's hints, or none.
func From(ctx context.Context) Hints {
	hints, _ := ctx.Value(key{}).(Hints)
	return hints
}
