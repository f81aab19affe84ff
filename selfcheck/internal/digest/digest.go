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
	"strings"
)

// hashBytes is ample for telling one answer from the one before.
const hashBytes = 8

var (
	// passingName matches the members whose value belongs to one answer.
	passingName = regexp.MustCompile(`(?i:nonce|csrf|timestamp|(?:req|request|trace|span|correlation|ray)[-_]?id$)` +
		`|(?i:^(?:ts|now|date|(?:server|current|response)?[-_]?time|uptime.*|took|elapsed.*|latency.*|iat|nbf|exp|jti|expires|generated|(?:last)?[-_]?(?:updated|modified))$)` +
		`|[-_]at$|[a-z]At$`)
	// passingText leaves a date without a time alone, since APIs and MCP use those as versions.
	passingText = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?[-+]\d\d:?\d\d)?` +
		`|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [\w ]{6,12} \d\d:\d\d:\d\d` +
		`|\b\d\d:\d\d:\d\d(?:\.\d+)?` +
		`|\b(?:1[6-9]|2[01])\d{8}(?:\d{3}){0,3}(?:\.\d+)?\b` + // Unix time, from seconds to nanoseconds
		`|(?i:\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)` +
		`|(?i:(?:nonce|csrf[-_]?token|(?:request|trace)[-_ ]?id)["']?(?: content| value)? ?[=:>] ?["']?[\w+/=-]+)`)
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
		return Bytes(passingText.ReplaceAll(lines, nil)), ""
	}
	if names := outline(value); names != nil {
		shape = encoded(names)
	}
	return encoded(steady(value)), shape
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

// steady blanks what passes, in place.
func steady(value any) any {
	switch v := value.(type) {
	case string:
		return passingText.ReplaceAllString(v, "")
	case json.Number:
		return []string{passingText.ReplaceAllString(string(v), "")}
	case []any:
		for i := range v {
			v[i] = steady(v[i])
		}
	case map[string]any:
		for name, member := range v {
			switch member.(type) {
			case string, json.Number:
				if passingName.MatchString(name) {
					member = nil
				}
			}
			v[name] = steady(member)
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
				v[name] = steady(member)
			}
		}
		sortSets(v)
	}
	return value
}
