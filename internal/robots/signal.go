package robots

import (
	"regexp"
	"slices"
	"strings"
)

// Signal is the value of a Content-Signal line or header.
type Signal struct {
	// Path is the pattern of the paths it covers, or "" for the whole site.
	Path        string
	Preferences []Preference
}

// Preference is one key=value of a signal, in lower case.
type Preference struct {
	Key, Value string
}

var preferencePattern = regexp.MustCompile(`([a-z][a-z0-9_-]*)[ \t]*=[ \t]*([a-z0-9_-]+)`)

// ParseSignal reads "[/path ]key=value, ...". It keeps unknown keys and skips
// what is not a key=value.
func ParseSignal(value string) Signal {
	var signal Signal
	if value = strings.TrimSpace(value); strings.HasPrefix(value, "/") || strings.HasPrefix(value, "*") {
		signal.Path = strings.Fields(value)[0]
		value = value[len(signal.Path):]
	}
	for _, match := range preferencePattern.FindAllStringSubmatch(strings.ToLower(value), -1) {
		signal.Preferences = append(signal.Preferences, Preference{Key: match[1], Value: match[2]})
	}
	return signal
}

// String returns the signal as the value of a line.
func (s Signal) String() string {
	pairs := make([]string, len(s.Preferences))
	for i, p := range s.Preferences {
		pairs[i] = p.Key + "=" + p.Value
	}
	return strings.TrimSpace(s.Path + " " + strings.Join(pairs, ", "))
}

// Scope returns the paths that the signal covers, as a rule. No path and "/" are the same scope.
func (s Signal) Scope() Rule {
	if rule := NewRule(true, s.Path); !rule.matchesEverything() {
		return rule
	}
	return Rule{Allow: true, Pattern: "/"}
}

// SignalAt returns the preferences that hold at a path, as a signal with no
// path. For each key the longest matching path wins, then the later signal.
func SignalAt(signals []Signal, path string) Signal {
	path = NormalizePath(path)
	var (
		result  Signal
		lengths []int
	)
	for _, signal := range signals {
		scope := signal.Scope()
		if !scope.Matches(path) {
			continue
		}
		for _, p := range signal.Preferences {
			i := slices.IndexFunc(result.Preferences, func(q Preference) bool { return q.Key == p.Key })
			switch {
			case i < 0 && len(lengths) < maxSignalKeys:
				result.Preferences, lengths = append(result.Preferences, p), append(lengths, len(scope.Pattern))
			case i >= 0 && len(scope.Pattern) >= lengths[i]:
				result.Preferences[i], lengths[i] = p, len(scope.Pattern)
			}
		}
	}
	return result
}

// And returns the signal for text from two pages: a refusal by either, and what else both say.
func (s Signal) And(other Signal) Signal {
	var both Signal
	for _, p := range slices.Concat(s.Preferences, other.Preferences) {
		holds := p.Value == "no" || slices.Contains(s.Preferences, p) && slices.Contains(other.Preferences, p)
		if holds && !slices.Contains(both.Preferences, p) && len(both.Preferences) < maxSignalKeys {
			both.Preferences = append(both.Preferences, p)
		}
	}
	return both
}

// maxSignalKeys bounds a signal that becomes a header. Four keys are defined.
const maxSignalKeys = 16
