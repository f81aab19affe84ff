package webmcp_test

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/internal/webmcp"
)

func servedScript() *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	webmcp.ServeScript(w, httptest.NewRequest(http.MethodGet, urlpath.WebMCP, nil))
	return w
}

func scriptHash() string {
	hash := sha256.Sum256(servedScript().Body.Bytes())
	return "sha256-" + base64.StdEncoding.EncodeToString(hash[:])
}

func TestScriptIsServed(t *testing.T) {
	w := servedScript()
	if w.Header().Get("Content-Type") != "text/javascript; charset=utf-8" || !strings.Contains(w.Body.String(), "document.modelContext.registerTool(") {
		t.Errorf("got %v", w.Header())
	}
}

var scriptTag = regexp.MustCompile(`<script src="/_agent/webmcp\.js\?v=\w+" defer([^>]*)></script>`)

const noScript = "no script"

// scriptAttributes returns what the injected script shows to a policy.
func scriptAttributes(t *testing.T, header http.Header, head string) string {
	t.Helper()
	snippet := webmcp.NewSnippet(webmcp.Options{Origin: "https://www.example.com", Script: true}, header)
	match := scriptTag.FindStringSubmatch(inject(t, snippet, "<head>"+head+"</head>", 5))
	if match == nil {
		return noScript
	}
	return strings.TrimSpace(match[1])
}

func TestPolicies(t *testing.T) {
	integrity := `integrity="` + scriptHash() + `" crossorigin`
	for policy, want := range map[string]string{
		"img-src 'none'":                                                 "",
		"default-src 'SELF'":                                             "",
		"script-src 'none'; script-src-elem 'self'":                      "",
		"script-src https:":                                              "",
		"script-src *.example.com:443/_agent/":                           "",
		"script-src 'self' 'nonce-abc'":                                  "",
		"script-src 'self' 'Nonce-aB+/==' 'strict-dynamic'":              `nonce="aB+/=="`,
		"script-src 'nonce-a' 'nonce-b', script-src 'nonce-b'":           `nonce="b"`,
		"script-src 'strict-dynamic' '" + scriptHash() + "'":             integrity,
		"script-src 'nonce-a', script-src 'nonce-b'":                     noScript,
		"script-src 'self' 'strict-dynamic' 'sha256-other'":              noScript,
		"script-src; script-src 'self'":                                  noScript,
		"script-src 'unsafe-inline'":                                     noScript,
		"script-src example.com www.example.com:8443 www.example.com/js": noScript,
		"script-src 'nonce-a><b'":                                        noScript,
		"default-src 'none'; script-src 'self'":                          noScript,
		"default-src 'none'; script-src 'self'; connect-src 'self'":      "",
	} {
		header := http.Header{"Content-Security-Policy": {policy}}
		if got := scriptAttributes(t, header, ""); got != want {
			t.Errorf("header %s: got %q, want %q", policy, got, want)
		}
		if blocked := webmcp.NewSnippet(webmcp.Options{Origin: "https://www.example.com", Script: true}, header).Blocked(); (blocked != "") != (want == noScript) {
			t.Errorf("header %s: Blocked() = %q", policy, blocked)
		}
		meta := `<META content="` + strings.ReplaceAll(policy, "'", "&#39;") + `" HTTP-EQUIV=Content-Security-Policy>`
		if got := scriptAttributes(t, nil, meta); got != want {
			t.Errorf("meta %s: got %q, want %q", policy, got, want)
		}
	}
	for _, tc := range []struct{ name, value, head, want string }{
		{name: "Content-Security-Policy", value: "sandbox allow-scripts", want: noScript},
		{name: "Content-Security-Policy-Report-Only", value: "script-src 'nonce-a'", want: `nonce="a"`},
		{name: "Content-Security-Policy-Report-Only", value: "script-src 'none'"},
		{name: "Integrity-Policy", value: "blocked-destinations=(script)", want: integrity},
		{head: `<meta http-equiv="content-security-policy" content="script-src 'nonce-` + strings.Repeat("a", 500) + `'">`, want: `nonce="` + strings.Repeat("a", 500) + `"`},
		{head: `<meta content="` + strings.Repeat("a", 200_000) + `" http-equiv="content-security-policy">`, want: noScript},
	} {
		if got := scriptAttributes(t, http.Header{tc.name: {tc.value}}, tc.head); got != tc.want {
			t.Errorf("%s: %s%.50s: got %q, want %q", tc.name, tc.value, tc.head, got, tc.want)
		}
	}
}

func TestBaseCannotRedirectOurAddresses(t *testing.T) {
	for href, absolute := range map[string]int{"/app/": 0, "https://cdn.example.net/": 3, "//cdn.example.net": 3, `\\cdn.example.net`: 3, "/&#9;/cdn.example.net": 3} {
		page := `<head><base href="` + href + `"></head>`
		if got := inject(t, webmcp.NewSnippet(everything, nil), page, 5); strings.Count(got, `="https://example.com/`) != absolute {
			t.Errorf("got %s", got)
		}
		if got := inject(t, webmcp.NewSnippet(webmcp.Options{Script: true}, nil), page, 5); strings.Contains(got, "<script") != (absolute == 0) {
			t.Errorf("without an origin, got %s", got)
		}
	}
}

func TestLinksStayLinksToThisSite(t *testing.T) {
	for twin, want := range map[string]string{
		`/é "><b>.md?a&b`: `<link rel="alternate" type="text/markdown" href="/%C3%A9%20&#34;&gt;&lt;b&gt;.md?a&amp;b">`,
		"//example.net/":  "",
		`/\example.net/`:  "",
	} {
		if got := inject(t, webmcp.NewSnippet(webmcp.Options{Twin: twin}, nil), "<head></head>", 5); got != "<head>"+want+"</head>" {
			t.Errorf("got %s", got)
		}
	}
}
