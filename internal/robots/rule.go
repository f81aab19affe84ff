package robots

import (
	"strconv"
	"strings"
)

// Rule is an Allow or Disallow line.
type Rule struct {
	Allow bool
	// Pattern is escaped as NormalizePath escapes paths, so "*" is always a
	// wildcard and "$" always the end. Its length is its precedence.
	Pattern string
}

// NewRule returns the rule for a pattern as written in a file.
func NewRule(allow bool, pattern string) Rule {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	pattern = normalize(pattern, true)
	if anchored {
		pattern += "$"
	}
	return Rule{Allow: allow, Pattern: pattern}
}

// Outranks reports whether the rule wins where both match: the longer does, and a tie goes to Allow.
func (r Rule) Outranks(other Rule) bool {
	return len(r.Pattern) > len(other.Pattern) || len(r.Pattern) == len(other.Pattern) && r.Allow
}

// Matches reports whether the rule covers a path from NormalizePath. Taking
// each literal at its first occurrence is enough, so it never backtracks.
func (r Rule) Matches(path string) bool {
	pattern, anchored := strings.CutSuffix(r.Pattern, "$")
	literal, pattern, wild := strings.Cut(pattern, "*")
	path, ok := strings.CutPrefix(path, literal)
	if !ok || !wild {
		return ok && (!anchored || path == "")
	}
	for wild {
		literal, pattern, wild = strings.Cut(pattern, "*")
		if !wild && anchored {
			return strings.HasSuffix(path, literal)
		}
		if _, path, ok = strings.Cut(path, literal); !ok {
			return false
		}
	}
	return true
}

func (r Rule) matchesEverything() bool {
	pattern := r.Pattern
	if strings.HasSuffix(pattern, "*$") {
		pattern = strings.TrimSuffix(pattern, "$")
	}
	pattern = strings.Trim(pattern, "*")
	return pattern == "" || pattern == "/"
}

// NormalizePath gives a path the one spelling in which it is compared (RFC
// 9309, section 2.2.2): unreserved characters bare, other escapes in upper
// case, and non-ASCII bytes, spaces, "*" and "$" escaped.
func NormalizePath(path string) string {
	if path == "" {
		return "/"
	}
	return normalize(path, false)
}

func normalize(s string, keepWildcards bool) string {
	const hex = "0123456789ABCDEF"
	var out strings.Builder
	out.Grow(len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		escape := c <= ' ' || c >= 0x7f || c == '$' || c == '%' || c == '*' && !keepWildcards
		if c == '%' && i+2 < len(s) {
			if decoded, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c = byte(decoded)
				escape = !isUnreserved(c)
				i += 2
			}
		}
		if escape {
			out.Write([]byte{'%', hex[c>>4], hex[c&0xf]})
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

func isUnreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		c == '-' || c == '.' || c == '_' || c == '~'
}
