package robotsmerge

import (
	"bytes"
	"slices"
	"strings"

	"example.org/agentready/internal/robots"
)

// A draft is a parsed file with pending edits. Line indexes stay those of the parsed file.
type draft struct {
	*robots.File
	replaced map[int]string
	inserted map[int][]string
	appended [][]string
}

func newDraft(text []byte) *draft {
	return &draft{File: robots.Parse(text), replaced: map[int]string{}, inserted: map[int][]string{}}
}

func (d *draft) insertAfter(line int, lines ...string) {
	d.inserted[line] = append(d.inserted[line], lines...)
}

// addGroup adds a group at the end of the file, or else above a last group
// that has no rule. That one would join a group below it, and ending it with an
// empty rule would open the site to crawlers that now skip it and obey "*".
func (d *draft) addGroup(agents []string, lines ...string) {
	var group []string
	for _, agent := range agents {
		group = append(group, "User-agent: "+agent)
	}
	group = append(group, lines...)
	if len(d.Groups) == 0 || d.hasRule(d.Groups[len(d.Groups)-1]) {
		d.appended = append(d.appended, group)
		return
	}
	d.insertAfter(d.Groups[len(d.Groups)-1].Start-1, append(group, "")...)
}

func (d *draft) hasRule(g robots.Group) bool {
	return slices.ContainsFunc(d.Lines[g.Start:g.End], robots.Line.IsRule)
}

// last returns the index of the group's last line with one of the keys, or -1.
func (d *draft) last(g robots.Group, keys ...robots.Key) int {
	for i := g.End - 1; i >= g.Start; i-- {
		if slices.Contains(keys, d.Lines[i].Key) {
			return i
		}
	}
	return -1
}

func (d *draft) bytes() []byte {
	var out bytes.Buffer
	write := func(lines ...string) {
		for _, line := range lines {
			out.WriteString(line)
			out.WriteByte('\n')
		}
	}
	write(d.inserted[-1]...)
	for i, line := range d.Lines {
		text, replaced := d.replaced[i]
		if !replaced {
			text = line.Text
		}
		write(text)
		write(d.inserted[i]...)
	}
	for _, block := range d.appended {
		if out.Len() > 0 && !bytes.HasSuffix(out.Bytes(), []byte("\n\n")) {
			write("")
		}
		write(block...)
	}
	return out.Bytes()
}

// compact drops all that no crawler reads: comments, blank lines and optional spaces.
func compact(text []byte) []byte {
	var out bytes.Buffer
	for _, line := range robots.Parse(text).Lines {
		content, _, _ := strings.Cut(line.Text, "#")
		if key, _, found := strings.Cut(content, ":"); found {
			content = strings.TrimSpace(key) + ":" + line.Value
		}
		if content = strings.TrimSpace(content); content != "" {
			out.WriteString(content + "\n")
		}
	}
	return out.Bytes()
}

func ruleLines(rules []robots.Rule) []string {
	lines := make([]string, len(rules))
	for i, rule := range rules {
		lines[i] = "Disallow: " + rule.Pattern
		if rule.Allow {
			lines[i] = "Allow: " + rule.Pattern
		}
	}
	return lines
}
