package browser

import (
	"net/http"
	"strings"
	"testing"
)

func TestOnlyReads(t *testing.T) {
	for _, c := range []struct {
		request, body string
		want          bool
	}{
		{request: "GET /api/plants?query=mutation", want: true},
		{request: "OPTIONS /api/plants", want: true},
		{request: "GET /api/orders/4/cancel"},
		{request: "GET /api/orders/4?_method=DELETE"},
		{request: "GET /graphql?query=mutation{buy}"},
		{request: "PUT /graphql", body: `{"query":"{a}"}`},
		{request: "POST /graphql", body: `{"query":"{a}"}`, want: true},
		{request: "POST /graphql", body: `{"query":"# mutation\nquery A($b: B = {c: 1}) { subscription { plan } }"}`, want: true},
		{request: "POST /graphql", body: ` [{"query":"fragment F on A {a} query {...F}"}, {"query":"{b}"}]`, want: true},
		{request: "POST /graphql", body: `[{"query":"{a}"}, {"query":"mutation {b}"}]`},
		{request: "POST /graphql", body: `{"query":"query A {a} ,#\r\ufeff mutation B {b}", "operationName":"B"}`},
		{request: "POST /graphql", body: `{"query":"query A {a} \"About B\" mutation B {b}"}`},
		{request: "POST /graphql", body: `{"query":"\u006dutation {b}"}`},
		{request: "POST /graphql", body: `{"query":"mutation {b}", "Query":"{a}"}`},
		{request: "POST /graphql", body: `{"query":"subscription {b}"}`},
		{request: "POST /graphql", body: `{"extensions":{"persistedQuery":{}}}`},
		{request: "POST /graphql", body: `[]`},
		{request: "POST /graphql", body: `{"query":"{a}` + strings.Repeat(" ", maxQueryBytes) + `"}`},
		{request: "POST /contact", body: `{"query":"query about my order"}`},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		req := &http.Request{Method: method, URL: mustParse(path), Header: http.Header{"Content-Type": {"application/json; charset=utf-8"}}}
		if got := onlyReads(req, []byte(c.body)); got != c.want {
			t.Errorf("%s %.80s: got %t", c.request, c.body, got)
		}
	}
}

func FuzzMutationIsNeverAQuery(f *testing.F) {
	f.Add("query A {a}", "{b}")
	f.Fuzz(func(t *testing.T, before, after string) {
		if document := before + "}\nmutation " + after; isQuery(document) {
			t.Errorf("%q is taken for a query", document)
		}
	})
}

func TestAllow(t *testing.T) {
	hosts, err := parseHosts([]string{" CDN.example ", "api.example:8443", "tls.example:443", "[::1]:9000", "bücher.example"})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{
		"https://cdn.example/a": true, "http://cdn.example": true, "https://api.example:8443": true, "https://tls.example": true,
		"http://[::1]:9000": true, "https://xn--bcher-kva.example": true,
		"https://cdn.example:8443": false, "https://api.example": false, "http://tls.example": false,
		"https://a.cdn.example": false, "https://cdn.example@other.example": false, "ftp://cdn.example": false,
	} {
		if isAllowed(hosts, mustParse(address)) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
	for _, host := range []string{"", "*", "*.example", "https://cdn.example", "cdn.example/a", "cdn.example:"} {
		if _, err := parseHosts([]string{host}); err == nil {
			t.Errorf("%q is accepted", host)
		}
	}
}
