package selfcheck

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"

	exactjson "sigs.k8s.io/json"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/netguard"
	"example.org/agentready/selfcheck/internal/fetch"
)

// A document is the answer to a request for a file that is not a page.
type document struct {
	*fetch.Response
	// catchAll says that the site gives the same answer for the home page or a
	// made-up path, or the bare 200 of a server that has no route for the request.
	catchAll bool
	// ownPage says that the answer is HTML, and not what a made-up path gets.
	ownPage bool
	// miscased is set by decode if a member was passed over for its letter case.
	miscased bool
}

// name is how a summary calls the document.
func (d document) name() string { return clip(d.Asked.EscapedPath()) }

// exists reports whether the site sent a file of its own. If not, the finding says why.
func (d document) exists() (finding, bool) {
	f, ok := arrived(d.name(), d.Response)
	switch {
	case ok && d.catchAll:
		return fail(Absent, "%s is not a file of its own: the site seems to have a catch-all that gives 200 for any path.", d.name()).from(d.Response), false
	case ok && d.IsHTML():
		return fail(Absent, "%s answers with a page, not the file, as a catch-all would.", d.name()).from(d.Response), false
	}
	return f, ok
}

// unseen returns the finding for the first of the documents that could not be
// asked for. What it might have named is then unknown, not absent.
func unseen(docs []document) (finding, bool) {
	for _, doc := range docs {
		if f, _ := doc.exists(); f.status == CouldNotRun {
			return f, true
		}
	}
	return finding{}, false
}

// arrived reports whether a response is a 200. If not, the finding tells a
// thing that is absent from one that could not be had.
func arrived(name string, resp *fetch.Response) (finding, bool) {
	var f finding
	vendor := challenge(resp)
	switch status := resp.Status; {
	case errors.Is(resp.Err, netguard.ErrPrivate):
		f = fail(Unreachable, "%s leads to %s, a private address that the scan does not follow.", name, clip(resp.URL.Host))
	case errors.Is(resp.Err, fetch.ErrRedirect), errors.Is(resp.Err, fetch.ErrEncoding):
		f = fail(Malformed, "%s has a %v.", name, resp.Err)
	case resp.Err != nil:
		f = couldNotRun("%s could not be fetched: %v.", name, resp.Err)
	case vendor != "":
		f = couldNotRun("%s is behind a bot challenge (%s), which agents may be getting too.", name, vendor)
	case status == http.StatusOK:
		return f.from(resp), true
	case slices.Contains(passingTrouble, status):
		f = couldNotRun("%s answers %s, so it could not be judged.", name, httpfield.StatusLine(status))
	case status >= http.StatusInternalServerError:
		f = fail(Unreachable, "%s answers %s.", name, httpfield.StatusLine(status))
	default:
		f = fail(Absent, "%s answers %s.", name, httpfield.StatusLine(status))
	}
	return f.from(resp), false
}

// passingTrouble is how a proxy reports a timeout, a refused connection or too
// much haste. None of them says anything about the file.
var passingTrouble = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests,
	http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// decode reads the document as a JSON object into v.
func (d *document) decode(v any) (finding, bool) {
	if f, ok := d.exists(); !ok {
		return f, false
	}
	if d.Truncated {
		return d.malformed("is larger than %d MiB", maxDocumentBytes>>20), false
	}
	text := d.Text()
	anyCase := reflect.New(reflect.TypeOf(v).Elem()).Interface()
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, anyCase)); ok {
		line := 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
		return d.malformed("is not JSON: line %d: %v", line, syntax), false
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return d.malformed("is not a JSON object"), false
	}
	unmarshal(text, v)
	d.miscased = !reflect.DeepEqual(v, anyCase)
	return finding{}, true
}

// unmarshal matches names exactly, as agents do and encoding/json does not. A
// member of the wrong type stays empty, for the judge to name as missing.
func unmarshal(text []byte, v any) { _ = exactjson.UnmarshalCaseSensitivePreserveInts(text, v) }

func (d document) malformed(format string, args ...any) finding {
	f := fail(Malformed, "%s %s.", d.name(), fmt.Sprintf(format, args...)).from(d.Response)
	if d.miscased {
		f.summary += " A member's name is in the wrong letter case."
	}
	return f
}

// passes returns a pass, with a warning unless the document has one of the
// media types. The first is the one to advise.
func (d document) passes(summary string, mediaTypes ...string) finding {
	f := pass("%s", summary).from(d.Response)
	if !slices.Contains(mediaTypes, d.MediaType()) {
		f.warn("%s is sent as %s; strict clients want %s.", d.name(), typeOf(d.Response), mediaTypes[0])
	}
	return f
}

func typeOf(resp *fetch.Response) string { return cmp.Or(clip(resp.MediaType()), "no media type") }

const jsonType = "application/json"

func isWebAddress(text string) bool { return fetch.Resolve(new(url.URL), text) != nil }

// A member is one thing that a document must have.
type member struct {
	name    string
	present bool
}

// lacking names the members that are not present, or returns "".
func lacking(members ...member) string {
	var names []string
	for _, m := range members {
		if !m.present {
			names = append(names, m.name)
		}
	}
	return list(names)
}

// oneOrMany reads a JSON array, or a lone value as an array of one. Elements
// that are not a T come out empty.
type oneOrMany[T any] []T

func (m *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) && string(data) != "null" {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	unmarshal(data, (*[]T)(m))
	return nil
}
