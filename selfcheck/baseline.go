package selfcheck

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// restlessRuns is how many times in a row an API's answer may differ before
// that is taken to be its nature.
const restlessRuns = 3

// A Change is one difference between two scans.
type Change struct {
	Kind ChangeKind `json:"kind"`
	// Subject is a check's ID, an address or a tool's name.
	Subject string `json:"subject"`
	// Regression says that something which worked for agents may have stopped.
	Regression bool `json:"regression"`
	// Summary says it in a sentence or two.
	Summary string `json:"summary"`
}

// ChangeKind sorts changes for programs. Later versions may add kinds.
type ChangeKind string

// The kinds of change.
const (
	Outage          ChangeKind = "outage"
	Recovery        ChangeKind = "recovery"
	CheckFlipped    ChangeKind = "check_flipped"
	ManifestChanged ChangeKind = "manifest_changed"
	AnswerChanged   ChangeKind = "answer_changed"
	ServerChanged   ChangeKind = "server_changed"
	ToolAppeared    ChangeKind = "tool_appeared"
	ToolVanished    ChangeKind = "tool_vanished"
	ToolChanged     ChangeKind = "tool_changed"
)

func change(kind ChangeKind, subject string, regression bool, format string, args ...any) Change {
	return Change{Kind: kind, Subject: subject, Regression: regression, Summary: plain(fmt.Sprintf(format, args...), maxLine)}
}

// A Difference is what changed since an earlier report.
type Difference struct {
	// URL, ScannedAt and Score are the earlier report's.
	URL       string    `json:"url"`
	ScannedAt time.Time `json:"scanned_at"`
	Score     *int      `json:"score"`
	Changes   []Change  `json:"changes"`
}

// CompareWithBaseline records in r what has changed since an earlier report.
func (r *Report) CompareWithBaseline(earlier *Report) {
	var known Baseline
	known.Update(earlier)
	r.Baseline = &Difference{URL: earlier.URL, ScannedAt: earlier.ScannedAt, Score: earlier.Score, Changes: known.Update(r)}
}

// A Baseline is the last that a series of reports knew of each check and
// address, so that a run which could not see something neither reports it as
// changed nor forgets it. The zero value knows nothing. It survives a round
// trip through encoding/json.
type Baseline struct {
	down   bool
	checks map[string]Status
	probes map[string]knownProbe
}

type knownProbe struct {
	// Probe is the last that was not down.
	Probe Probe `json:"probe,omitzero"`
	Down  bool  `json:"down,omitempty"`
	// Streak counts the runs in a row in which the answer differed.
	Streak int `json:"streak,omitempty"`
}

type baselineJSON struct {
	Down   bool                  `json:"down,omitempty"`
	Checks map[string]Status     `json:"checks,omitempty"`
	Probes map[string]knownProbe `json:"probes,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (b Baseline) MarshalJSON() ([]byte, error) {
	return json.Marshal(baselineJSON{b.down, b.checks, b.probes})
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Baseline) UnmarshalJSON(text []byte) error {
	var stored baselineJSON
	err := json.Unmarshal(text, &stored)
	*b = Baseline{stored.Down, stored.Checks, stored.Probes}
	return err
}

// Update returns how r differs from what is known, and takes it in. What is
// seen for the first time is no change, unless it is down. Copies of b made
// before the call are left as they were.
func (b *Baseline) Update(r *Report) []Change {
	changes := []Change{}
	down := r.Score == nil && r.Reason != "" && r.Scope == ""
	switch {
	case down && !b.down:
		changes = append(changes, change(Outage, r.URL, true, "%s could not be scored. %s", r.URL, r.Reason))
	case !down && b.down && r.Score != nil:
		changes = append(changes, change(Recovery, r.URL, false, "%s can be scored again, and scores %d.", r.URL, *r.Score))
	}
	if b.down = down; !down {
		changes = append(changes, b.updateChecks(r.Checks)...)
	}
	return append(changes, b.updateProbes(r)...)
}

func (b *Baseline) updateChecks(checks []Check) (changes []Change) {
	known := map[string]Status{}
	maps.Copy(known, b.checks)
	for _, c := range checks {
		before, seen := known[c.ID]
		// A check also stops applying when what it depends on could not be fetched.
		if c.Status == CouldNotRun || c.Status == NotApplicable && seen && c.ID != webBotAuth.id {
			continue
		}
		known[c.ID] = c.Status
		switch {
		case !seen, before == c.Status:
		case c.Status == Pass:
			changes = append(changes, change(CheckFlipped, c.ID, false, "The %s check now passes. %s", c.ID, c.Summary))
		case before == Pass:
			changes = append(changes, change(CheckFlipped, c.ID, true, "The %s check no longer passes. %s", c.ID, c.Summary))
		case c.Status == Fail:
			changes = append(changes, change(CheckFlipped, c.ID, false, "The %s check now applies, and fails. %s", c.ID, c.Summary))
		}
	}
	b.checks = known
	return changes
}

// siteServerKey stands for the site's own MCP server, wherever its card puts it.
const siteServerKey = "mcp"

// watchKeyPrefix keeps a watched address apart from the same one in the scan.
const watchKeyPrefix = "watch "

// keyOf leaves the site's origin out, so that staging compares with production.
func keyOf(r *Report, p Probe) string {
	switch {
	case p.Watched:
		return watchKeyPrefix + p.URL
	case p.Kind == MCPProbe:
		return siteServerKey
	}
	if site, err := url.Parse(r.URL); err == nil {
		return strings.TrimPrefix(p.URL, site.Scheme+"://"+site.Host)
	}
	return p.URL
}

func (b *Baseline) updateProbes(r *Report) (changes []Change) {
	known := map[string]knownProbe{}
	for key, kept := range b.probes {
		if key == siteServerKey || b.down && !strings.HasPrefix(key, watchKeyPrefix) {
			known[key] = kept
		}
	}
	for _, probe := range r.Probes {
		key := keyOf(r, probe)
		kept, seen := b.probes[key]
		switch {
		case b.down && !probe.Watched, probe.Kind == PageProbe && !seen:
			continue
		case probe.Kind != PageProbe: // a check tells of a manifest that has gone
			changes = append(changes, kept.update(probe)...)
		}
		known[key] = kept
	}
	b.probes = known
	return changes
}

func (k *knownProbe) update(now Probe) (changes []Change) {
	wasDown, before := k.Down, k.Probe
	switch k.Down = now.Down != ""; {
	case k.Down && wasDown:
		return nil
	case k.Down:
		return []Change{change(Outage, now.URL, true, "%s is down: %s.", now.URL, now.Down)}
	case wasDown:
		changes = append(changes, change(Recovery, now.URL, false, "%s is up again.", now.URL))
	}
	k.Probe = now
	if now.Server == nil {
		k.Probe.Server = before.Server // to compare with, once it stops asking for a token
	}
	if k.Streak++; before.Hash == now.Hash || before.Kind == "" {
		k.Streak = 0
	}
	answer := func(regression bool, format string, args ...any) {
		changes = append(changes, change(AnswerChanged, now.URL, regression, "%s %s.", now.URL, fmt.Sprintf(format, args...)))
	}
	switch {
	case before.Kind == "":
	case before.Status != now.Status:
		answer(now.Status/100 > before.Status/100 && now.Status >= http.StatusMultipleChoices,
			"now answers %s instead of %s", statusLine(now.Status), statusLine(before.Status))
	case before.Hash == now.Hash && before.Shape == now.Shape, now.Kind == MCPProbe:
	case now.Kind == ManifestProbe:
		changes = append(changes, change(ManifestChanged, now.URL, false, "The manifest %s changed.", now.URL))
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
