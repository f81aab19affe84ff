package e2e

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"example.org/agentready/selfcheck"
)

const (
	apiCatalogPath  = "/.well-known/api-catalog"
	aiCatalogPath   = "/.well-known/ai-catalog.json"
	ardPath         = "/.well-known/ard.json"
	serverCardPath  = "/_agent/mcp/server-card"
	olderCardPath   = "/.well-known/mcp/server-card.json"
	skillsIndexPath = "/.well-known/agent-skills/index.json"
	resourcePath    = "/.well-known/oauth-protected-resource"
)

// workshop returns an origin's routes that are nothing but HTML.
func workshop() routes {
	return routes{
		"/":       serveHTML(page("Home", `Welcome. Read about <a href="/chain">chains</a> and <a href="/brakes">brakes</a>.`)),
		"/chain":  serveHTML(page("Chains", "Wipe the chain, then put one drop of oil on each roller.")),
		"/brakes": serveHTML(page("Brakes", "Replace the pads when their grooves are gone.")),
	}
}

func decodeJSON[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.600s", err, text)
	}
	return value
}

// advertised follows all that a site says of itself, from the paths at which
// agents start, and returns it as one text. Every address on the site must resolve.
func advertised(t *testing.T, s *server) string {
	t.Helper()
	var all strings.Builder
	// A path after the site's address, in an attribute or in a Link field.
	address := regexp.MustCompile(`(?:` + regexp.QuoteMeta(s.base) + `|href="|src=")(/[^\s"<>)\x60]*)|<(/[^>]*)>;`)
	starts := []string{
		"/", "/chain", "/robots.txt", "/llms.txt", "/sitemap.xml", "/auth.md",
		apiCatalogPath, aiCatalogPath, ardPath, serverCardPath, olderCardPath, skillsIndexPath, resourcePath,
	}
	var named []string
	status := map[string]int{}
	for queue := starts; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if status[path] != 0 {
			continue
		}
		got := s.in(t).get(path)
		if strings.HasSuffix(path, "/mcp") {
			got = s.in(t).send(http.MethodPost, path, `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`, "Content-Type: application/json", "Accept: */*")
		}
		if status[path] = got.StatusCode; got.StatusCode != http.StatusOK {
			continue
		}
		text := got.field("Link") + "\n" + got.body + "\n"
		if path == "/chain" {
			text += s.in(t).get(path, asMarkdown).body
		}
		all.WriteString(text)
		for _, match := range address.FindAllStringSubmatch(text, -1) {
			target := strings.TrimRight(match[1]+match[2], ".")
			named, queue = append(named, target), append(queue, target)
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(named))) {
		if status[path] != http.StatusOK {
			t.Errorf("%s is advertised, and answers %d", path, status[path])
		}
	}
	return all.String()
}

func TestFeatureTurnedOffIsAdvertisedNowhere(t *testing.T) {
	t.Parallel()
	const (
		builtInServer = `/_agent/mcp\b[^/]`
		anyServer     = `/_agent/mcp|server-card|\bMCP\b`
		index         = `/_agent/(search|pages|openapi)`
		lists         = `llms\.txt|sitemap\.xml`
		twins         = `(index|chain)\.md`
		negotiation   = `Accept: text/markdown`
		ownServer     = `\d/mcp"`
	)
	for _, tc := range []struct {
		option         string
		named, unnamed []string
		gone           []string
	}{
		{option: "", named: []string{builtInServer, index, lists, twins, negotiation}, unnamed: []string{`auth\.md`}, gone: []string{"/auth.md", resourcePath}},
		{
			option: "crawl off", named: []string{twins, negotiation}, unnamed: []string{anyServer, index, lists, "webmcp"},
			gone: []string{"/llms.txt", "/sitemap.xml", "/_agent/mcp", "/_agent/pages", serverCardPath, olderCardPath, apiCatalogPath},
		},
		{option: "mcp off", named: []string{index, lists, twins}, unnamed: []string{anyServer}, gone: []string{"/_agent/mcp", serverCardPath, olderCardPath}},
		{option: "mcp /mcp", named: []string{ownServer, index, lists}, unnamed: []string{builtInServer, "read_page"}, gone: []string{"/_agent/mcp"}},
		{option: "mcp /mcp\ncrawl off", named: []string{ownServer}, unnamed: []string{builtInServer, index, lists}},
		{option: "markdown off", named: []string{builtInServer, index, lists}, unnamed: []string{twins, negotiation}, gone: []string{"/chain.md"}},
		{option: "markdown {\nurls off\n}", named: []string{negotiation, lists}, unnamed: []string{twins}, gone: []string{"/chain.md"}},
		{option: "markdown {\nnegotiate off\n}", named: []string{twins, lists}, unnamed: []string{negotiation}},
	} {
		t.Run(cmp.Or(strings.Join(strings.Fields(strings.NewReplacer("{", "", "}", "", "/", "").Replace(tc.option)), " "), "all on"), func(t *testing.T) {
			t.Parallel()
			site := workshop()
			site["/mcp"] = serveStatus(http.StatusOK, `{"jsonrpc": "2.0", "id": 1, "result": {"tools": []}}`, "Content-Type: application/json")
			s := startSite(t, startOrigin(t, site), proxied("html_links\n"+tc.option))
			if !strings.Contains(tc.option, "crawl off") {
				s.awaitCrawl(t)
			}
			text := advertised(t, s)
			for _, pattern := range tc.named {
				if !regexp.MustCompile(pattern).MatchString(text) {
					t.Errorf("nothing names %s", pattern)
				}
			}
			for _, pattern := range tc.unnamed {
				if line := regexp.MustCompile(`.*(` + pattern + `).*`).FindString(text); line != "" {
					t.Errorf("still advertised: %s", line)
				}
			}
			for _, path := range tc.gone {
				s.get(path).want(http.StatusNotFound, "")
			}
		})
	}
}

func TestConfiguredFileBeatsTheOriginsWhichBeatsOurs(t *testing.T) {
	t.Parallel()
	const entries = `"entries": [{"identifier": "urn:air:shop.example:a:b", "displayName": "WHOSE", "type": "text/plain", "url": "https://shop.example/"}]`
	documents := map[string]string{
		"/llms.txt":     "# WHOSE\n\n- [Chains](/chain)\n",
		"/auth.md":      "# WHOSE auth.md\n",
		"/sitemap.xml":  `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://shop.example/WHOSE</loc></url></urlset>`,
		apiCatalogPath:  `{"linkset": [{"anchor": "https://shop.example/WHOSE", "service-desc": [{"href": "https://shop.example/openapi.json"}]}]}`,
		aiCatalogPath:   `{"specVersion": "0.9", ` + entries + `}`,
		ardPath:         `{` + entries + `}`,
		olderCardPath:   `{"name": "example.shop/WHOSE", "version": "1", "remotes": [{"type": "streamable-http", "url": "https://shop.example/mcp"}]}`,
		skillsIndexPath: `{"skills": [{"name": "hire", "description": "WHOSE", "files": ["SKILL.md"]}]}`,
		resourcePath:    `{"resource": "https://shop.example", "resource_name": "WHOSE", "authorization_servers": ["https://login.example"]}`,
	}
	const options = "oauth https://login.example\n"
	behind := startOrigin(t, workshop())
	s := startSite(t, behind, proxied(options))
	s.awaitCrawl(t)
	wantAll := func(whose string) {
		t.Helper()
		for path, text := range documents {
			s.get(path).want(http.StatusOK, "").is(strings.ReplaceAll(text, "WHOSE", whose))
		}
	}

	for path, text := range documents {
		s.get(path).want(http.StatusOK, "").has("127.0.0.1").fieldIs("Access-Control-Allow-Origin", "*")
		behind.set(path, serveFile("text/plain", strings.ReplaceAll(text, "WHOSE", "origin")))
	}
	s.admin.send(http.MethodPost, "/agent-ready/refresh", "").want(http.StatusOK, "")
	wantAll("origin")
	s.get("/.well-known/agent-skills/read-127-0-0-1/SKILL.md").want(http.StatusNotFound, "")

	var manifests strings.Builder
	for path, text := range documents {
		writeFiles(t, s.dir, map[string]string{"own" + path: strings.ReplaceAll(text, "WHOSE", "operator")})
		fmt.Fprintf(&manifests, "manifest %s own%[1]s\n", path)
	}
	s.reload(t, siteBlock(proxied(options+manifests.String())))
	wantAll("operator")
}

func TestStatedCacheLifetimeStands(t *testing.T) {
	t.Parallel()
	site := workshop()
	site["/robots.txt"] = serveFile("text/plain", "User-agent: *\nDisallow: /cart\n", "Cache-Control: max-age=86400")
	s := startSite(t, startOrigin(t, site), "header /llms.txt Cache-Control no-cache\n"+proxied(""))
	s.get("/robots.txt").has("Content-Signal").fieldIs("Cache-Control", "max-age=86400")
	s.get("/llms.txt").has("# Home").fieldIs("Cache-Control", "no-cache")
	s.awaitCrawl(t)
	s.get("/sitemap.xml").fieldIs("Cache-Control", "public, max-age=300")
}

func TestOperatorsAPIIsInEveryCatalog(t *testing.T) {
	t.Parallel()
	site := workshop()
	site["/api"] = serveFile("application/json", "{}")
	site["/api/openapi.json"] = serveFile("application/json", `{"openapi": "3.1.0"}`)
	s := startSite(t, startOrigin(t, site), proxied("api /api /api/openapi.json /brakes"))
	s.awaitCrawl(t)
	description := s.base + "/api/openapi.json"
	for _, path := range []string{apiCatalogPath, aiCatalogPath, ardPath, "/llms.txt", "/.well-known/agent-skills/read-127-0-0-1/SKILL.md"} {
		s.get(path).want(http.StatusOK, "").has(description, s.base+"/_agent/openapi.json")
	}
	s.get(apiCatalogPath).want(http.StatusOK, "application/linkset+json").has(`"anchor": "`+s.base+`/api"`, s.base+"/brakes")
	s.get("/").fieldHas("Link", "<"+description+`>; rel="service-desc"`)
	s.get("/chain").fieldLacks("Link", "service-desc")
	advertised(t, s)
}

// operatorSkills holds a skill of one file and a skill of several.
var operatorSkills = map[string]string{
	"skills/book-repair/SKILL.md": "---\nname: book-repair\ndescription: Book a repair.\n---\nAsk which day suits.\n",
	"skills/quote-hire/SKILL.md":  "---\nname: quote-hire\ndescription: Quote a hire.\n---\nThe rates are in data/rates.csv.\n",
	"skills/quote-hire/.env":      "KEY=4471\n",

	"skills/quote-hire/data/rates.csv": "hour,4\n",
}

func TestSkillsMatchTheirDigests(t *testing.T) {
	t.Parallel()
	s := startCaddy(t, setup{origin: startOrigin(t, routes{"*": serveHTML(page("App", "Every path is this page."))}), files: operatorSkills,
		caddyfile: siteBlock("encode\n" + proxied("skills skills\nwebmcp"))})
	index := decodeJSON[struct {
		Skills []struct{ Name, Type, URL, Digest string }
	}](t, s.get(skillsIndexPath).want(http.StatusOK, "application/json").body)
	var listed []string
	for _, skill := range index.Skills {
		listed = append(listed, skill.Name+" "+skill.Type)
		got := s.get(strings.TrimPrefix(skill.URL, s.base), asMarkdown).want(http.StatusOK, "")
		if digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(got.body))); digest != skill.Digest {
			t.Errorf("%s has the digest %s, not %s", skill.Name, digest, skill.Digest)
		}
		s.get(aiCatalogPath).has(skill.URL)
	}
	if want := []string{"book-repair skill-md", "quote-hire archive", "read-127-0-0-1 skill-md"}; !slices.Equal(listed, want) {
		t.Errorf("the skills are %q", listed)
	}
	s.get("/.well-known/agent-skills/unknown/SKILL.md").want(http.StatusNotFound, "")
}

func TestMCPServerIsAResourceOfItsOwn(t *testing.T) {
	t.Parallel()
	site := workshop()
	site["/mcp"] = serveStatus(http.StatusUnauthorized, "{}", "WWW-Authenticate: Bearer")
	behind, resolver := startOrigin(t, site), startResolver(t)
	s := startSite(t, behind, proxied("oauth https://login.example\nmcp /mcp\nselfcheck {\nresolver "+resolver+"\n}"))
	// The SDK's client discards metadata for another resource.
	discover := func() {
		t.Helper()
		metadata := s.base + resourcePath + "/mcp"
		s.send(http.MethodPost, "/mcp", "{}").fieldIs("WWW-Authenticate", `Bearer resource_metadata="`+metadata+`"`)
		if _, err := oauthex.GetProtectedResourceMetadata(t.Context(), metadata, s.base+"/mcp", nil); err != nil {
			t.Error(err)
		}
	}
	scan := func() selfcheck.Check {
		t.Helper()
		report, err := (&selfcheck.Scanner{Resolver: resolver}).Scan(t.Context(), s.base)
		if err != nil {
			t.Fatal(err)
		}
		return report.Check("mcp-live")
	}
	discover()
	s.get(resourcePath).has(`"resource": "` + s.base + `"`)
	s.get(resourcePath+"/other").want(http.StatusNotFound, "")
	if check := scan(); !strings.Contains(check.Summary, "wants a token") || len(check.Warnings) > 0 {
		t.Errorf("got %+v", check)
	}

	behind.set("/mcp", serveStatus(http.StatusUnauthorized, "{}", `WWW-Authenticate: Bearer resource_metadata="`+s.base+resourcePath+`"`))
	if check := scan(); !strings.Contains(fmt.Sprint(check.Warnings), "exactly "+s.base+"/mcp") {
		t.Errorf("got %+v", check)
	}

	// A private site has no card, but its server's clients still sign in.
	behind.set("/mcp", site["/mcp"])
	behind.set("/", site["/mcp"])
	s.admin.send(http.MethodPost, "/agent-ready/refresh", "").want(http.StatusOK, "")
	discover()
	for _, path := range []string{serverCardPath, olderCardPath, apiCatalogPath, aiCatalogPath} {
		s.get(path).want(http.StatusNotFound, "")
	}
}

func TestSignInIsDescribedAndNeverInvented(t *testing.T) {
	t.Parallel()
	refuse := func(status int, challenge string) http.HandlerFunc {
		return serveStatus(status, "{}", "Content-Type: application/json", "WWW-Authenticate: "+challenge)
	}
	const theirs = `Bearer resource_metadata="https://api.example/metadata"`
	site := workshop()
	site["/orders"] = refuse(http.StatusUnauthorized, "Bearer")
	site["/refunds"] = refuse(http.StatusForbidden, `Bearer error="insufficient_scope", scope="refunds"`)
	site["/own"] = refuse(http.StatusUnauthorized, theirs)
	site["/staff"] = refuse(http.StatusUnauthorized, `Basic realm="Bearer, staff"`)
	behind := startOrigin(t, site)
	s := startSite(t, behind, proxied("oauth https://login.example/shop {\nscopes orders refunds offline_access\n}"))

	metadata := decodeJSON[struct {
		Resource string
		Servers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported"`
	}](t, s.get(resourcePath, "X-Forwarded-Host: other.example").want(http.StatusOK, "application/json").body)
	if got, want := fmt.Sprint(metadata), "{"+s.base+" [https://login.example/shop] [orders refunds]}"; got != want {
		t.Errorf("the metadata is %s, want %s", got, want)
	}
	s.get("/auth.md").want(http.StatusOK, "text/markdown").has("# auth.md", "`https://login.example/shop`", "`orders`, `refunds`")
	for _, path := range []string{"/.well-known/oauth-authorization-server", "/.well-known/openid-configuration", "/.well-known/agent-card.json"} {
		s.get(path).want(http.StatusNotFound, "")
	}

	pointer := `resource_metadata="` + s.base + resourcePath + `"`
	s.get("/orders").want(http.StatusUnauthorized, "").is("{}").fieldIs("WWW-Authenticate", "Bearer "+pointer)
	s.get("/orders", asMarkdown).fieldIs("WWW-Authenticate", "Bearer "+pointer)
	s.get("/orders.md").fieldIs("WWW-Authenticate", "Bearer "+pointer)
	s.send(http.MethodPost, "/refunds", "{}").fieldIs("WWW-Authenticate", `Bearer error="insufficient_scope", scope="refunds", `+pointer)
	s.get("/own").fieldIs("WWW-Authenticate", theirs)
	s.get("/staff").fieldIs("WWW-Authenticate", `Basic realm="Bearer, staff"`)

	// Those who are refused need these two most.
	behind.set("/", site["/orders"])
	s.admin.send(http.MethodPost, "/agent-ready/refresh", "").want(http.StatusOK, "")
	s.get(resourcePath).want(http.StatusOK, "application/json")
	s.get("/auth.md").want(http.StatusOK, "text/markdown")
	s.get(aiCatalogPath).want(http.StatusNotFound, "")

	s.reload(t, siteBlock(proxied("")))
	s.get("/orders").fieldIs("WWW-Authenticate", "Bearer")
}
