package wellknown_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.org/agentready/wellknown"
)

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	file := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v does not mention %q", err, part)
		}
	}
}

const apiCatalog = `{"linkset": [{"anchor": "https://example.com/api", "service-desc": [{"href": "/openapi.json"}], "service-doc": "/docs"}]}`

func TestManifestFormats(t *testing.T) {
	const (
		plainJSON = "application/json"
		markdown  = "text/markdown; charset=utf-8"
		text      = "text/plain; charset=utf-8"
		entries   = `"entries": [{"identifier": "urn:air:example.com:a", "type": "application/json", "url": "https://example.com/a"}]`
	)
	// Each file is loaded as it is, then with one word misspelt.
	for _, tc := range []struct{ path, mediaType, content, word, fault string }{
		{"/.well-known/api-catalog", `application/linkset+json; profile="https://www.rfc-editor.org/info/rfc9727"`, apiCatalog, "href", `"linkset[0].service-desc[0].href" is missing`},
		{"/.well-known/ai-catalog.json", "application/ai-catalog+json", `{"specVersion": "1.0", ` + entries + `}`, "specVersion", `"specVersion" is missing`},
		{"/.well-known/ard.json", plainJSON, `{` + entries + `}`, "url", `"entries[0]" needs exactly one`},
		{"/.well-known/mcp/server-card.json", plainJSON, `{"serverInfo": {"name": "é", "version": "1"}, "transport": {"endpoint": "/mcp"}}`, "endpoint", `"transport.endpoint" is missing`},
		{"/.well-known/mcp.json", plainJSON, `{"servers": [{"name": "a", "version": "1", "url": "/mcp"}]}`, "name", `"servers[0].name" is missing`},
		{"/mcp/server-card", "application/mcp-server-card+json", `{"name": "a/b", "version": "1", "remotes": [{"url": "https://example.com/mcp"}]}`, "url", `"remotes[0].url"`},
		{"/.well-known/agent-skills/index.json", plainJSON, `{"skills": [{"name": "a", "description": "b", "type": "skill-md", "url": "a/SKILL.md", "digest": "sha256:` + strings.Repeat("0", 64) + `"}]}`, "sha256", `"skills[0].digest" is not a digest`},
		{"/.well-known/skills/index.json", plainJSON, `{"skills": [{"name": "my-skill", "description": "b", "files": ["SKILL.md"]}]}`, "my-skill", "lower-case"},
		{"/.well-known/agent-skills/a/SKILL.md", markdown, "---\r\nname: a\r\ndescription: b\r\n---\r\nText", "description", `"description" is missing`},
		{"/.well-known/oauth-protected-resource/mcp", plainJSON, `{"resource": "https://example.com/mcp"}`, "https", "absolute URL"},
		{"/.well-known/oauth-authorization-server", plainJSON, `{"issuer": "https://example.com"}`, "issuer", `"issuer" is missing`},
		{"/t1/.well-known/openid-configuration", plainJSON, `{"issuer": "https://example.com/t1"}`, "issuer", `"issuer" is missing`},
		{"/auth.md", markdown, "# Example Auth.md\n", "Auth", `"# auth.md"`},
		{"/.well-known/http-message-signatures-directory", "application/http-message-signatures-directory+json", `{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "a"}]}`, "kty", `"keys[0].kty"`},
		{"/.well-known/agent-card.json", plainJSON, `{"name": "a", "url": "example.com:443", "skills": [{"id": "b"}]}`, "url", `"supportedInterfaces" is missing`},
		{"/.well-known/poppy.json", plainJSON, `{"protocol_version": "1.0", "organization": {"name": "a", "domain": "example.com"}, "web": {}}`, "web", `"web" is missing`},
		{"/.well-known/ucp", plainJSON, `{"ucp": {"version": "2026-08-25", "services": {}}}`, "services", `"ucp.services"`},
		{"/.well-known/acp.json", plainJSON, `{"protocol": {"name": "acp", "version": "1"}, "api_base_url": "https://example.com", "transports": ["rest"], "capabilities": {"services": ["checkout"]}}`, "acp", `"protocol.name"`},
		{"/api/openapi.json", plainJSON, `{"openapi": "3.1.0", "info": {}}`, "info", `"info" is missing`},
		{"/openapi.yaml", "application/yaml", "openapi: 3.1\ninfo: {title: a}\n", "openapi", `"openapi" is missing`},
		{"/docs/llms.txt", text, "Example\n=======\n", "=======", "title"},
		{"/robots.txt", text, "User-agent: *\nDisallow: /a\n", "User-agent", "line 2"},
		{"/.well-known/other.json", plainJSON, "[\n true]", "true", "line 2, column 2"},
	} {
		t.Run(tc.path, func(t *testing.T) {
			dir := t.TempDir()
			for _, saved := range []string{tc.content, "\ufeff" + tc.content, inUTF16(tc.content)} {
				document, err := wellknown.LoadManifest(tc.path, writeFile(t, dir, "good", saved), "")
				if err != nil {
					t.Fatal(err)
				}
				if document.MediaType() != tc.mediaType || string(document.Bytes()) != tc.content {
					t.Errorf("served as %s: %q", document.MediaType(), document.Bytes())
				}
			}
			file := writeFile(t, dir, "bad", strings.Replace(tc.content, tc.word, "OOPS", 1))
			_, err := wellknown.LoadManifest(tc.path, file, "")
			wantError(t, err, file, tc.fault, "; ")
		})
	}
}

func TestManifestFaultsNameTheirCause(t *testing.T) {
	for _, tc := range []struct{ path, content, mediaType, fault string }{
		{path: "/a.json", content: " ", fault: "empty"},
		{path: "/a.json", content: "{\r\n\"a\": 1,\r\n}", fault: "line 3, column 1: JSON allows no comma"},
		{path: "/a.json", content: "```json\n{}\n```", fault: "code fence"},
		{path: "/a.json", content: "// note\n{}", fault: "no comments"},
		{path: "/a.json", content: "{“a”: 1}", fault: "straight double quotes"},
		{path: "/a.json", content: "{\u00a0}", fault: "U+00A0"},
		{path: "/a.json", content: "{\"a\": \"caf\xe9\"}", fault: "line 1, column 11: the file is not UTF-8"},
		{path: "/a.json", content: `{"kty": "EC", "d": "secret"}`, fault: "private key"},
		{path: "/.well-known/http-message-signatures-directory", content: `{"keys": [{"kty": "OKP", "d": "secret"}]}`, mediaType: "text/plain", fault: `"keys[0].d" holds a private key`},
		{path: "/sitemap.xml", content: "<html>", fault: "<urlset>"},
		{path: "/sitemap.xml", content: "<urlset><url><loc>/a</loc></url>", fault: "past entry 1"},
		{path: "/.well-known/unknown", content: "a", fault: "give the type"},
		{path: "/a.txt", content: "a", mediaType: "json", fault: "not a media type"},
		{path: "a.txt", content: "a", fault: "the path comes first"},
		{path: "/.well-known/*", content: "a", fault: "names one file"},
	} {
		_, err := wellknown.LoadManifest(tc.path, writeFile(t, t.TempDir(), "file", tc.content), tc.mediaType)
		wantError(t, err, tc.fault)
		if err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("the error quotes the key: %v", err)
		}
	}
	_, err := wellknown.LoadManifest("/a.json", "absent.json", "")
	wantError(t, err, "absent.json", "looked for", "absolute path")
	_, err = wellknown.LoadManifest("/a.json", t.TempDir(), "")
	wantError(t, err, "not a regular file")
}

func TestManifestOfAnotherTypeKeepsItsBytes(t *testing.T) {
	const latin1 = "\xff\xfe caf\xe9"
	document, err := wellknown.LoadManifest("/a.txt", writeFile(t, t.TempDir(), "a", latin1), "text/plain; charset=iso-8859-1")
	if err != nil || string(document.Bytes()) != latin1 {
		t.Errorf("got %v, %v", document, err)
	}
}

func TestDocumentOverHTTP(t *testing.T) {
	document, err := wellknown.LoadManifest("/.well-known/api-catalog", writeFile(t, t.TempDir(), "a", apiCatalog), "")
	if err != nil {
		t.Fatal(err)
	}
	ask := func(document *wellknown.Document, method, ifNoneMatch string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(method, "/.well-known/api-catalog", nil)
		r.Header.Set("If-None-Match", ifNoneMatch)
		document.ServeHTTP(w, r)
		return w
	}
	etag := ask(document, http.MethodGet, "").Header().Get("ETag")
	for _, tc := range []struct {
		name, method, ifNoneMatch string
		private                   bool
		status                    int
		body                      string
		header                    map[string]string
	}{
		{name: "GET", method: "GET", ifNoneMatch: `"other"`, status: 200, body: apiCatalog, header: map[string]string{
			"Access-Control-Allow-Origin": "*", "Cache-Control": "public, max-age=3600", "X-Content-Type-Options": "nosniff"}},
		{name: "HEAD", method: "HEAD", status: 200, header: map[string]string{
			"ETag": etag, "Content-Type": document.MediaType(), "Link": `</.well-known/api-catalog>; rel="api-catalog"`}},
		{name: "revalidation", method: "GET", ifNoneMatch: "W/" + etag, status: 304, header: map[string]string{"ETag": etag, "Access-Control-Allow-Origin": "*"}},
		{name: "preflight", method: "OPTIONS", status: 204, header: map[string]string{"Access-Control-Allow-Headers": "Content-Type, If-None-Match, *"}},
		{name: "POST", method: "POST", status: 405, body: "This document can only be read.\n", header: map[string]string{"Allow": "GET, HEAD, OPTIONS"}},
		{name: "private", method: "GET", private: true, status: 200, body: apiCatalog, header: map[string]string{
			"Access-Control-Allow-Origin": "", "Cache-Control": "private, no-cache"}},
	} {
		served := document
		if tc.private {
			served = document.Private()
		}
		w := ask(served, tc.method, tc.ifNoneMatch)
		if w.Code != tc.status || w.Body.String() != tc.body {
			t.Errorf("%s: %d %q", tc.name, w.Code, w.Body)
		}
		for name, want := range tc.header {
			if got := w.Header().Get(name); got != want {
				t.Errorf("%s: %s is %q, want %q", tc.name, name, got, want)
			}
		}
	}
}

func FuzzLoadManifest(f *testing.F) {
	paths := []string{"/.well-known/api-catalog", "/.well-known/ard.json", "/.well-known/mcp.json", "/a/SKILL.md", "/openapi.yaml", "/auth.md"}
	f.Add(apiCatalog, uint8(0))
	f.Add(skillText("a"), uint8(3))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string, which uint8) {
		document, err := wellknown.LoadManifest(paths[int(which)%len(paths)], writeFile(t, dir, "file", content), "")
		if err == nil && strings.Contains(document.MediaType(), "json") && !json.Valid(document.Bytes()) {
			t.Errorf("%q is served as JSON", document.Bytes())
		}
	})
}
