package wellknown_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"example.org/agentready/wellknown"
)

func TestStatedLifetimeStandsUnlessPrivate(t *testing.T) {
	document := wellknown.RobotsPolicy{}.Merge(nil, wellknown.RobotsOptions{}).Document
	for _, tc := range []struct{ name, value, want string }{
		{name: "Server", value: "Caddy", want: "public, max-age=300"},
		{name: "Cache-Control", value: "no-store", want: "no-store"},
		{name: "Cache-Control", value: "public, max-age=86400", want: "public, max-age=86400"},
		{name: "Expires", value: "0"},
		{name: "Set-Cookie", value: "session=1"},
	} {
		for served, want := range map[*wellknown.Document]string{document: tc.want, document.Private(): "private, no-cache"} {
			w := httptest.NewRecorder()
			w.Header().Set(tc.name, tc.value)
			served.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/robots.txt", nil))
			if got := w.Header().Get("Cache-Control"); got != want {
				t.Errorf("after %s: %s, got %q, want %q", tc.name, tc.value, got, want)
			}
		}
	}
}
