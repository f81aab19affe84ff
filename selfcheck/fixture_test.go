package selfcheck_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.org/agentready/internal/dnsaid/dnsaidtest"
	"example.org/agentready/internal/scanhint"
	"example.org/agentready/selfcheck"
)

// Every fixture is served on loopback under this name.
const origin = "http://site.example"

const (
	robotsPath    = "/robots.txt"
	catalogPath   = "/.well-known/api-catalog"
	cardPath      = "/.well-known/mcp/server-card.json"
	skillsPath    = "/.well-known/agent-skills/index.json"
	skillPath     = "/.well-known/agent-skills/read/SKILL.md"
	aiCatalogPath = "/.well-known/ai-catalog.json"
	issuerPath    = "/.well-known/oauth-authorization-server"
	resourcePath  = "/.well-known/oauth-protected-resource"
	keysPath      = "/.well-known/http-message-signatures-directory"
	agentCardPath = "/.well-known/agent-card.json"

	prose = "We rent bicycles by the hour in twelve cities, with helmets, locks and lights included, " +
		"and every station is open from dawn until midnight all year round."
	homeHTML  = `<!doctype html><title>Bikes</title><nav><a href="/guide">Guide</a></nav><main><p>` + prose + `</p></main>`
	toolForm  = `<form toolname="search" tooldescription="Search the site"></form>`
	skillText = "---\nname: read\ndescription: Read the site.\n---\nFetch /llms.txt.\n"
	card      = `{"name": "example.site/bikes", "version": "1.2.0", "remotes": [{"type": "streamable-http", "url": "` + origin + `/mcp"}]}`
	keys      = `{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "c29tZSBwdWJsaWMga2V5"}]}`
	urlset    = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>` + origin + `/guide</loc></url></urlset>`
	records   = `_index._agents.site.example. 3600 IN SVCB 1 site.example. alpn="h2" port=443`
)

// A site maps paths to their handlers. The key "*" replaces the 404, and a nil
// handler removes a path.
type site map[string]http.HandlerFunc

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case s[r.URL.Path] != nil:
		s[r.URL.Path](w, r)
	case s["*"] != nil:
		s["*"](w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s site) with(changes site) site {
	merged := maps.Clone(s)
	maps.Copy(merged, changes)
	return merged
}

func bare() site { return site{"/": html(homeHTML)} }

// ready passes all fifteen counted checks, given signed DNS records.
func ready() site {
	return site{
		"/":            header("Link", `</llms.txt>; rel="describedby"`, negotiated(homeHTML+toolForm, prose)),
		"/guide":       negotiated(homeHTML, prose),
		robotsPath:     text("User-agent: *\nContent-Signal: search=yes, ai-train=no\nDisallow: /admin\n\nSitemap: " + origin + "/sitemap.xml\n"),
		"/sitemap.xml": file("application/xml", urlset),
		"/llms.txt":    text("# Bikes\n\n> Bicycles by the hour.\n\n## Pages\n\n- [Guide](/guide): how to rent\n"),
		catalogPath:    file("application/linkset+json", `{"linkset": [{"anchor": "/api", "service-desc": [{"href": "/api.json"}]}]}`),
		"/api.json":    jsonFile(`{"openapi": "3.1.0", "paths": {}}`),
		cardPath:       jsonFile(card),
		"/mcp":         mcpServer("example.site/bikes", "1.2.0"),

		"/mcp/server-card": file("application/mcp-server-card+json", card),
		skillsPath: jsonFile(fmt.Sprintf(`{"$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json",
			"skills": [{"name": "read", "type": "skill-md", "url": "read/SKILL.md", "digest": "sha256:%x"}]}`, sha256.Sum256([]byte(skillText)))),
		skillPath: file("text/markdown", skillText),
		aiCatalogPath: jsonFile(`{"specVersion": "0.9", "entries": [{"identifier": "urn:air:site.example:site:mcp",
			"displayName": "Bikes", "type": "application/mcp-server-card+json", "url": "/mcp/server-card"}]}`),
		issuerPath:   jsonFile(`{"issuer": "` + origin + `"}`),
		resourcePath: jsonFile(`{"resource": "` + origin + `", "authorization_servers": ["` + origin + `"]}`),
		"/auth.md":   file("text/markdown", "# auth.md\n\nUse OAuth.\n"),
	}
}

func file(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func html(body string) http.HandlerFunc     { return file("text/html; charset=utf-8", body) }
func text(body string) http.HandlerFunc     { return file("text/plain; charset=utf-8", body) }
func jsonFile(body string) http.HandlerFunc { return file("application/json", body) }

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func header(name, value string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add(name, value)
		next(w, r)
	}
}

func redirect(to string) http.HandlerFunc {
	return header("Location", to, answer(http.StatusFound, ""))
}

func wantsMarkdown(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Accept"), "text/markdown")
}

func byAccept(forBrowsers, forAgents http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if wantsMarkdown(r) {
			forAgents(w, r)
		} else {
			forBrowsers(w, r)
		}
	}
}

func negotiated(page, markdown string) http.HandlerFunc {
	return header("Vary", "Accept", byAccept(html(page), file("text/markdown; charset=utf-8", markdown)))
}

// repeated fills format with each number below n.
func repeated(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func gzipped(body string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, body)
	_ = w.Close()
	return b.String()
}

// endless sends start and then filler until the client goes away.
func endless(contentType, start, filler string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file(contentType, start)(w, r)
		chunk := strings.Repeat(filler, 1000)
		for {
			if _, err := io.WriteString(w, chunk); err != nil {
				return
			}
		}
	}
}

// stall starts a body and never ends it.
func stall(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, "{")
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func mcpServer(name, version string) http.HandlerFunc {
	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: version}, nil)
	server.AddTool(&mcp.Tool{Name: "search", InputSchema: map[string]string{"type": "object"}}, nil)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true}).ServeHTTP
}

// serve points a scanner at a handler, and at a resolver on loopback.
func serve(t testing.TB, handler http.Handler, scanner selfcheck.Scanner) *selfcheck.Scanner {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	scanner.Connect = server.Listener.Addr().String()
	scanner.Resolver = cmp.Or(scanner.Resolver, dnsaidtest.Zone{Records: records, Signed: true}.Serve(t))
	return &scanner
}

func scan(t testing.TB, handler http.Handler, scanner selfcheck.Scanner) *selfcheck.Report {
	t.Helper()
	return scanWith(t, scanhint.Hints{}, handler, scanner)
}

func scanWith(t testing.TB, hints scanhint.Hints, handler http.Handler, scanner selfcheck.Scanner) *selfcheck.Report {
	t.Helper()
	report, err := serve(t, handler, scanner).Scan(scanhint.With(t.Context(), hints), origin)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// An outcome is a check's status, or for a failure its cause.
type outcome string

const (
	passes        = outcome(selfcheck.Pass)
	notApplicable = outcome(selfcheck.NotApplicable)
	couldNotRun   = outcome(selfcheck.CouldNotRun)
	absent        = outcome(selfcheck.Absent)
	unreachable   = outcome(selfcheck.Unreachable)
	malformed     = outcome(selfcheck.Malformed)
	cached        = outcome(selfcheck.Cached)
)

// A fixture is the ready site with some changes, and what a check should make of it.
type fixture struct {
	changes site
	want    outcome
	// says, warns and fix are parts of those texts. No warning is wanted unless one is given.
	says, warns, fix string
}

func (f fixture) verify(t *testing.T, c selfcheck.Check) {
	t.Helper()
	got, warnings := outcome(c.Status), strings.Join(c.Warnings, "\n")
	if c.Status == selfcheck.Fail {
		got = outcome(c.Cause)
	}
	if got != f.want || !strings.Contains(c.Summary, f.says) || !strings.Contains(c.Fix, f.fix) ||
		!strings.Contains(warnings, f.warns) || (warnings == "") != (f.warns == "") {
		t.Errorf("%s: got %s, %q, warnings %q, fix %q\nwant %s, %q, warning %q, fix %q", c.ID, got, c.Summary, warnings, c.Fix, f.want, f.says, f.warns, f.fix)
	}
	if c.Status == selfcheck.Fail && (c.Fix == "" || len(c.Evidence) == 0) {
		t.Errorf("%s fails without a fix or without evidence: %+v", c.ID, c)
	}
}

func testCheck(t *testing.T, id string, fixtures map[string]fixture) {
	t.Helper()
	for name, f := range fixtures {
		t.Run(name, func(t *testing.T) {
			f.verify(t, scan(t, ready().with(f.changes), selfcheck.Scanner{}).Check(id))
		})
	}
}
