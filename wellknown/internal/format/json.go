package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

// A node is a place in a JSON document, which may hold nothing. Its methods
// record the document's first fault and carry on, so that a check reads as a
// list of requirements.
type node struct {
	value any
	path  string
	fault *error
}

func checkJSON(check func(root node)) func([]byte) error {
	return func(data []byte) (fault error) {
		if len(bytes.TrimSpace(data)) == 0 {
			return errors.New("the file is empty; write the JSON document in it")
		}
		root := node{fault: &fault}
		err := json.Unmarshal(data, &root.value)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return syntaxFault(data, syntax)
		} else if err != nil {
			return err
		}
		check(root)
		return fault
	}
}

func syntaxFault(data []byte, err *json.SyntaxError) error {
	offset := max(int(err.Offset)-1, 0)
	found, _ := utf8.DecodeRune(data[offset:])
	problem := err.Error() + "; correct the JSON there"
	switch {
	case strings.ContainsRune("]}", found) && bytes.HasSuffix(bytes.TrimSpace(data[:offset]), []byte(",")):
		problem = "JSON allows no comma after the last item; remove it"
	case found == '/' || found == '#':
		problem = "JSON allows no comments; remove it"
	case found == '`':
		problem = "a Markdown code fence is not JSON; remove the lines of backquotes"
	case strings.ContainsRune("'“”‘’„", found):
		problem = fmt.Sprintf(`JSON takes straight double quotes; replace %c with "`, found)
	case found >= utf8.RuneSelf:
		problem = fmt.Sprintf("the character %#U cannot stand here; remove it", found)
	}
	return fmt.Errorf("%s: %s", position(data, offset), problem)
}

func (n node) fail(problem, fix string) {
	if *n.fault != nil {
		return
	}
	subject := "the document"
	if n.path != "" {
		subject = fmt.Sprintf("field %q", n.path)
	}
	*n.fault = fmt.Errorf("%s %s; %s", subject, problem, fix)
}

// expect fails unless ok, saying that the node should be what is described.
func (n node) expect(ok bool, kind, what string) {
	switch {
	case ok:
	case !n.present():
		n.fail("is missing", "add "+what)
	default:
		n.fail("is not "+kind, "make it "+what)
	}
}

func (n node) present() bool { return n.value != nil }

// at follows a dotted path of member names.
func (n node) at(names string) node {
	for name := range strings.SplitSeq(names, ".") {
		members, _ := n.value.(map[string]any)
		n.value, n.path = members[name], strings.TrimPrefix(n.path+"."+name, ".")
	}
	return n
}

// first returns the first of the places that is present, or else the first named.
func (n node) first(places ...string) node {
	for _, place := range places {
		if found := n.at(place); found.present() {
			return found
		}
	}
	return n.at(places[0])
}

func (n node) object(what string) node {
	_, ok := n.value.(map[string]any)
	n.expect(ok, "an object", what)
	return n
}

// elements returns the items of an array, and nothing for any other value.
func (n node) elements() []node {
	values, _ := n.value.([]any)
	nodes := make([]node, len(values))
	for i, value := range values {
		nodes[i] = node{value: value, path: fmt.Sprintf("%s[%d]", n.path, i), fault: n.fault}
	}
	return nodes
}

// list requires an array that is not empty.
func (n node) list(what string) []node {
	nodes := n.elements()
	n.expect(len(nodes) > 0, "an array with an item", "an array of "+what)
	return nodes
}

// text requires a string that is not blank.
func (n node) text(what string) string {
	s, _ := n.value.(string)
	n.expect(strings.TrimSpace(s) != "", "a string with text", what)
	return s
}

func (n node) absoluteURL(what string) {
	u, err := url.Parse(n.text(what))
	n.expect(err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http"), "an absolute URL", what+", starting with https://")
}
