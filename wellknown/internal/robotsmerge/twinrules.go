package robotsmerge

import (
	"slices"
	"strings"

	"example.org/agentready/internal/robots"
)

// A twin is its page with ".md" or "index.md" at the end of the path, so most
// rules treat the two alike. One that marks the end of the path, with "$" or
// "?", misses the twin and is repeated for it.
//
// No URL is ever opened. A repeat is longer than its source, so it may outrank
// an Allow that its source did not: an open page then loses its twin, but can
// still be read at its own address. An Allow that spells out ".md" is the
// owner's word on those URLs, and nothing is added against it.

// budget is the work left for one file, in bytes of pattern compared.
type budget int

// fileBudget is under a second of work: a thousand Allows against a thousand Disallows.
const fileBudget budget = 100 << 20

// overlap reports whether some URL may match both rules. It errs towards yes,
// which is also its answer once the budget is spent.
func (b *budget) overlap(x, y robots.Rule) bool {
	const overhead = 32
	if *b -= budget(len(x.Pattern) + len(y.Pattern) + overhead); *b <= 0 {
		return true
	}
	if url, exact := strings.CutSuffix(x.Pattern, "$"); exact && !strings.Contains(url, "*") {
		return y.Matches(url)
	}
	xStart, yStart := before(x.Pattern, "*$"), before(y.Pattern, "*$")
	return strings.HasPrefix(xStart, yStart) || strings.HasPrefix(yStart, xStart)
}

// twinRules returns what to add to one crawler's rules, or false if that is too much work or text.
func twinRules(rules []robots.Rule, work *budget) ([]robots.Rule, bool) {
	var disallows, closers, openers []robots.Rule
	written, size := map[robots.Rule]bool{}, 0
	add := func(to *[]robots.Rule, rule robots.Rule) {
		if !written[rule] {
			written[rule], *to, size = true, append(*to, rule), size+len(rule.Pattern)
		}
	}
	for _, rule := range rules {
		written[rule] = true
		*work -= budget(len(rule.Pattern))
		if !rule.Allow {
			disallows = append(disallows, rule)
		}
	}
	for _, disallow := range disallows {
		if repeat, ok := forTwins(disallow); ok {
			add(&closers, repeat)
		}
	}
	closing := slices.Concat(disallows, closers)
	for _, allow := range rules {
		if !allow.Allow || !matchesTwinsByChance(allow) {
			continue
		}
		for _, disallow := range closing {
			if work.overlap(disallow, allow) && allow.Outranks(disallow) {
				add(&closers, takeBack(allow, disallow, ".md?"))
				if !strings.Contains(disallow.Pattern, "?") {
					add(&closers, takeBack(allow, disallow, ".md$"))
				}
			}
			if *work <= 0 || size > robots.MaxSize {
				return nil, false
			}
		}
	}
	if *work <= 0 {
		return nil, false
	}
	// An Allow for one path is repeated where that undoes our lines and none of
	// the origin's. That is not worth more than half the budget.
	for _, allow := range rules {
		repeat, ok := forTwins(allow)
		path := before(allow.Pattern, "?$")
		// The twin of /index is also that of /, which may be closed.
		if !ok || !allow.Allow || strings.Contains(path, "*") || strings.HasSuffix(path, "/index") || *work <= fileBudget/2 {
			continue
		}
		meets := func(other robots.Rule) bool { return work.overlap(repeat, other) }
		overrules := func(other robots.Rule) bool { return meets(other) && repeat.Outranks(other) }
		if slices.ContainsFunc(closers, meets) && !slices.ContainsFunc(disallows, overrules) {
			add(&openers, repeat)
		}
	}
	// Allows come first, for parsers that take the first match.
	return append(openers, closers...), true
}

// forTwins returns the rule as it reads for twins, if it marks the end of a page's path.
func forTwins(rule robots.Rule) (robots.Rule, bool) {
	path := before(rule.Pattern, "?$")
	end := rule.Pattern[len(path):]
	if end == "" || path == "" || path[0] != '/' && path[0] != '*' || strings.HasSuffix(path, "*") || strings.HasSuffix(path, ".md") {
		return robots.Rule{}, false
	}
	if strings.HasSuffix(path, "/") {
		path += "index"
	}
	rule.Pattern = path + ".md" + end
	return rule, true
}

// matchesTwinsByChance reports whether a rule names part of a twin's ending,
// as "/index" and "/*.*" do, and so may match a twin but not its page.
func matchesTwinsByChance(rule robots.Rule) bool {
	const ending = "/index.md"
	byChance := false
	for piece := range strings.SplitSeq(before(rule.Pattern, "?$"), "*") {
		if strings.HasSuffix(piece, ".md") {
			return false
		}
		last := piece[max(0, strings.LastIndexAny(piece, "/.")):]
		byChance = byChance || last != "" && last != "/" && strings.Contains(ending, last)
	}
	return byChance
}

// takeBack returns a rule that closes the twins that an Allow wins by chance from a Disallow.
func takeBack(allow, disallow robots.Rule, end string) robots.Rule {
	if strings.ContainsAny(strings.TrimSuffix(allow.Pattern, "*"), "*?$") {
		return outranking(len(allow.Pattern), max(stem(allow), stem(disallow)), end) // one stem starts with the other
	}
	// A plain prefix wins the twin of one path.
	page := stem(allow)
	if strings.TrimSuffix(allow.Pattern, "*") == page {
		page = page[:strings.LastIndex(page, "/")+1] + "index"
	}
	return robots.Rule{Pattern: page + end}
}

// stem returns what comes before the ".md" at the start of every twin that a rule bears on.
func stem(rule robots.Rule) string {
	start := before(rule.Pattern, "*?$")
	for _, part := range []string{".md", ".m", "."} {
		if cut, ok := strings.CutSuffix(start, part); ok {
			return cut
		}
	}
	return max(start, "/")
}

// closeAllTwins returns two rules that close every twin, whatever the other rules say.
func closeAllTwins(rules []robots.Rule) []robots.Rule {
	longest := 0
	for _, rule := range rules {
		if rule.Allow {
			longest = max(longest, len(rule.Pattern))
		}
	}
	return []robots.Rule{outranking(longest, "/", ".md?"), outranking(longest, "/", ".md$")}
}

// outranking returns a Disallow for start*end. Since the longest rule wins, the star is repeated until it beats length.
func outranking(length int, start, end string) robots.Rule {
	return robots.Rule{Pattern: start + strings.Repeat("*", max(1, length+1-len(start)-len(end))) + end}
}

// before returns a pattern up to the first of the marks.
func before(pattern, marks string) string {
	if i := strings.IndexAny(pattern, marks); i >= 0 {
		return pattern[:i]
	}
	return pattern
}
