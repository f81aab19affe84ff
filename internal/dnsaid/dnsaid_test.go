package dnsaid

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"example.org/agentready/internal/dnsaid/dnsaidtest"
)

func TestRecords(t *testing.T) {
	for address, want := range map[string]string{
		"https://Example.com.":        `_index._agents.example.com. 3600 IN SVCB 1 example.com. alpn="h2" port=443` + "\n",
		"http://example.com:8080":     `_index._agents.example.com. 3600 IN SVCB 1 example.com. alpn="h2" port=443` + "\n",
		"https://bücher.example:8443": `_index._agents.xn--bcher-kva.example. 3600 IN SVCB 1 xn--bcher-kva.example. alpn="h2" port=8443` + "\n",
		"https://[::1]":               "",
		"https://app.localhost":       "",
		"https://*.example.com":       "",
	} {
		site, _ := url.Parse(address)
		if got, err := Records(site, false); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", address, got, err)
		}
	}
}

func TestParseResolver(t *testing.T) {
	for address, valid := range map[string]bool{
		"": true, "127.0.0.1:53": true, "[::1]:53": true, "https://dns.example/dns-query": true,
		"127.0.0.1": false, ":53": false, "localhost:dns": false, "localhost:70000": false, "tls://dns.example": false, "https://": false,
	} {
		if _, err := ParseResolver(address); (err == nil) != valid {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func TestPrintedRecordsAreFound(t *testing.T) {
	records, err := Records(&url.URL{Host: "example.com"}, true)
	if err != nil {
		t.Fatal(err)
	}
	zone := dnsaidtest.Zone{Records: records, Signed: true}
	doh, down := httptest.NewServer(zone.Handler(t)), httptest.NewServer(http.NotFoundHandler())
	defer doh.Close()
	defer down.Close()
	for name, resolver := range map[string]Resolver{"UDP": {zone.Serve(t)}, "HTTPS": {doh.URL}, "the second of two": {down.URL, doh.URL}} {
		var found []string
		for _, answer := range resolver.Lookup(t.Context(), "example.com") {
			if answer.Err != nil || !answer.Validated {
				t.Errorf("%s: %+v", name, answer)
			}
			found = append(found, answer.Services...)
		}
		if want := `1 example.com. alpn="h2" port="443"|1 example.com. alpn="mcp,h2" port="443"`; strings.Join(found, "|") != want {
			t.Errorf("%s: got %q", name, found)
		}
	}
	if answer := (Resolver{down.URL}).Lookup(t.Context(), "example.com")[0]; answer.Err == nil {
		t.Errorf("a resolver that is down gave %+v", answer)
	}
}
