package monitor

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.org/agentready/selfcheck"
)

// wantChanges takes a part of each summary, after "!" for a regression.
func wantChanges(t *testing.T, got []selfcheck.Change, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(c selfcheck.Change, text string) bool {
		text, regression := strings.CutPrefix(text, "!")
		return c.Regression == regression && strings.Contains(c.Summary, text)
	}) {
		t.Errorf("the changes are %+v, want %q", got, want)
	}
}

// A step is how a site or an endpoint answers in one run, and what must be told.
type step struct {
	answer http.HandlerFunc
	want   []string
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// robots is a site with a home page and this robots.txt.
func robots(status int, text string) http.HandlerFunc {
	mux := http.NewServeMux()
	mux.Handle("/{$}", answer(200, "<!doctype html><h1>Bikes</h1>"))
	mux.Handle("/robots.txt", answer(status, text))
	return mux.ServeHTTP
}

func TestBaselineOfASite(t *testing.T) {
	var known baseline
	for _, s := range []step{
		{answer: robots(200, "# 2026-12-25T10:00:00Z\nUser-agent: *\n")},
		{answer: robots(200, "# 2026-12-25T10:05:00Z\nUser-agent: *\n")},
		{answer: robots(503, "")},
		{answer: robots(200, "User-agent: *\nContent-Signal: search=yes\n"), want: []string{"content-signal check now passes", "/robots.txt changed"}},
		{answer: answer(502, ""), want: []string{"!could not be scored. The home page answers 502"}},
		{answer: answer(404, "")},
		{answer: robots(200, "User-agent: *\n"), want: []string{"can be scored again", "!content-signal check no longer passes", "/robots.txt changed"}},
	} {
		site := httptest.NewServer(s.answer)
		report, err := (&selfcheck.Scanner{Brief: true}).Scan(t.Context(), site.URL)
		if site.Close(); err != nil {
			t.Fatal(err)
		}
		wantChanges(t, known.update(report), s.want...)
		stored, _ := json.Marshal(known)
		if err := json.Unmarshal(stored, &known); err != nil {
			t.Fatal(err)
		}
	}
}

// follow probes one address after each step, and returns how many requests that took.
func follow(t *testing.T, path string, steps ...step) (requests int) {
	t.Helper()
	var current atomic.Pointer[step]
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count.Add(1)
		if _, password, _ := r.BasicAuth(); password != "sesame" || r.URL.RawQuery != "key=sesame" {
			t.Errorf("%s came without its credentials", r.URL)
		}
		current.Load().answer(w, r)
	}))
	defer server.Close()
	endpoint, _ := url.Parse(server.URL + path)
	endpoint.User, endpoint.RawQuery = url.UserPassword("me", "sesame"), "key=sesame"
	var known baseline
	for _, s := range steps {
		current.Store(&s)
		probe := new(selfcheck.Scanner).Probe(t.Context(), endpoint)
		if kept, _ := json.Marshal(probe); strings.Contains(string(kept), "sesame") {
			t.Errorf("the probe has a credential: %s", kept)
		}
		wantChanges(t, known.update(&selfcheck.Report{Probes: []selfcheck.Probe{probe}}), s.want...)
	}
	return int(count.Load())
}

func TestBaselineOfAnAPI(t *testing.T) {
	count := func(n int) http.HandlerFunc { return answer(200, fmt.Sprintf(`{"orders":%d}`, n)) }
	steps := []step{
		{answer: count(1)},
		{answer: hangUp, want: []string{"!is down"}},
		{answer: answer(500, "")},
		{answer: count(1), want: []string{"is up again"}},
		{answer: count(2), want: []string{"changed its answer"}},
		{answer: count(3), want: []string{"changed its answer"}},
		{answer: count(4), want: []string{"differently on every run"}},
		{answer: count(5)},
		{answer: answer(200, `{"total":5}`), want: []string{"changed the structure"}},
		{answer: answer(302, "", "Location", "/elsewhere"), want: []string{"!now answers 302 Found instead of 200 OK"}},
		{answer: answer(405, "", "Allow", "POST"), want: []string{"!405"}},
		{answer: count(5), want: []string{"200 OK instead of 405"}},
	}
	if requests := follow(t, "/orders", steps...); requests != len(steps) {
		t.Errorf("%d runs made %d requests", len(steps), requests)
	}
}

// tools serves the tools with the given definitions.
func tools(t *testing.T, definitions ...string) http.HandlerFunc {
	server := mcp.NewServer(&mcp.Implementation{Name: "bikes", Version: "1"}, nil)
	for _, definition := range definitions {
		tool := new(mcp.Tool)
		if err := json.Unmarshal([]byte(definition), tool); err != nil {
			t.Fatal(err)
		}
		server.AddTool(tool, nil)
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP
}

func TestBaselineOfATool(t *testing.T) {
	const rent = `{"name":"rent","description":"Rents.","inputSchema":{"type":"object","required":["bike"],"properties":{
		"bike":{"type":"string","description":"Which."},"size":{"enum":["s","m"]},"from":{"default":"2026-12-25T10:00:00Z"}}},
		"outputSchema":{"type":"object","properties":{"price":{"type":"number"}}}}`
	for _, c := range []struct{ old, edited, want string }{
		{`"s","m"`, `"m","s"`, ""},
		{"T10:00", "T10:05", ""},
		{"Rents.", "Rents, and more.", "changed its description"},
		{"Which.", "What.", "changed its description"},
		{`"size":`, `"days":{},"size":`, "the parameter days is new"},
		{`["bike"]`, `[]`, "bike is now optional"},
		{`"price":`, `"tax":{},"price":`, "result field tax is new"},
		{`["bike"],"properties":{`, `["bike","days"],"properties":{"days":{},`, "!new parameter days is required"},
		{`["bike"]`, `["bike","size"]`, "!size is now required"},
		{`"string"`, `"integer"`, "!bike went from string to integer"},
		{`"s","m"`, `"s"`, "!size is defined differently"},
		{`"size":{"enum":["s","m"]},`, "", "!parameter size is gone"},
		{`"price"`, `"cost"`, "!result field price is gone"},
		{`"required"`, `"additionalProperties":false,"required"`, "!rules for its parameters"},
	} {
		follow(t, "/mcp", step{answer: tools(t, rent)}, step{tools(t, strings.Replace(rent, c.old, c.edited, 1)), slices.DeleteFunc([]string{c.want}, func(s string) bool { return s == "" })})
	}
}

func TestBaselineOfAnMCPServer(t *testing.T) {
	const rent, sell = `{"name":"rent","inputSchema":{"type":"object"}}`, `{"name":"sell","inputSchema":{"type":"object"}}`
	follow(t, "/rpc#mcp",
		step{answer: tools(t, rent)},
		step{answer(404, "no such key: sesame"), []string{"!is down: it answers 404"}},
		step{answer: hangUp},
		step{tools(t, rent), []string{"is up again"}},
		step{answer(401, "", "WWW-Authenticate", "Bearer"), []string{"!now answers 401"}},
		step{tools(t, sell), []string{"now answers 200", "sell appeared", "!rent vanished"}},
		step{answer(307, "", "Location", "/moved"), []string{"!follows no redirect"}},
	)

	refusingGET := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				answer(406, `{"jsonrpc":"2.0","error":{"message":"Client must accept text/event-stream"}}`)(w, r)
			} else {
				next(w, r)
			}
		}
	}
	follow(t, "/rpc", step{answer: refusingGET(tools(t, rent))}, step{refusingGET(tools(t, rent, sell)), []string{"sell appeared"}})
	if requests := follow(t, "/mcp#api", step{answer: answer(200, "{}")}); requests != 1 {
		t.Errorf("an API called mcp got %d requests", requests)
	}
}
