package caddymodule

import (
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
)

// undoEdits removes the lines that request_header added before the handler. They
// were meant for one path, and are added again if they apply to another. Whether
// a rule applied shows only in the header: what differs from its value is the client's.
func (p placement) undoEdits(header http.Header, repl *caddy.Replacer) {
	for _, edit := range slices.Backward(p.requestEdits) {
		added := http.Header{}
		edit.ApplyTo(added, repl)
		for name, lines := range added {
			kept := slices.DeleteFunc(header[name], func(line string) bool { return slices.Contains(lines, line) })
			if header[name] = kept; len(kept) == 0 {
				delete(header, name)
			}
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

func setsHost(edit *headers.HeaderOps) bool {
	for _, fields := range []http.Header{edit.Set, edit.Add} {
		for name := range fields {
			if http.CanonicalHeaderKey(name) == "Host" {
				return true
			}
		}
	}
	return false
}
