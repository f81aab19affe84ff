package twinrules

import (
	"strings"

	"example.org/agentready/internal/robots"
)

// A glob is a robots.txt pattern that must match a whole string: the open end
// that a pattern implies is an explicit "*", and no two stars are adjacent.
type glob string

func globOf(pattern string) glob {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	if !anchored {
		pattern += "*"
	}
	for strings.Contains(pattern, "**") {
		pattern = strings.ReplaceAll(pattern, "**", "*")
	}
	return glob(pattern)
}

func (g glob) pattern() string {
	if open, ok := strings.CutSuffix(string(g), "*"); ok {
		return open
	}
	return string(g) + "$"
}

func (g glob) startsWith(c byte) bool { return g != "" && g[0] == c }

// covers reports whether g matches everything that other does. It reads other
// as a path, in which a star is a character that only a star can match.
func (g glob) covers(other glob) bool {
	return (g == "" || g[0] == '*' || other.startsWith(g[0])) &&
		robots.Rule{Pattern: string(g) + "$"}.Matches(string(other))
}

// overlaps reports whether some string matches both globs. When both have a
// star, only their two ends can conflict.
func (g glob) overlaps(other glob) bool {
	a, b := string(g), string(other)
	i, j := strings.IndexByte(a, '*'), strings.IndexByte(b, '*')
	switch {
	case i < 0:
		return other.covers(g)
	case j < 0:
		return g.covers(other)
	case a[:min(i, j)] != b[:min(i, j)]:
		return false
	}
	a, b = a[strings.LastIndexByte(a, '*')+1:], b[strings.LastIndexByte(b, '*')+1:]
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}

// intersect returns globs that together match what both a and b match. The
// answer is incomplete once the budget is spent.
func intersect(a, b glob, budget *Budget) []glob {
	const passes = 8 // over the two globs, in the comparisons below
	switch {
	case !budget.spend(passes*(len(a)+len(b))) || !a.overlaps(b):
		return nil
	case a.covers(b):
		return []glob{b}
	case b.covers(a):
		return []glob{a}
	case b[0] == '*' && a[0] != '*':
		a, b = b, a
	}
	var rests, result []glob
	switch {
	case a[0] != '*':
		rests = intersect(a[1:], b[1:], budget)
	case b[0] != '*': // the star is empty, or takes b's next character
		result, rests = intersect(a[1:], b, budget), intersect(a, b[1:], budget)
	default: // one star or the other ends first
		rests = append(intersect(a[1:], b, budget), intersect(a, b[1:], budget)...)
	}
	for _, rest := range rests {
		if b[0] != '*' || !rest.startsWith('*') {
			rest = b[:1] + rest
		}
		budget.spend(passes * len(rest))
		result = append(result, rest)
	}
	return result
}

// after returns what may be left of g once it has matched text.
func (g glob) after(text string) []glob {
	switch {
	case text == "":
		return []glob{g}
	case g.startsWith('*'):
		return append(g.after(text[1:]), g[1:].after(text)...)
	case g.startsWith(text[0]):
		return g[1:].after(text[1:])
	}
	return nil
}

// A region is the set of URLs stem + tail + query, for some ending of the path.
type region struct {
	stem glob
	// query is empty or starts with "?".
	query glob
}

func (r region) with(tail string) glob { return r.stem + glob(tail) + r.query }

// regions returns every way in which g matches a URL whose path ends in tail.
func (g glob) regions(tail string) []region {
	var regions []region
	for i := 0; i <= len(g); i++ {
		stem := g[:i]
		switch {
		case i > 0 && g[i-1] == '?':
			return regions
		case i > 0 && g[i-1] == '*':
			continue // the star was shared with the tail in the round before
		case g[i:].startsWith('*'):
			stem = g[:i+1]
		}
		for _, rest := range g[i:].after(tail) {
			if rest.startsWith('*') {
				regions = append(regions, region{stem, "?" + rest})
				rest = rest[1:]
			}
			if rest == "" || rest[0] == '?' {
				regions = append(regions, region{stem, rest})
			}
		}
	}
	return regions
}
