package monitor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/internal/crawl"
)

// skipAdvice covers the reasons for leaving pages out that an operator can undo.
var skipAdvice = map[crawl.Reason]string{
	crawl.Disallowed:   "Allow agentready in the origin's robots.txt.",
	crawl.NoIndex:      "Take noindex out of the pages' robots meta tag or X-Robots-Tag header.",
	crawl.Excluded:     "Narrow the exclude option.",
	crawl.Private:      "Have the origin send public pages without Cache-Control: private.",
	crawl.HasQuery:     "Name the parameters of the pages' addresses with query, in the crawl block.",
	crawl.NeedsScripts: "Render the pages' text on the server.",
}

// A crawl that finds no page stops holding up a scan just before it records why.
const (
	crawlReportPatience = time.Second
	crawlReportPoll     = 20 * time.Millisecond
)

// settledStatus gives a first crawl that has no page a moment to end.
func settledStatus(ctx context.Context, s State) site.Status {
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
		return empty + "the home page refuses an anonymous visitor or sends it to a login. If a part of the site is public, say where it starts, as with 'home /docs/'."
	case status.Access == "moved":
		return empty + "the home page redirects to another site."
	case status.Crawl.Error != "":
		return empty + "the crawl failed (" + status.Crawl.Error + ") and will be tried again."
	case len(status.Crawl.Skipped) == 0:
		return empty + "the crawl has found none yet. See GET /agent-ready/sites."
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
