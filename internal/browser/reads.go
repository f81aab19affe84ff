package browser

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/pagekind"
)

// maxQueryBytes bounds the body of a request.
const maxQueryBytes = 256 << 10

// ignored is what may stand between two tokens of GraphQL.
const ignored = `(?:[\s,\x{FEFF}]|#[^\r\n]*(?:[\r\n]|$))*`

var (
	startsAsQuery = regexp.MustCompile(`^` + ignored + `(?:(?:query|fragment)\b[^{]*)?\{`)
	// An operation begins the document or follows a closing brace or its
	// description. So may a field of such a name, which errs on the safe side.
	holdsWrite = regexp.MustCompile(`(?:^|[}"])` + ignored + `(?:mutation|subscription)\b`)
)

// onlyReads reports whether a request for data can be taken to change nothing.
func onlyReads(req *http.Request, body []byte) bool {
	for _, name := range []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"} {
		if req.Header.Get(name) != "" {
			return false
		}
	}
	if req.URL.Query().Has("_method") || pagekind.IsAction(req.URL.Path) || len(body) > maxQueryBytes {
		return false
	}
	switch req.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		// Some servers run a mutation from a GET. A search for the word has no brace.
		query := req.URL.Query().Get("query")
		return !strings.Contains(query, "{") || !holdsWrite.MatchString(query)
	case http.MethodPost:
		if httpfield.IsType(req.Header, "application/graphql") {
			return isQuery(string(body))
		}
		return httpfield.IsType(req.Header, "application/json") && holdsOnlyQueries(body)
	}
	return false
}

// holdsOnlyQueries reports whether JSON is a GraphQL query, or a batch of them.
func holdsOnlyQueries(body []byte) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		body = bytes.Join([][]byte{[]byte("["), body, []byte("]")}, nil)
	}
	// A struct would take "Query" for "query", as a server does not.
	var batch []map[string]json.RawMessage
	if json.Unmarshal(body, &batch) != nil {
		return false
	}
	for _, operation := range batch {
		var document string
		if json.Unmarshal(operation["query"], &document) != nil || !isQuery(document) {
			return false
		}
	}
	return len(batch) > 0
}

func isQuery(document string) bool {
	return startsAsQuery.MatchString(document) && !holdsWrite.MatchString(document)
}
