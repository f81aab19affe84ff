package e2e

import (
	"net/http"
	"strings"
	"testing"
)

const agentCard = `{"name": "Hire desk", "description": "Quotes hire prices.", "version": "1.0.0", "capabilities": {},
 "supportedInterfaces": [{"url": "https://shop.example/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
 "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"],
 "skills": [{"id": "quote", "name": "Quote", "description": "Quotes a hire.", "tags": ["prices"]}]}`

const apiCatalog = `{"linkset": [{"anchor": "https://shop.example/api", "service-desc": [{"href": "https://shop.example/openapi.json"}]}]}`

func TestConfiguredManifests(t *testing.T) {
	t.Parallel()
	s := startCaddy(t, setup{
		origin: startOrigin(t, routes{"/.well-known/agent-card.json": serveFile("application/json", `{"name": "The origin's"}`)}),
		files: map[string]string{
			"card.json": "\ufeff" + agentCard, "catalog.json": apiCatalog, "notes": "Anything.\n",
			"llms.txt": "# Shop\n\n> Bicycles.\n\n## Pages\n\n- [Home](https://shop.example/)\n", "robots.txt": originRobots,
		},
		caddyfile: ":$PORT {\n" + proxied(`
			manifest /.well-known/agent-card.json card.json
			manifest /.well-known/api-catalog catalog.json
			manifest /llms.txt llms.txt
			manifest /robots.txt robots.txt
			manifest /notes notes text/x-notes
			link https://shop.example/docs service-doc text/html`) + "}",
	})
	for path, mediaType := range map[string]string{
		"/.well-known/agent-card.json": "application/json", "/.well-known/api-catalog": "application/linkset+json",
		"/llms.txt": "text/plain", "/notes": "text/x-notes",
	} {
		got := s.get(path, asMarkdown).want(http.StatusOK, mediaType).fieldIs("Access-Control-Allow-Origin", "*")
		s.head(path).want(http.StatusOK, mediaType).is("").fieldIs("Etag", got.field("Etag"))
		s.get(path, "If-None-Match: "+got.field("Etag")).want(http.StatusNotModified, "")
		s.send(http.MethodOptions, path, "", "Origin: https://app.example").want(http.StatusNoContent, "").fieldIs("Access-Control-Allow-Origin", "*")
	}
	s.get("/.well-known/agent-card.json").is(agentCard)
	s.head("/.well-known/api-catalog").fieldHas("Link", `rel="api-catalog"`)
	s.get("/robots.txt").has("Disallow: /cart", "Content-Signal")

	eventually(t, "pages to name llms.txt", func() bool { return strings.Contains(s.get("/", asMarkdown).body, "/llms.txt") })
	s.get("/", asBrowser).fieldIs("Link", `</index.md>; rel="alternate"; type="text/markdown", `+
		`<https://shop.example/docs>; rel="service-doc"; type="text/html", </llms.txt>; rel="describedby", </.well-known/api-catalog>; rel="api-catalog"`)
}

func TestBadManifestFailsTheLoadAndTheSiteStaysUp(t *testing.T) {
	t.Parallel()
	s := startCaddy(t, setup{
		origin: startOrigin(t, nil), caddyfile: siteBlock(proxied("")),
		files: map[string]string{"nameless.json": `{"version": "1"}`, "broken.json": "{\n\"name\": ,}"},
	})
	for file, message := range map[string]string{"missing.json": "missing.json", "nameless.json": "name", "broken.json": "line 2"} {
		s.tryReload(t, siteBlock(proxied("manifest /.well-known/agent-card.json "+file))).has(`"error"`, file, message)
		s.get("/", asMarkdown).markdown()
		s.admin.get("/agent-ready/sites").want(http.StatusOK, "").has(s.base)
	}
}
