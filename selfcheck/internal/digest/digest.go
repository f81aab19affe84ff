// Package digest hashes answers so that two which say the same get the same
// hash, whatever their timestamps, nonces, request IDs and order of members.
package digest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// hashBytes is ample for telling one answer from the one before.
	hashBytes = 8
	// clockReach allows for an answer that was cached, or that says when it expires.
	clockReach = time.Hour
)

var (
	// passingName matches the members whose value belongs to one answer.
	passingName = regexp.MustCompile(`(?i:nonce|csrf|timestamp|(?:req|request|trace|span|correlation|ray)[-_]?id$)` +
		`|(?i:^(?:ts|now|date|(?:server|current|response)?[-_]?time|uptime.*|took|elapsed.*|latency.*|iat|nbf|exp|jti|expires|generated|(?:last)?[-_]?(?:updated|modified))$)` +
		`|[-_]at$|[a-z]At$`)
	// passingText leaves a date without a time alone, since APIs and MCP use those as versions.
	passingText = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?[-+]\d\d:?\d\d)?` +
		`|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [\w ]{6,12} \d\d:\d\d:\d\d` +
		`|\b\d\d:\d\d:\d\d(?:\.\d+)?` +
		`|(?i:\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)` +
		`|(?i:(?:nonce|csrf[-_]?token|(?:request|trace)[-_ ]?id)["']?(?: content| value)? ?[=:>] ?["']?[\w+/=-]+)`)
	// unixLike matches what could be a Unix time, from seconds to nanoseconds, and the word before it.
	unixLike = regexp.MustCompile(`((?:[A-Za-z][\w-]*)?)\W{0,4}\b((?:1[6-9]|2[01])\d{8})(?:\d{3}){0,3}(?:\.\d+)?\b`)
	// timeName matches a name that ends in a word of time, or in one and a unit.
	timeName = regexp.MustCompile(`(?:(?i:time|stamp|date|epoch|unix|since|until|expir(?:y|es|ation)|reset|seen|built|sync` +
		`|(?:creat|updat|modifi|generat|publish|start|check|deploy|issu|refresh|sync)ed|(?:^|[-_])(?:at|ts))|[a-z](?:At|Ts))` +
		`(?i:[-_]?(?:on|utc|[mun]?s|secs?|seconds|millis))?$`)
)

// Bytes hashes data as it is.
func Bytes(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:hashBytes])
}

// Answer hashes a text. If that is a JSON object, shape is a hash of the names
// of its members alone, leaving out those in lists, which come and go with the data.
func Answer(text []byte) (hash, shape string) {
	value, ok := decode(text)
	if !ok {
		lines := bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\r\n"), []byte("\n"))
		return Bytes([]byte(steadyText("", string(lines)))), ""
	}
	if names := outline(value); names != nil {
		shape = encoded(names)
	}
	return encoded(steady("", value)), shape
}

// Schema hashes a JSON Schema without the prose that is only for its readers.
func Schema(text []byte) string {
	value, _ := decode(text)
	return encoded(withoutProse(value))
}

func decode(text []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid(text) && decoder.Decode(&value) == nil
	return value, ok
}

// encoded relies on Marshal to sort members.
func encoded(value any) string {
	text, _ := json.Marshal(value) // it was decoded from JSON
	return Bytes(text)
}

// steadyText blanks what passes in a text, which may be the value of a named
// member. An ID, a count or a price can look like a Unix time, so a number is
// taken for one only if it is called a time or is near the present.
func steadyText(name, text string) string {
	return unixLike.ReplaceAllStringFunc(passingText.ReplaceAllString(text, ""), func(match string) string {
		parts := unixLike.FindStringSubmatch(match)
		seconds, _ := strconv.ParseInt(parts[2], 10, 64) // ten digits
		if timeName.MatchString(name) || timeName.MatchString(parts[1]) || time.Since(time.Unix(seconds, 0)).Abs() < clockReach {
			return parts[1]
		}
		return match
	})
}

// steady blanks what passes in the value of a member, in place.
func steady(name string, value any) any {
	switch v := value.(type) {
	case string:
		return steadyText(name, v)
	case json.Number:
		return []string{steadyText(name, string(v))}
	case []any:
		for i := range v {
			v[i] = steady(name, v[i])
		}
	case map[string]any:
		for name, member := range v {
			switch member.(type) {
			case string, json.Number:
				if passingName.MatchString(name) {
					member = nil
				}
			}
			v[name] = steady(name, member)
		}
		sortSets(v)
	}
	return value
}

// sortSets orders the lists that JSON Schema reads as sets.
func sortSets(object map[string]any) {
	for _, name := range []string{"required", "enum", "type"} {
		set, _ := object[name].([]any)
		slices.SortStableFunc(set, func(a, b any) int {
			first, _ := a.(string)
			second, _ := b.(string)
			return strings.Compare(first, second)
		})
	}
}

func outline(value any) map[string]any {
	object, ok := value.(map[string]any)
	if !ok {
		return nil
	}
	names := make(map[string]any, len(object))
	for name, member := range object {
		names[name] = outline(member)
	}
	return names
}

func withoutProse(value any) any {
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			withoutProse(element)
		}
	case map[string]any:
		// A property that is called description has an object for its value.
		maps.DeleteFunc(v, func(name string, member any) bool {
			_, isText := withoutProse(member).(string)
			return isText && (name == "description" || name == "title" || name == "$comment" || name == "$schema")
		})
		// Only these may hold the time of day. A bound that looks like one is still a bound.
		for _, name := range []string{"default", "example", "examples"} {
			if member, ok := v[name]; ok {
				v[name] = steady(name, member)
			}
		}
		sortSets(v)
	}
	return value
}
