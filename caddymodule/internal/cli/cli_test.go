package cli

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"example.org/agentready/internal/dnsaid/dnsaidtest"
	"example.org/agentready/selfcheck"
)

// outputOf runs a command and returns what it printed and its error's text.
func outputOf(t *testing.T, cmd *cobra.Command, args ...string) (stdout, stderr, failure string) {
	t.Helper()
	var out, errOut strings.Builder
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	cmd.SetArgs(args)
	cmd.SilenceUsage = true
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		failure = err.Error()
	}
	return out.String(), errOut.String(), failure
}

func TestScanCommand(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, "<!doctype html><h1>Hello</h1>")
		case "/robots.txt":
			_, _ = io.WriteString(w, "User-agent: *\nDisallow:\n")
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	address, resolver := site.Listener.Addr().String(), dnsaidtest.Zone{}.Serve(t)

	for name, tc := range map[string]struct {
		args                    []string
		stdout, stderr, failure string
	}{
		"a bare host":        {args: []string{address}, stdout: "14/100"},
		"at the minimum":     {args: []string{site.URL, "--min-score", "14"}, stdout: "14/100"},
		"under the minimum":  {args: []string{site.URL, "--min-score", "15"}, stdout: "14/100", stderr: "scores 14, under the minimum of 15", failure: "exiting with status 3"},
		"by another address": {args: []string{"shop.example", "--connect", address}, stdout: "_index._agents.shop.example. 3600 IN SVCB"},
		"as HTML":            {args: []string{site.URL, "--format", "HTML"}, stdout: "<!doctype html>"},
		"with no home page":  {args: []string{site.URL + "/gone", "--min-score", "50"}, stdout: "No score", failure: "The home page answers 404"},
		"no site":            {failure: "give one argument"},
		"an unknown format":  {args: []string{site.URL, "--format", "pdf"}, failure: "use text, json, markdown or html"},
		"a minimum too high": {args: []string{site.URL, "--min-score", "101"}, failure: "not from 0 to 100"},
		"no pages":           {args: []string{site.URL, "--pages", "0"}, failure: "at least 1"},
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, failure := outputOf(t, scanCommand(), append(tc.args, "--resolver", resolver)...)
			if !strings.Contains(stdout, tc.stdout) || !strings.Contains(stderr, tc.stderr) ||
				!strings.Contains(failure, tc.failure) || (failure == "") != (tc.failure == "") {
				t.Errorf("error %q, stderr %q, stdout:\n%s\nwant %+v", failure, stderr, stdout, tc)
			}
			if strings.Contains(stdout+stderr, "\x1b") {
				t.Error("terminal escapes were written to a pipe")
			}
		})
	}
}

func TestScoreCommand(t *testing.T) {
	admin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sites := map[string][]*selfcheck.Report{
			"":       {{URL: "https://a.example", Via: r.FormValue("via"), Score: new(80)}, {URL: "https://b.example", Score: new(67)}},
			"closed": {{URL: "https://closed.example", Reason: "The home page answers 401."}},
			"none":   {},
		}
		reports, ok := sites[r.FormValue("site")]
		if !ok || r.URL.Path != "/agent-ready/score" {
			http.Error(w, `{"error":"no such site"}`, http.StatusNotFound)
			return
		}
		_ = json.NewEncoder(w).Encode(selfcheck.Summarize(reports...))
	}))
	defer admin.Close()

	for name, tc := range map[string]struct {
		args            []string
		stdout, failure string
	}{
		"every site":          {stdout: "https://b.example"},
		"the way is passed":   {args: []string{"--via", "origin"}, stdout: "via origin"},
		"the lowest as JSON":  {args: []string{"--format", "json"}, stdout: "{\n  \"score\": 67,"},
		"one site is too low": {args: []string{"--min-score", "70"}, failure: "exiting with status 3"},
		"a site has no score": {args: []string{"--site", "closed"}, stdout: "No score", failure: "no score for https://closed.example: The home page answers 401."},
		"there are no sites":  {args: []string{"--site", "none"}, failure: "no site of the running server uses agent_ready"},
		"the server's reason": {args: []string{"--site", "other"}, failure: "no such site"},
	} {
		t.Run(name, func(t *testing.T) {
			stdout, _, failure := outputOf(t, scoreCommand(), append(tc.args, "--address", admin.Listener.Addr().String())...)
			if !strings.Contains(stdout, tc.stdout) || failure != tc.failure {
				t.Errorf("error %q, stdout:\n%s\nwant %+v", failure, stdout, tc)
			}
		})
	}
}

func TestDNSCommand(t *testing.T) {
	stdout, _, failure := outputOf(t, dnsCommand(), "https://Example.com/docs/")
	for _, want := range []string{
		"_index._agents.example.com. 3600 IN SVCB 1 example.com. alpn=\"h2\" port=443\n",
		"_mcp._agents.example.com. ", "; Turn on DNSSEC",
	} {
		if failure != "" || !strings.Contains(stdout, want) {
			t.Errorf("error %q, want %q in:\n%s", failure, want, stdout)
		}
	}
	if stdout, _, _ := outputOf(t, dnsCommand(), "example.com", "--mcp=false"); strings.Contains(stdout, "_mcp") {
		t.Errorf("--mcp=false printed:\n%s", stdout)
	}
	if _, _, failure := outputOf(t, dnsCommand(), "localhost:8080"); !strings.Contains(failure, "has no DNS zone") {
		t.Errorf("localhost: got %q", failure)
	}
}

func TestScoreFindsTheAdminAPI(t *testing.T) {
	t.Chdir(t.TempDir()) // a socket's path is short
	socket, err := net.Listen("unix", "admin.sock")
	if err != nil {
		t.Fatal(err)
	}
	withModule := &httptest.Server{Listener: socket, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(selfcheck.Summarize(&selfcheck.Report{URL: "https://a.example", Score: new(80)}))
	})}}
	withModule.Start()
	defer withModule.Close()
	without := httptest.NewServer(http.NotFoundHandler())
	defer without.Close()

	if stdout, _, failure := outputOf(t, scoreCommand(), "--address", "unix/admin.sock|0220"); !strings.Contains(stdout, "80/100") {
		t.Errorf("on a socket: error %q, stdout:\n%s", failure, stdout)
	}
	for _, address := range []string{"unix/missing.sock", without.Listener.Addr().String()} {
		if _, _, failure := outputOf(t, scoreCommand(), "--address", address); !strings.Contains(failure, "no Caddy with this module answers at "+address) {
			t.Errorf("%s: error %q", address, failure)
		}
	}
}
