package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.org/agentready/selfcheck"
)

// maxBaselineBytes holds the admin API's answer for a thousand sites.
const maxBaselineBytes = 64 << 20

// readBaseline reads a saved report on target, which may be one of several
// that the score command or the admin API gave.
func readBaseline(name, target string) (*selfcheck.Report, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("reading the baseline: %w", err)
	}
	defer file.Close()
	limited := &io.LimitedReader{R: file, N: maxBaselineBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("reading the baseline: %w", err)
	}
	if limited.N == 0 {
		return nil, fmt.Errorf("the baseline %s is over %d MiB, which no report is", name, maxBaselineBytes>>20)
	}
	var saved struct {
		selfcheck.Report
		Sites []selfcheck.Report
	}
	if err := json.Unmarshal(text, &saved); err != nil {
		return nil, fmt.Errorf("the baseline %s is not a report in JSON; save one with --format json: %w", name, err)
	}
	report := &saved.Report
	if len(saved.Sites) > 0 {
		if report = reportOn(saved.Sites, target); report == nil {
			return nil, fmt.Errorf("the baseline %s has %d sites, and not exactly one is %s; save it with --site", name, len(saved.Sites), selfcheck.Redact(target))
		}
	}
	switch {
	case report.Version > selfcheck.ReportVersion:
		return nil, fmt.Errorf("the baseline %s is from a newer version; upgrade, or save a new one", name)
	case len(report.Checks) == 0:
		return nil, fmt.Errorf("the baseline %s has no checks to compare with; save the report of a scan with --format json", name)
	case report.Score == nil && report.Scope == "":
		return nil, fmt.Errorf("the baseline %s is of a scan that saw too little for a score; save a new one", name)
	}
	return report, nil
}

// reportOn takes a lone report whatever its address, so that staging compares with production.
func reportOn(reports []selfcheck.Report, target string) (found *selfcheck.Report) {
	if len(reports) == 1 {
		return &reports[0]
	}
	asked := strings.ToLower(strings.TrimSpace(target)) + "/" // with or without its scheme
	for i := range reports {
		site, err := url.Parse(reports[i].URL)
		if err != nil || !strings.HasPrefix(asked, site.Host+"/") && !strings.HasPrefix(asked, site.Scheme+"://"+site.Host+"/") {
			continue
		}
		if found != nil {
			return nil
		}
		found = &reports[i]
	}
	return found
}
