package robotsmerge

import (
	"slices"
	"strings"

	"example.org/agentready/internal/robots"
)

const (
	signalKey         = "Content-Signal: "
	defaultSignalLine = signalKey + "search=yes"
)

// signalsFit rules out, before building it, a file whose signals alone are too long.
func (add Additions) signalsFit(text []byte) bool {
	size := 0
	for _, signal := range add.Signals {
		size += len(signal.String())
	}
	return size*len(robots.Parse(text).Groups) <= robots.MaxSize
}

// signals writes into every group, since a crawler reads only its own.
func (add Additions) signals(d *draft) {
	var lines []string
	switch {
	case len(add.Signals) > 0:
		strayEnd := len(d.Lines)
		for _, g := range d.Groups {
			strayEnd = min(strayEnd, g.Start)
			d.insertAfter(d.last(g, robots.KeyUserAgent), d.restate(g.Start, g.End, add.Signals)...)
		}
		d.restate(0, strayEnd, add.Signals)
		lines = d.restate(0, 0, add.Signals)
	case add.DefaultSignal && !slices.ContainsFunc(d.Lines, func(l robots.Line) bool { return l.Key == robots.KeyContentSignal }):
		blocked := d.whollyBlocked()
		for _, g := range d.Groups {
			if !slices.ContainsFunc(g.Agents, func(agent string) bool { return blocked[agent] }) {
				d.insertAfter(d.last(g, robots.KeyUserAgent), defaultSignalLine)
			}
		}
		lines = []string{defaultSignalLine}
	}
	if len(d.Groups) == 0 || len(lines) > 0 && !d.Names("*") {
		d.addGroup([]string{"*"}, append(lines, "Disallow:")...)
	}
}

// whollyBlocked returns the agents to which the whole site is closed.
func (d *draft) whollyBlocked() map[string]bool {
	// Only each group's longest Allow and its blanket rules bear on the answer.
	decisive := make([][]robots.Rule, len(d.Groups))
	for i, g := range d.Groups {
		var allow, blanket robots.Rule
		for _, rule := range g.Rules {
			switch {
			case rule.Allow && len(rule.Pattern) > len(allow.Pattern) && rule.Pattern != "/robots.txt":
				allow = rule
			case len(rule.Pattern) > len(blanket.Pattern) && (robots.Group{Rules: []robots.Rule{rule}}).WhollyBlocked():
				blanket = rule
			}
		}
		decisive[i] = []robots.Rule{allow, blanket}
	}
	blocked := map[string]bool{}
	for agent, groups := range d.GroupsByAgent() {
		var merged robots.Group
		for _, i := range groups {
			merged.Rules = append(merged.Rules, decisive[i]...)
		}
		blocked[agent] = merged.WhollyBlocked()
	}
	return blocked
}

// restate folds each signal into the Content-Signal lines for the same paths
// between start and end, and returns lines for the signals that met none.
func (d *draft) restate(start, end int, signals []robots.Signal) (missing []string) {
	for _, ours := range signals {
		found := false
		for i := start; i < end; i++ {
			line := d.Lines[i]
			if line.Key != robots.KeyContentSignal {
				continue
			}
			theirs := robots.ParseSignal(line.Value)
			if theirs.Scope() != ours.Scope() {
				continue
			}
			found = true
			if merged := overlay(theirs, ours); !slices.Equal(merged.Preferences, theirs.Preferences) {
				d.replaced[i] = signalKey + merged.String()
				if _, comment, ok := strings.Cut(line.Text, "#"); ok {
					d.replaced[i] += " #" + comment
				}
			}
		}
		if !found {
			missing = append(missing, signalKey+ours.String())
		}
	}
	return missing
}

func overlay(theirs, ours robots.Signal) robots.Signal {
	merged := slices.Clone(theirs.Preferences)
	for _, p := range ours.Preferences {
		for i := range merged {
			if merged[i].Key == p.Key {
				merged[i] = p
			}
		}
		if !slices.Contains(merged, p) {
			merged = append(merged, p)
		}
	}
	return robots.Signal{Path: theirs.Path, Preferences: merged}
}
