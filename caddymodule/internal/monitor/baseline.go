package monitor

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/selfcheck"
)

const (
	// restlessRuns is how many times in a row an API's answer may differ before
	// that is taken to be its nature.
	restlessRuns = 3
	// maxSummary, in characters, keeps a tool of many parameters from filling the history.
	maxSummary = 1000
)

// The kinds of change.
const (
	outage          = "outage"
	recovery        = "recovery"
	checkFlipped    = "check_flipped"
	manifestChanged = "manifest_changed"
	answerChanged   = "answer_changed"
	serverChanged   = "server_changed"
	toolAppeared    = "tool_appeared"
	toolVanished    = "tool_vanished"
	toolChanged     = "tool_changed"
)

func change(kind, subject string, regression bool, format string, args ...any) selfcheck.Change {
	return selfcheck.Change{Kind: kind, Subject: subject, Regression: regression, Summary: fmt.Sprintf("%.*s", maxSummary, fmt.Sprintf(format, args...))}
}

// Compare returns what has changed between two reports.
func Compare(earlier, now *selfcheck.Report) *selfcheck.Difference {
	var known baseline
	known.update(earlier)
	return &selfcheck.Difference{URL: earlier.URL, ScannedAt: earlier.ScannedAt, Score: earlier.Score, Changes: known.update(now)}
}

// A baseline is the last that a series of reports knew of each check and
// address, so that a run which could not see something neither reports it as
// changed nor forgets it. The zero value knows nothing.
type baseline struct {
	Down   bool                        `json:"down,omitempty"`
	Checks map[string]selfcheck.Status `json:"checks,omitempty"`
	Probes map[string]knownProbe       `json:"probes,omitempty"`
}

type knownProbe struct {
	// Probe is the last that was not down.
	Probe selfcheck.Probe `json:"probe,omitzero"`
	Down  bool            `json:"down,omitempty"`
	// Streak counts the runs in a row in which the answer differed.
	Streak int `json:"streak,omitempty"`
}

// update returns how r differs from what is known, and takes it in. What is
// seen for the first time is no change, unless it is down. Copies of b made
// before the call are left as they were.
func (b *baseline) update(r *selfcheck.Report) []selfcheck.Change {
	changes := []selfcheck.Change{}
	down := r.Score == nil && r.Reason != "" && r.Scope == ""
	switch {
	case down && !b.Down:
		changes = append(changes, change(outage, r.URL, true, "%s could not be scored. %s", r.URL, r.Reason))
	case !down && b.Down && r.Score != nil:
		changes = append(changes, change(recovery, r.URL, false, "%s can be scored again, and scores %d.", r.URL, *r.Score))
	}
	if b.Down = down; !down {
		changes = append(changes, b.updateChecks(r.Checks)...)
	}
	return append(changes, b.updateProbes(r)...)
}

func (b *baseline) updateChecks(checks []selfcheck.Check) (changes []selfcheck.Change) {
	known := map[string]selfcheck.Status{}
	maps.Copy(known, b.Checks)
	for _, c := range checks {
		before, seen := known[c.ID]
		// A check also stops applying when the report is of another address, or when one that it depends on fails.
		if c.Status == selfcheck.CouldNotRun || c.Status == selfcheck.NotApplicable && seen && c.ID != "web-bot-auth" {
			continue
		}
		known[c.ID] = c.Status
		switch {
		case !seen, before == c.Status:
		case c.Status == selfcheck.Pass:
			changes = append(changes, change(checkFlipped, c.ID, false, "The %s check now passes. %s", c.ID, c.Summary))
		case before == selfcheck.Pass:
			changes = append(changes, change(checkFlipped, c.ID, true, "The %s check no longer passes. %s", c.ID, c.Summary))
		case c.Status == selfcheck.Fail:
			changes = append(changes, change(checkFlipped, c.ID, false, "The %s check now applies, and fails. %s", c.ID, c.Summary))
		}
	}
	b.Checks = known
	return changes
}

// siteServerKey stands for the site's own MCP server, wherever its card puts it.
const siteServerKey = "mcp"

// watchKeyPrefix keeps a watched address apart from the same one in the scan.
const watchKeyPrefix = "watch "

// keyOf leaves the site's origin out, so that staging compares with production.
func keyOf(r *selfcheck.Report, p selfcheck.Probe) string {
	switch {
	case p.Watched:
		return watchKeyPrefix + p.URL
	case p.Kind == selfcheck.MCPProbe:
		return siteServerKey
	}
	if site, err := url.Parse(r.URL); err == nil {
		return strings.TrimPrefix(p.URL, site.Scheme+"://"+site.Host)
	}
	return p.URL
}

func (b *baseline) updateProbes(r *selfcheck.Report) (changes []selfcheck.Change) {
	known := map[string]knownProbe{}
	for key, kept := range b.Probes {
		if key == siteServerKey || b.Down && !strings.HasPrefix(key, watchKeyPrefix) {
			known[key] = kept
		}
	}
	for _, probe := range r.Probes {
		key := keyOf(r, probe)
		kept, seen := b.Probes[key]
		switch {
		case b.Down && !probe.Watched, probe.Kind == selfcheck.PageProbe && !seen:
			continue
		case probe.Kind != selfcheck.PageProbe: // a check tells of a manifest that has gone
			changes = append(changes, kept.update(probe)...)
		}
		known[key] = kept
	}
	b.Probes = known
	return changes
}

func (k *knownProbe) update(now selfcheck.Probe) (changes []selfcheck.Change) {
	wasDown, before := k.Down, k.Probe
	switch k.Down = now.Down != ""; {
	case k.Down && wasDown:
		return nil
	case k.Down:
		return []selfcheck.Change{change(outage, now.URL, true, "%s is down: %s.", now.URL, now.Down)}
	case wasDown:
		changes = append(changes, change(recovery, now.URL, false, "%s is up again.", now.URL))
	}
	k.Probe = now
	if now.Server == nil {
		k.Probe.Server = before.Server // to compare with, once it stops asking for a token
	}
	if k.Streak++; before.Hash == now.Hash || before.Kind == "" {
		k.Streak = 0
	}
	answer := func(regression bool, format string, args ...any) {
		changes = append(changes, change(answerChanged, now.URL, regression, "%s %s.", now.URL, fmt.Sprintf(format, args...)))
	}
	switch {
	case before.Kind == "":
	case before.Status != now.Status:
		answer(now.Status/100 > before.Status/100 && now.Status >= http.StatusMultipleChoices,
			"now answers %s instead of %s", httpfield.StatusLine(now.Status), httpfield.StatusLine(before.Status))
	case before.Hash == now.Hash && before.Shape == now.Shape, now.Kind == selfcheck.MCPProbe:
	case now.Kind == selfcheck.ManifestProbe:
		changes = append(changes, change(manifestChanged, now.URL, false, "The manifest %s changed.", now.URL))
	case before.Shape != now.Shape:
		answer(false, "changed the structure of its answer")
	case k.Streak < restlessRuns:
		answer(false, "changed its answer")
	case k.Streak == restlessRuns:
		answer(false, "answers differently on every run. While it does, only its status and structure are compared")
	}
	if before.Server != nil && now.Server != nil {
		changes = append(changes, serverChanges(now.URL, before.Server, now.Server)...)
	}
	return changes
}
