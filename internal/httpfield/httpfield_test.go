package httpfield

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestAddVary(t *testing.T) {
	for _, c := range []struct{ before, want []string }{
		{nil, []string{"Accept"}},
		{[]string{""}, []string{"Accept"}},
		{[]string{"Cookie", "Accept-Encoding"}, []string{"Cookie, Accept-Encoding, Accept"}},
		{[]string{"accept", "RSC"}, []string{"accept, RSC"}},
		{[]string{"*"}, []string{"*"}},
	} {
		header := http.Header{"Vary": c.before}
		if AddVary(header, "Accept"); !slices.Equal(header["Vary"], c.want) {
			t.Errorf("%q became %q", c.before, header["Vary"])
		}
	}
}

func TestAskWholeIsUndone(t *testing.T) {
	header := http.Header{"Accept": {"text/markdown"}, "Range": {"bytes=0-1"}, "Cookie": {"a=1"}}
	r := &http.Request{Method: http.MethodHead, Header: header.Clone()}
	restore := AskWhole(r, Whole("text/html", ""))
	if want := (http.Header{"Accept": {"text/html"}, "Accept-Encoding": {"identity"}, "Cookie": {"a=1"}}); r.Method != http.MethodGet || !reflect.DeepEqual(r.Header, want) {
		t.Errorf("asked with %s %v", r.Method, r.Header)
	}
	if restore(); r.Method != http.MethodHead || !reflect.DeepEqual(r.Header, header) {
		t.Errorf("restored to %s %v", r.Method, r.Header)
	}
}

func TestHasCredentials(t *testing.T) {
	for name, want := range map[string]bool{
		"Cookie": true, "Authorization": true, "X-Api-Key": true, "Cf-Access-Jwt-Assertion": true, "Remote-User": true, "X-Amzn-Oidc-Data": true,
		"User-Agent": false, "Sec-Fetch-User": false, "Accept-Language": false, "X-Forwarded-For": false,
	} {
		if got := HasCredentials(&http.Request{Header: http.Header{name: {"x"}}}); got != want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

// Splitting loses nothing but separators and the space around them.
func FuzzSplit(f *testing.F) {
	f.Add(`private="a, b", max-age=3,, "\"`)
	f.Fuzz(func(t *testing.T, field string) {
		bare := func(s string) string { return strings.Join(strings.Fields(strings.ReplaceAll(s, ",", " ")), " ") }
		if parts := slices.Collect(Split(field, ',')); bare(strings.Join(parts, ",")) != bare(field) || slices.Contains(parts, "") {
			t.Errorf("%q split into %q", field, parts)
		}
	})
}
