package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"example.org/agentready/selfcheck"
)

var signInChecks = []string{"auth-md", "oauth-discovery", "oauth-protected-resource"}

// wantFailures scans the site, and checks that all fifteen checks count and that just these fail.
func wantFailures(t *testing.T, s *server, score int, failing ...string) *selfcheck.Report {
	t.Helper()
	report := decodeJSON[selfcheck.Summary](t, s.admin.get("/agent-ready/score").want(http.StatusOK, "application/json").body).Sites[0]
	for _, check := range report.Checks {
		failed := check.Status == selfcheck.Fail
		if failed != slices.Contains(failing, check.ID) && (check.Counted || !check.Optional) {
			t.Errorf("%s is %s: %s", check.ID, check.Status, check.Summary)
		}
	}
	if report.Counted != 15 || report.Score == nil || *report.Score != score {
		t.Errorf("%d of %d checks pass, want a score of %d", report.Passed, report.Counted, score)
	}
	return report
}

// namedSite returns a site block for shop.example, whose scans ask the given resolver.
func namedSite(resolver, options, directives string) string {
	return "https://shop.example:$PORT {\n" + directives + "\n" + proxied(options+"\nselfcheck {\nresolver "+resolver+"\n}") + "}\n"
}

const indexRecord = `_index._agents.shop.example. 3600 IN SVCB 1 shop.example. alpn="h2" port=443`

// serveIssuer answers as an authorization server at the host that it is asked for.
func serveIssuer(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"issuer": "%s", "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token",
		"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}`, "https://"+r.Header.Get("X-Forwarded-Host"))
}

func TestEachStepRaisesTheScore(t *testing.T) {
	t.Parallel()
	const metadataPath = "/.well-known/oauth-authorization-server"
	for _, tc := range []struct {
		name, options string
		records       []string
		ownIssuer     bool
		score         int
		failing       []string
	}{
		{name: "bare", score: 67, failing: append([]string{"webmcp", "dns-aid"}, signInChecks...)},
		{name: "webmcp", options: "webmcp", score: 73, failing: append([]string{"dns-aid"}, signInChecks...)},
		{name: "DNS record", options: "webmcp", records: []string{indexRecord}, score: 80, failing: signInChecks},
		{name: "outside issuer", options: "webmcp\noauth http://$ORIGIN", records: []string{indexRecord}, score: 93, failing: []string{"oauth-discovery"}},
		{name: "own issuer", options: "webmcp\noauth https://shop.example:$PORT", records: []string{indexRecord}, ownIssuer: true, score: 100},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			site := workshop()
			if tc.ownIssuer {
				site[metadataPath] = serveIssuer
			}
			// The crawl cannot end before the first scan has.
			scanned, brakes := make(chan struct{}), site["/brakes"]
			site["/brakes"] = func(w http.ResponseWriter, r *http.Request) {
				select {
				case <-scanned:
					brakes(w, r)
				case <-r.Context().Done():
				}
			}
			s := startCaddy(t, setup{origin: startOrigin(t, site), caddyfile: namedSite(startResolver(t, tc.records...), tc.options, "encode")})
			wantFailures(t, s, tc.score, tc.failing...)
			close(scanned)
			if pages := s.awaitCrawl(t).Crawl.Pages; pages != 3 {
				t.Errorf("the index has %d pages", pages)
			}
			wantFailures(t, s, tc.score, tc.failing...)
		})
	}
}
