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

// appendGroup adds a group at the end of the file.
func (d *draft) appendGroup(agents []string, lines ...string) {
	var group []string
	for _, agent := range agents {
		group = append(group, "User-agent: "+agent)
	}
	d.appended = append(d.appended, append(group, lines...))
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

// groupsByAgent returns the indexes of the groups that name each token.
func (d *draft) groupsByAgent() map[string][]int {
	groups := map[string][]int{}
	for i, g := range d.Groups {
		for _, agent := range g.Agents {
			if own := groups[agent]; len(own) == 0 || own[len(own)-1] != i {
				groups[agent] = append(own, i)
			}
		}
	}
	return groups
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
