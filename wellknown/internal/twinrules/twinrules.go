// Package twinrules works out the robots.txt rules that close the Markdown twin
// of every closed page.
//
// A twin is its page with another ending, so most rules treat the two alike.
// The exceptions are rules that look at the ending: a Disallow that reaches a
// page but not its twin, and an Allow that reaches a twin but not its page.
// Both are answered with a Disallow for just those twins. Since the longest
// rule wins, such a line can outgrow an Allow that outranked its source; that
// Allow is then repeated for the overlap, and so on up the ranks.
//
// No URL is ever opened. Patterns cannot tell a path from a query, so a line
// such as "/*.pdf.md$" also closes "/get?file=a.pdf.md".
package twinrules

import (
	"cmp"
	"slices"
	"strings"

	"example.org/agentready/internal/robots"
	"example.org/agentready/internal/twin"
)

// A form is one way in which the paths of a page and its twin end.
type form struct {
	page, twin string
	// advertised marks the forms that twin.Of gives, which are worth lines to keep open.
	advertised bool
}

var forms = []form{
	{page: "", twin: ".md", advertised: true},
	{page: ".html", twin: ".md"},
	{page: "/", twin: "/index.md", advertised: true},
	{page: "/", twin: "/index.html.md"},
}

func (f form) serves(r region) bool {
	return slices.Contains(twin.Pages(string(r.stem)+f.twin), string(r.stem)+f.page)
}

// Budget is the work left for one file, in bytes of pattern compared.
type Budget int

// FileBudget is under a second of work, and enough for thousands of rules that need a line.
const FileBudget Budget = 200 << 20

func (b *Budget) spend(bytes int) bool {
	const overhead = 32
	*b -= Budget(bytes + overhead)
	return *b > 0
}

// A rule's weight is the length of its pattern as written.
type rule struct {
	allow  bool
	glob   glob
	weight int
}

// A leak is a region in which an Allow matches the twins but not their pages.
type leak struct {
	region
	weight int
}

type planner struct {
	budget *Budget
	// The origin's rules.
	allows    []rule
	disallows map[string]bool
	leaks     map[form][]leak
	// weaker are the origin's Disallows that rank below the rule in hand.
	weaker []rule
	// Ours.
	closers, openers []rule
}

// Close returns the rules to add to one crawler's rules, or false if the
// budget runs out, which leaves CloseAll.
func Close(rules []robots.Rule, budget *Budget) ([]robots.Rule, bool) {
	// Repeating Allows is a courtesy, not worth more lines than this or more than half the budget.
	courtesy := 4*len(rules) + 32
	half := *budget / 2
	*budget -= half
	added, ok := plan(rules, &half, courtesy)
	*budget += max(half, 0)
	if ok {
		return added, true
	}
	return plan(rules, budget, 0)
}

// CloseAll returns two rules that close every twin, whatever the other rules say.
func CloseAll(rules []robots.Rule) []robots.Rule {
	longest := 0
	for _, r := range rules {
		if r.Allow {
			longest = max(longest, len(r.Pattern))
		}
	}
	return []robots.Rule{newRule(false, "/*.md", longest+1).written(), newRule(false, "/*.md?*", longest+1).written()}
}

// plan goes through the rules from the weakest to the strongest, letting each
// overrule what was added for those before it. It fails when the budget is
// spent, or when that takes more than maxRepeats lines; 0 repeats no Allow.
func plan(source []robots.Rule, budget *Budget, maxRepeats int) ([]robots.Rule, bool) {
	p := planner{budget: budget, disallows: map[string]bool{}, leaks: map[form][]leak{}}
	var rules []rule
	for _, r := range source {
		if !budget.spend(len(r.Pattern) * len(forms)) {
			return nil, false
		}
		next := rule{allow: r.Allow, glob: globOf(r.Pattern), weight: len(r.Pattern)}
		if !next.glob.startsWith('/') && !next.glob.startsWith('*') {
			continue
		}
		if r.Allow {
			p.allows = append(p.allows, next)
			p.findLeaks(next)
		} else {
			p.disallows[r.Pattern] = true
		}
		rules = append(rules, next)
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(a.rank(), b.rank()) })

	repeats := 0
	for _, r := range rules {
		switch {
		case !r.allow:
			for _, closed := range append(p.closeTwins(r), r) {
				repeated := p.overrule(closed, p.openers)
				p.closers, repeats = append(p.closers, repeated...), repeats+len(repeated)
			}
			p.weaker = append(p.weaker, r)
		case maxRepeats > 0:
			repeated := p.openTwins(r)
			p.openers, repeats = append(p.openers, repeated...), repeats+len(repeated)
		}
		if *budget <= 0 || repeats > maxRepeats {
			return nil, false
		}
	}
	var added []robots.Rule
	seen := map[rule]bool{}
	for _, r := range slices.Concat(p.openers, p.closers) {
		if !seen[r] {
			seen[r], added = true, append(added, r.written())
		}
	}
	return added, true
}

// regions is glob.regions for the pages or twins of one form, charged to the budget.
func (p *planner) regions(g glob, f form, tail string) []region {
	if !p.budget.spend(len(g) * strings.Count(string(g), "*")) {
		return nil
	}
	return slices.DeleteFunc(g.regions(tail), func(r region) bool { return !p.budget.spend(len(g)) || !f.serves(r) })
}

func (p *planner) findLeaks(allow rule) {
	for _, f := range forms {
		for _, r := range p.regions(allow.glob, f, f.twin) {
			if !allow.glob.covers(r.with(f.page)) {
				p.leaks[f] = append(p.leaks[f], leak{r, allow.weight})
			}
		}
	}
}

// openTwins returns the rules that give the pages of an Allow back the twins that our rules took.
func (p *planner) openTwins(allow rule) []rule {
	wanted := p.overrule(allow, p.closers)
	for _, f := range forms {
		for _, r := range p.regions(allow.glob, f, f.page) {
			if twins := r.with(f.twin); f.advertised && !allow.glob.covers(twins) {
				wanted = append(wanted, p.overrule(rule{allow: true, glob: twins}, p.closers)...)
			}
		}
	}
	return p.withoutRedundant(slices.DeleteFunc(wanted, func(r rule) bool { return p.exposes(r.glob, allow) }))
}

// exposes reports whether opening some URLs for an Allow might open one that a
// weaker Disallow closes, or the twin of one. Stronger ones have their turn later.
func (p *planner) exposes(urls glob, allow rule) bool {
	sources := []glob{urls}
	for _, f := range forms {
		for _, r := range p.regions(urls, f, f.twin) {
			sources = append(sources, r.with(f.page))
		}
	}
	return slices.ContainsFunc(sources, func(source glob) bool {
		return !allow.glob.covers(source) && slices.ContainsFunc(p.weaker, func(disallow rule) bool {
			return !p.budget.spend(len(source)) || disallow.glob.overlaps(source)
		})
	})
}

// closeTwins closes the twins of the pages that a Disallow closes, where it
// does not do so itself, and returns the rules that now hold for them.
func (p *planner) closeTwins(disallow rule) []rule {
	var needed []rule // with the least weight that will do
	for _, f := range forms {
		for _, r := range p.regions(disallow.glob, f, f.page) {
			if twins := r.with(f.twin); !disallow.glob.covers(twins) && !p.reopened(r.with(f.page), disallow) {
				needed = append(needed, rule{glob: twins, weight: p.strongestAllowBelow(disallow, twins) + 1})
			}
			for _, l := range p.leaks[f] {
				if !p.budget.spend(0) || l.weight < disallow.weight {
					continue
				}
				for _, query := range intersect(r.query, l.query, p.budget) {
					for _, stem := range intersect(r.stem, l.stem, p.budget) {
						if both := (region{stem, query}); f.serves(both) && !p.reopened(both.with(f.page), disallow) {
							needed = append(needed, rule{glob: both.with(f.twin), weight: l.weight + 1})
						}
					}
				}
			}
		}
	}
	needed = p.withoutRedundant(needed)
	for i, r := range needed {
		if weight := p.closedAlready(r.glob); weight >= r.weight {
			needed[i].weight = weight
		} else {
			needed[i] = newRule(false, r.glob, r.weight)
			p.closers = append(p.closers, needed[i])
		}
	}
	return needed
}

// reopened reports whether one Allow takes all of these pages back from a Disallow.
func (p *planner) reopened(pages glob, disallow rule) bool {
	return slices.ContainsFunc(p.allows, func(allow rule) bool {
		return !p.budget.spend(len(pages)) || allow.weight >= disallow.weight && allow.glob.covers(pages)
	})
}

func (p *planner) strongestAllowBelow(disallow rule, twins glob) (weight int) {
	for _, allow := range p.allows {
		if !p.budget.spend(len(twins)) {
			break
		}
		if weight < allow.weight && allow.weight < disallow.weight && allow.glob.overlaps(twins) {
			weight = allow.weight
		}
	}
	return weight
}

// closedAlready returns the weight of the longest Disallow that g's pattern starts with, or 0.
func (p *planner) closedAlready(g glob) int {
	pattern := g.pattern()
	for end := len(pattern); end > 0 && p.budget.spend(end); end-- {
		if p.disallows[pattern[:end]] {
			return end
		}
	}
	return 0
}

// overrule returns repeats of r for wherever one of the opposite rules has outgrown it.
func (p *planner) overrule(r rule, opposite []rule) []rule {
	var needed []rule
	for _, other := range opposite {
		if !p.budget.spend(0) || other.rank() < r.rank() {
			continue
		}
		for _, both := range intersect(r.glob, other.glob, p.budget) {
			weight := other.weight
			if !r.allow {
				weight++ // a tie goes to Allow
			}
			// Only a Disallow may be widened to gain weight.
			if repeat := newRule(r.allow, both, weight); !r.allow || repeat.glob == both {
				needed = append(needed, repeat)
			}
		}
	}
	return p.withoutRedundant(needed)
}

func (p *planner) withoutRedundant(rules []rule) []rule {
	subsumes := func(a, b rule) bool {
		return !p.budget.spend(len(b.glob)) || max(a.weight, len(a.glob.pattern())) >= b.weight && a.glob.covers(b.glob)
	}
	var kept []rule
	for _, r := range rules {
		if i := slices.IndexFunc(kept, func(k rule) bool { return subsumes(k, r) }); i >= 0 {
			kept[i].weight = max(kept[i].weight, r.weight)
			continue
		}
		kept = slices.DeleteFunc(kept, func(k rule) bool {
			redundant := subsumes(r, k)
			if redundant {
				r.weight = max(r.weight, k.weight)
			}
			return redundant
		})
		kept = append(kept, r)
	}
	return kept
}

// newRule returns a rule of at least the given weight. Weight is gained by
// repeating a star, so a glob that has none is widened by one at its start,
// where it can only take in more twins.
func newRule(allow bool, g glob, weight int) rule {
	if len(g.pattern()) < weight && !strings.Contains(string(g), "*") {
		g = "/*" + g[1:]
	}
	return rule{allow: allow, glob: g, weight: max(weight, len(g.pattern()))}
}

func (r rule) rank() int {
	if r.allow {
		return 2*r.weight + 1
	}
	return 2 * r.weight
}

func (r rule) written() robots.Rule {
	pattern := r.glob.pattern()
	star := strings.IndexByte(pattern, '*')
	if star < 0 {
		star = len(pattern)
	}
	return robots.Rule{Allow: r.allow, Pattern: pattern[:star] + strings.Repeat("*", r.weight-len(pattern)) + pattern[star:]}
}
