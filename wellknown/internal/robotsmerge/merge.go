// Package robotsmerge edits an origin's robots.txt, keeping its lines and their order.
package robotsmerge

import (
	"slices"

	"example.org/agentready/internal/robots"
)

// Additions is what to add to a file.
type Additions struct {
	// Disallow lists the product tokens to shut out.
	Disallow []string
	// Signals go in every group.
	Signals []robots.Signal
	// DefaultSignal says search=yes to crawlers that are let in, unless the file has a signal.
	DefaultSignal bool
	Twins         bool
	Sitemap       string
}

const (
	warnCompacted = "robots.txt is served without its comments, to stay within the 500 KiB that crawlers read"
	warnClosedAll = "robots.txt closes every .md URL to some crawlers, since the origin's rules are too many or too " +
		"tangled to close only the twins of closed pages; simplify the origin's file"
	warnUnchanged = "robots.txt is served without signals, disallow or rules for .md URLs, since they would push " +
		"the origin's rules past the 500 KiB that crawlers read; shorten the origin's file"
)

// Merge returns the edited file, as UTF-8 with LF line ends. The result never
// grows past what crawlers read; the warning says what was given up for that.
func Merge(origin []byte, add Additions) (text []byte, warning string) {
	if base := edit(origin, add.disallow); add.signalsFit(base) {
		base = edit(base, add.signals, add.sitemap)
		for _, closer := range []twinCloser{{}, {brief: true}} {
			text, warning = base, ""
			if add.Twins {
				text = edit(base, closer.edit)
			}
			if len(text) > robots.MaxSize {
				text, warning = compact(text), warnCompacted
			}
			if closer.closedAll {
				warning = warnClosedAll
			}
			if len(text) <= robots.MaxSize {
				return text, warning
			}
		}
	}
	return newDraft(origin).bytes(), warnUnchanged
}

// edit applies each step to the result of the one before.
func edit(text []byte, steps ...func(*draft)) []byte {
	for _, step := range steps {
		d := newDraft(text)
		step(d)
		text = d.bytes()
	}
	return text
}

func (add Additions) sitemap(d *draft) {
	if add.Sitemap != "" && !slices.Contains(d.Sitemaps, add.Sitemap) {
		d.appended = append(d.appended, []string{"Sitemap: " + add.Sitemap})
	}
}

// disallow shuts crawlers out in a way that holds whether a parser takes the
// first rule or the longest, the first group or all: lines that would let
// them in become comments.
func (add Additions) disallow(d *draft) {
	listed, shutOut := map[string]bool{}, map[string]bool{}
	for _, token := range add.Disallow {
		listed[robots.Token(token)] = true
	}
	for _, g := range d.Groups {
		if !slices.ContainsFunc(g.Agents, func(agent string) bool { return listed[agent] }) {
			continue
		}
		shared := slices.ContainsFunc(d.Lines[g.Start:g.End], func(line robots.Line) bool {
			return line.Key == robots.KeyUserAgent && !listed[robots.Token(line.Value)]
		})
		for i := g.Start; i < g.End; i++ {
			line := d.Lines[i]
			if shared && line.Key == robots.KeyUserAgent && listed[robots.Token(line.Value)] || !shared && line.Key == robots.KeyAllow {
				d.replaced[i] = "# " + line.Text
			}
		}
		if shared {
			continue
		}
		if !slices.Contains(g.Rules, robots.Rule{Pattern: "/"}) {
			d.insertAfter(d.last(g, robots.KeyUserAgent), "Disallow: /")
		}
		for _, agent := range g.Agents {
			shutOut[agent] = true
		}
	}
	if rest := slices.DeleteFunc(slices.Clone(add.Disallow), func(token string) bool { return shutOut[robots.Token(token)] }); len(rest) > 0 {
		d.addGroup(rest, "Disallow: /")
	}
	// Applebot obeys Googlebot's group when it has none, so it needs its own to keep its access.
	if listed["googlebot"] && !listed["applebot"] && !d.Names("applebot") {
		d.addGroup([]string{"Applebot"}, d.linesFor("googlebot")...)
	}
}

// linesFor returns a copy of what the file says to a crawler, as the body of a group.
func (d *draft) linesFor(token string) []string {
	token = d.For(token).Agents[0]
	var lines []string
	hasRule := false
	for _, i := range d.GroupsByAgent()[token] {
		for _, line := range d.Lines[d.Groups[i].Start:d.Groups[i].End] {
			if line.IsRule() || line.Key == robots.KeyContentSignal || line.Key == robots.KeyCrawlDelay {
				lines, hasRule = append(lines, line.Text), hasRule || line.IsRule()
			}
		}
	}
	if !hasRule {
		lines = append(lines, "Disallow:")
	}
	return lines
}
