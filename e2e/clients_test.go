//go:build interop

package e2e

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// clientPatience bounds a client's run. A browser is slow to start on a busy machine.
const clientPatience = 5 * time.Minute

// nodeCommand runs a file of testdata/clients in dir, without telemetry and on loopback alone.
func nodeCommand(ctx context.Context, t *testing.T, dir, file string, args ...string) *exec.Cmd {
	t.Helper()
	clients, _ := filepath.Abs("testdata/clients")
	if _, err := os.Stat(filepath.Join(clients, "node_modules")); err != nil {
		t.Fatalf("run npm install in %s: %v", clients, err)
	}
	cmd := exec.CommandContext(ctx, "node", append([]string{"--import", filepath.Join(clients, "loopback.js"), filepath.Join(clients, file)}, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "CI=1", "DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1"}
	return cmd
}

// runNode returns what a client prints, and fails the test if the client fails.
func runNode(t *testing.T, dir, file string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), clientPatience)
	defer cancel()
	var complaints strings.Builder
	cmd := nodeCommand(ctx, t, dir, file, args...)
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", file, err, printed, &complaints)
	}
	return string(printed)
}

// toolUse is what a client saw when it searched the workshop for oil, read the page and listed all.
type toolUse struct {
	Tools               []string
	Found, Read, Listed string
	RefusesMissing      bool
}

func (u toolUse) check(t *testing.T, client string, moreTools ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(u.Tools)), append(moreTools, "list_pages", "read_page", "search")) ||
		!strings.Contains(u.Found, "/chain") || strings.Contains(u.Found, "/brakes") ||
		!strings.Contains(u.Read, "# Chains") || !strings.Contains(u.Read, "one drop of oil") ||
		!strings.Contains(u.Listed, "/brakes") || !u.RefusesMissing {
		t.Errorf("%s saw %+v", client, u)
	}
}

func TestTypeScriptSDKFindsTheServerAndUsesIt(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, workshop()), "encode\n"+proxied(""))
	s.awaitCrawl(t)
	for generation, revision := range map[string]string{"1": "2025-11-25", "2": "2026-07-28"} {
		session := decodeJSON[struct {
			toolUse
			Card, Server, Revision string
			Revisions              []string
		}](t, runNode(t, t.TempDir(), "mcp.js", generation, s.base, "oil"))
		session.check(t, "SDK "+generation, "fetch")
		if session.Card != session.Server || session.Revision != revision || !slices.Contains(session.Revisions, revision) {
			t.Errorf("the card says %s and %v; SDK %s met %s and %s", session.Card, session.Revisions, generation, session.Server, session.Revision)
		}
	}
}

func TestSkillsInstallerTakesEverySkill(t *testing.T) {
	t.Parallel()
	s := startCaddy(t, setup{origin: startOrigin(t, workshop()), files: operatorSkills, caddyfile: siteBlock("encode\n" + proxied("skills skills"))})
	project := t.TempDir()
	printed := runNode(t, project, "node_modules/.bin/skills", "add", s.base, "--skill", "*", "--agent", "codex", "--copy", "--yes")

	want := map[string]string{"skills/read-127-0-0-1/SKILL.md": s.get("/.well-known/agent-skills/read-127-0-0-1/SKILL.md").has("/llms.txt").body}
	for name, content := range operatorSkills {
		if want[name] = content; strings.Contains(name, "/.") {
			want[name] = "" // never published
		}
	}
	for name, content := range want {
		if installed, err := os.ReadFile(filepath.Join(project, ".agents", name)); string(installed) != content {
			t.Errorf("%s was installed as %q, %v\n%s", name, installed, err, printed)
		}
	}
}

func TestOfficialSchemasValidateWhatIsServed(t *testing.T) {
	t.Parallel()
	schema := func(file, definition string) *jsonschema.Resolved {
		data, err := os.ReadFile("../../shared/standards/schemas/" + file)
		if err != nil {
			t.Fatal(err)
		}
		published := decodeJSON[jsonschema.Schema](t, string(data))
		resolved, err := (&jsonschema.Schema{ID: published.ID, Defs: published.Defs, Ref: "#/$defs/" + definition}).Resolve(nil)
		if err != nil || resolved.Validate(map[string]any{}) == nil {
			t.Fatalf("%s checks nothing: %v", definition, err)
		}
		return resolved
	}
	card, catalog := schema("mcp-server-card.schema.json", "ServerCard"), schema("ard-entry.schema.json", "ArdManifest")
	for _, options := range []string{"", "url https://shop.localhost:1\nfront open\nmcp /mcp\napi /api /openapi.yaml\nskills skills"} {
		s := startCaddy(t, setup{origin: startOrigin(t, workshop()), files: operatorSkills, caddyfile: siteBlock(proxied(options))})
		for path, schema := range map[string]*jsonschema.Resolved{serverCardPath: card, olderCardPath: card, aiCatalogPath: catalog, ardPath: catalog} {
			if err := schema.Validate(decodeJSON[any](t, s.get(path).want(http.StatusOK, "").body)); err != nil {
				t.Errorf("with %q, %s: %v", options, path, err)
			}
		}
	}
}

func TestOpenIDProviderOnTheSameHostScores100(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	provider := "@provider path /.well-known/openid-configuration /.well-known/oauth-authorization-server /auth /auth/* /token /token/* /reg /jwks\n" +
		"reverse_proxy @provider 127.0.0.1:" + port
	s := prepareCaddy(t, setup{origin: startOrigin(t, workshop()),
		caddyfile: namedSite(startResolver(t, indexRecord), "webmcp\noauth https://shop.example:$PORT {\nscopes orders\n}", provider)})
	issuer := "https://shop.example:" + s.port
	startProcess(t, nodeCommand(t.Context(), t, t.TempDir(), "provider.js", issuer, port), listening(port))
	s.start(t)
	wantFailures(t, s, 100)

	// An agent that does as auth.md says gets as far as having a client ID.
	site := s.at(issuer)
	eventually(t, "a certificate", func() bool { _, err := site.try(http.MethodGet, "/", ""); return err == nil })
	site.get("/auth.md").has("`" + issuer + "/.well-known/openid-configuration`")
	metadata := decodeJSON[struct {
		Issuer       string
		Registration string `json:"registration_endpoint"`
	}](t, site.get("/.well-known/openid-configuration").body)
	if metadata.Issuer != issuer {
		t.Errorf("the provider calls itself %q", metadata.Issuer)
	}
	s.at(metadata.Registration).send(http.MethodPost, "", `{"redirect_uris": ["https://agent.example/done"]}`, "Content-Type: application/json").
		want(http.StatusCreated, "application/json").has("client_id")
}
