package caddymodule

import (
	"iter"
	"net/http"
	"regexp"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
)

// addedLines are the lines that request_header may have added to a request before
// the handler, by field. A field with none has a value that cannot be told again.
type addedLines http.Header

var fleetingPlaceholder = regexp.MustCompile(`\{(time\.|http\.request\.duration)`)

// afterEdit returns the placement behind a request_header directive.
func (p placement) afterEdit(edit *headers.HeaderOps) placement {
	p.requestEdits = append(slices.Clip(p.requestEdits), edit)
	for name, values := range fieldsSetBy(edit) {
		if slices.ContainsFunc(values, fleetingPlaceholder.MatchString) {
			p.fleetingFields = append(slices.Clip(p.fleetingFields), name)
		}
	}
	return p
}

// linesAdded must be called before the request is passed on, which changes its placeholders.
func (p placement) linesAdded(repl *caddy.Replacer) addedLines {
	if len(p.requestEdits) == 0 {
		return nil
	}
	added := addedLines{}
	for _, edit := range p.requestEdits {
		applied := http.Header{}
		edit.ApplyTo(applied, repl)
		for name, lines := range applied {
			added[name] = append(added[name], lines...)
		}
	}
	for _, name := range p.fleetingFields {
		added[name] = nil
	}
	return added
}

// removeFrom takes the lines out of a header. They were meant for one path, and are
// added again if they apply to another. Whether a rule applied shows only in the
// header: what differs from its value is the client's.
func (a addedLines) removeFrom(header http.Header) {
	for name, lines := range a {
		kept := slices.DeleteFunc(header[name], func(line string) bool { return lines == nil || slices.Contains(lines, line) })
		if header[name] = kept; len(kept) == 0 {
			delete(header, name)
		}
	}
}

// unrewrittenHost returns the Host that the client sent, given the one that the handler sees.
func (p placement) unrewrittenHost(seen string) (host string, known bool) {
	if !slices.ContainsFunc(p.requestEdits, setsHost) {
		return seen, true
	}
	return p.hosts[0], len(p.hosts) == 1 && isLiteral(p.hosts[0])
}

func setsHost(edit *headers.HeaderOps) bool { return hostSetBy(edit) != nil }

func hostSetBy(edit *headers.HeaderOps) []string {
	for name, values := range fieldsSetBy(edit) {
		if name == "Host" {
			return values
		}
	}
	return nil
}

// fieldsSetBy yields each field that edit sets or adds to, with its values as configured.
func fieldsSetBy(edit *headers.HeaderOps) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for _, fields := range [...]http.Header{edit.Set, edit.Add} {
			for name, values := range fields {
				if !yield(http.CanonicalHeaderKey(name), values) {
					return
				}
			}
		}
	}
}
