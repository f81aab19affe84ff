package cli

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/encoding/unicode"

	"example.org/agentready/selfcheck"
)

func savedAs(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// wantScan runs the scan command, and looks for a text in its output and another in its error.
func wantScan(t *testing.T, output, failure string, args ...string) string {
	t.Helper()
	stdout, stderr, got := outputOf(t, scanCommand(), args...)
	if !strings.Contains(stdout, output) || !strings.Contains(got, failure) || (got == "") != (failure == "") {
		t.Errorf("scan %q: error %q, stderr %q, stdout:\n%s\nwant %q and %q", args, got, stderr, stdout, output, failure)
	}
	return stdout
}

func TestScanWithABaseline(t *testing.T) {
	var robots atomic.Value
	robots.Store("User-agent: *\nContent-Signal: search=yes\n")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, "<!doctype html><h1>Hello</h1>")
		case "/robots.txt":
			_, _ = io.WriteString(w, robots.Load().(string))
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	report := wantScan(t, `"probes"`, "", site.URL, "--format", "json")
	wantScan(t, "Nothing changed.", "", site.URL, "--baseline", savedAs(t, report))

	robots.Store("User-agent: *\n")
	powerShell, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(report, "\n", "\r\n"))
	other := `{"url": "https://other.example"}`
	for _, saved := range []string{report, "\ufeff" + report, powerShell, `{"score": null, "sites": [` + other + "," + report + "]}"} {
		wantScan(t, "Regression: The content-signal check no longer passes.", "status 3", site.URL, "--baseline", savedAs(t, saved))
	}
	for _, format := range []string{"json", "markdown", "html"} {
		wantScan(t, "no longer passes", "status 3", site.URL, "--baseline", savedAs(t, report), "--format", format)
	}
	for saved, failure := range map[string]string{
		"":                       "not a report in JSON",
		"# Agent readiness":      "not a report in JSON",
		`{"name": "my-package"}`: "has no checks",
		`{"version": 2}`:         "newer version",
		`{"sites": [` + other + "," + other + "]}": "save it with --site",
	} {
		wantScan(t, "", failure, site.URL, "--baseline", savedAs(t, saved))
	}
	wantScan(t, "", "--baseline is empty", site.URL, "--baseline", "")

	worse := wantScan(t, "", "", site.URL, "--format", "json")
	robots.Store("User-agent: *\nContent-Signal: search=yes\n")
	wantScan(t, "content-signal check now passes", "", site.URL, "--baseline", savedAs(t, worse))
}

// The sample is what people have saved. If it no longer reads, or its hashes no
// longer match this site's, their next scan is wrong: that needs a new version.
func TestVersionOneBaselineStillCompares(t *testing.T) {
	const sample = "../../../testdata/report_v1.json"
	text, err := os.ReadFile(sample)
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(new(selfcheck.Report)); err != nil {
		t.Errorf("a member is gone or has another type: %v", err)
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "bikes", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{
		Name: "rent", Description: "Rents.", Annotations: &mcp.ToolAnnotations{Title: "Rent"},
		InputSchema:  json.RawMessage(`{"type":"object","required":["bike"],"properties":{"bike":{"type":"string"}}}`),
		OutputSchema: json.RawMessage(`{"type":"object"}`),
	}, nil)
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	for path, body := range map[string]string{
		"/{$}":                              "<!doctype html><h1>Hello</h1>",
		"/robots.txt":                       "User-agent: *\n",
		"/.well-known/mcp/server-card.json": `{"name": "bikes", "version": "1", "remotes": [{"url": "http://HOST/mcp"}]}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, strings.ReplaceAll(body, "HOST", r.Host))
		})
	}
	site := httptest.NewServer(mux)
	defer site.Close()
	wantScan(t, "Nothing changed.", "", site.URL, "--baseline", sample)
	server.RemoveTools("rent")
	wantScan(t, "rent vanished", "status 3", site.URL, "--baseline", sample)
}

func TestScanAnMCPEndpoint(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "bikes", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "rent", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	mux := http.NewServeMux()
	mux.Handle("/rpc", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	site := httptest.NewServer(mux)
	defer site.Close()
	endpoint := site.URL + "/rpc?key=sesame"

	wantScan(t, "offers rent", "", strings.TrimPrefix(endpoint, "http://"), "--mcp")
	report := wantScan(t, `"scope": "mcp"`, "", endpoint, "--mcp", "--format", "json")
	if strings.Contains(report, "sesame") {
		t.Errorf("the report has the key: %s", report)
	}
	baseline := savedAs(t, report)
	server.AddTool(&mcp.Tool{Name: "sell", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	wantScan(t, "sell appeared", "", endpoint, "--mcp", "--baseline", baseline)
	server.RemoveTools("rent")
	wantScan(t, "rent vanished", "status 3", endpoint, "--mcp", "--baseline", baseline)

	wantScan(t, "404", "no tool list", site.URL+"/other", "--mcp")
	wantScan(t, "404", "status 3", site.URL+"/other", "--mcp", "--baseline", baseline)
	wantScan(t, "", "add --mcp", endpoint, "--baseline", baseline)
	wantScan(t, "", "has no score", endpoint, "--mcp", "--min-score", "50")
	site.Close()
	wantScan(t, "", "cannot reach", endpoint, "--mcp", "--baseline", baseline)
}

func TestScanSignsEveryRequest(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(nil)
	encoded, _ := x509.MarshalPKCS8PrivateKey(key)
	keyFile := savedAs(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Signature-Agent") != `"https://bot.example"` || r.Header.Get("Signature") == "" {
			t.Errorf("%s came with %v", r.URL, r.Header)
		}
		switch r.URL.Path {
		case "/":
			http.Redirect(w, r, "/home", http.StatusFound)
		case "/home":
			_, _ = io.WriteString(w, "<!doctype html><h1>Hello</h1>")
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	wantScan(t, "/100", "", site.URL, "--sign-key", keyFile, "--sign-agent", "https://bot.example")
	wantScan(t, "", "takes both", site.URL, "--sign-key", keyFile)
	wantScan(t, "", "neither PEM nor a JWK", site.URL, "--sign-key", savedAs(t, "hello"), "--sign-agent", "https://bot.example")
}
