package robotsmerge

import (
	"fmt"
	"slices"

	"example.org/agentready/internal/robots"
)

const twinsComment = "# The Markdown copies of pages that are closed here"

// An audience is the agents that are named by the same groups, and so obey the same rules.
type audience struct {
	groups []int
	agents []string
}

// twinCloser is the editing step that closes the twins of closed pages.
type twinCloser struct {
	// brief closes all twins, in two lines, to any audience that needs a line.
	brief bool
	// closedAll says that some audience had all twins closed.
	closedAll bool
}

// edit adds each audience's rules to a group that only it reads, or else to a new one.
func (c *twinCloser) edit(d *draft) {
	audiences, audienceOf := d.audiences()
	exclusive := map[*audience]robots.Group{}
	for _, g := range d.Groups {
		if len(g.Agents) > 0 && d.hasRule(g) && !slices.ContainsFunc(g.Agents, func(agent string) bool { return audienceOf[agent] != audienceOf[g.Agents[0]] }) {
			exclusive[audienceOf[g.Agents[0]]] = g
		}
	}
	work := fileBudget
	size := 0
	for _, a := range audiences {
		if size > 2*robots.MaxSize {
			return // even compacted, this result will be refused as too long
		}
		var rules []robots.Rule
		for _, i := range a.groups {
			rules = append(rules, d.Groups[i].Rules...)
		}
		added, ok := twinRules(rules, &work)
		if !ok || c.brief && len(added) > 0 {
			added, c.closedAll = closeAllTwins(rules), true
		}
		lines := ruleLines(added)
		if len(lines) == 0 {
			continue
		}
		for _, line := range lines {
			size += len(line)
		}
		lines = slices.Insert(lines, 0, twinsComment)
		if g, ok := exclusive[a]; ok {
			d.insertAfter(d.last(g, robots.KeyAllow, robots.KeyDisallow), lines...)
		} else {
			d.addGroup(a.agents, lines...)
		}
	}
}

// audiences returns the audiences in the file's order, and each token's.
func (d *draft) audiences() ([]*audience, map[string]*audience) {
	var (
		audiences  []*audience
		groupsOf   = d.GroupsByAgent()
		byGroups   = map[string]*audience{}
		audienceOf = map[string]*audience{}
	)
	for _, line := range d.Lines {
		token := robots.Token(line.Value)
		if line.Key != robots.KeyUserAgent || token == "" || audienceOf[token] != nil {
			continue
		}
		key := fmt.Sprint(groupsOf[token])
		if byGroups[key] == nil {
			byGroups[key] = &audience{groups: groupsOf[token]}
			audiences = append(audiences, byGroups[key])
		}
		audienceOf[token] = byGroups[key]
		audienceOf[token].agents = append(audienceOf[token].agents, line.Value)
	}
	return audiences, audienceOf
}
