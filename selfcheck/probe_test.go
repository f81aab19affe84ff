package selfcheck

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestEchoedRequestIsNotRecorded(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "GET "+r.RequestURI+" HTTP/1.1\r\n\r\n")
	}))
	defer echo.Close()
	for _, path := range []string{"/api?key=4471", "/mcp?key=4471"} {
		endpoint, _ := url.Parse(echo.URL + path)
		probe := new(Scanner).Probe(t.Context(), endpoint)
		if probe.Down == "" || strings.Contains(probe.Down, "4471") {
			t.Errorf("%s is down with %q", path, probe.Down)
		}
	}
}

func TestRedact(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:p@ss@example.com/a?key=1&token&b=#mcp": "https://example.com/a?key=…&…&b=…",
		"me:secret@example.com/@ann":                       "example.com/@ann",
		"https://example.com/@ann":                         "https://example.com/@ann",
		"https://example.com?to=ann@secret":                "https://example.com?to=…",
		"/health?next=//ann@secret":                        "/health?next=…",
		"{env.URL}":                                        "{env.URL}",
	} {
		if got := Redact(address); got != want {
			t.Errorf("Redact(%q) = %q, want %q", address, got, want)
		}
	}
}
