package site_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.org/agentready/negotiate"
	"example.org/agentready/wellknown"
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

const apiCatalog = `{"linkset": [{"anchor": "https://shop.example/api", "service-desc": [{"href": "https://shop.example/openapi.json"}]}]}`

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
	ownMCP := wellknown.Site{MCP: &wellknown.MCPServer{URL: "/mcp"}}
	for _, tc := range []struct {
		name           string
		with           options
		named, unnamed []string
		gone           []string
	}{
		{name: "all on", named: []string{builtInServer, index, lists, twins, negotiation}, unnamed: []string{`auth\.md`}, gone: []string{"/auth.md", resourcePath}},
		{
			name: "crawl off", with: options{noCrawl: true}, named: []string{twins, negotiation}, unnamed: []string{anyServer, index, lists, "webmcp"},
			gone: []string{"/llms.txt", "/sitemap.xml", "/_agent/mcp", "/_agent/pages", serverCardPath, olderCardPath, apiCatalogPath},
		},
		{name: "mcp off", with: options{noMCP: true}, named: []string{index, lists, twins}, unnamed: []string{anyServer}, gone: []string{"/_agent/mcp", serverCardPath, olderCardPath}},
		{name: "own mcp", with: options{offer: ownMCP}, named: []string{ownServer, index, lists}, unnamed: []string{builtInServer, "read_page"}, gone: []string{"/_agent/mcp"}},
		{name: "own mcp, crawl off", with: options{offer: ownMCP, noCrawl: true}, named: []string{ownServer}, unnamed: []string{builtInServer, index, lists}},
		{name: "markdown off", with: options{markdown: negotiate.Options{Off: true}}, named: []string{builtInServer, index, lists}, unnamed: []string{twins, negotiation}, gone: []string{"/chain.md"}},
		{name: "urls off", with: options{markdown: negotiate.Options{URLs: new(false)}}, named: []string{negotiation, lists}, unnamed: []string{twins}, gone: []string{"/chain.md"}},
		{name: "negotiate off", with: options{markdown: negotiate.Options{Negotiate: new(false)}}, named: []string{twins, lists}, unnamed: []string{negotiation}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			pages := workshop()
			pages["/mcp"] = serveStatus(http.StatusOK, `{"jsonrpc": "2.0", "id": 1, "result": {"tools": []}}`, "Content-Type: application/json")
			tc.with.htmlLinks = true
			s := startSite(t, newOrigin(pages), tc.with)
			if !tc.with.noCrawl {
				s.awaitCrawl()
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
	with := options{offer: wellknown.Site{OAuth: &wellknown.OAuth{Issuer: "https://login.example"}}}
	behind := newOrigin(workshop())
	s := startSite(t, behind, with)
	s.awaitCrawl()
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
	s.site().Refresh()
	wantAll("origin")
	s.get("/.well-known/agent-skills/read-127-0-0-1/SKILL.md").want(http.StatusNotFound, "")

	with.manifests = map[string]string{}
	for path, text := range documents {
		with.manifests[path] = strings.ReplaceAll(text, "WHOSE", "operator")
	}
	s.reload(with)
	wantAll("operator")
}

func TestOperatorsAPIIsInEveryCatalog(t *testing.T) {
	t.Parallel()
	pages := workshop()
	pages["/api"] = serveFile("application/json", "{}")
	pages["/api/openapi.json"] = serveFile("application/json", `{"openapi": "3.1.0"}`)
	s := startSite(t, newOrigin(pages), options{offer: wellknown.Site{APIs: []wellknown.API{{Endpoint: "/api", OpenAPI: "/api/openapi.json", Docs: "/brakes"}}}})
	s.awaitCrawl()
	description := s.base + "/api/openapi.json"
	for _, path := range []string{apiCatalogPath, aiCatalogPath, ardPath, "/llms.txt", "/.well-known/agent-skills/read-127-0-0-1/SKILL.md"} {
		s.get(path).want(http.StatusOK, "").has(description, s.base+"/_agent/openapi.json")
	}
	s.get(apiCatalogPath).want(http.StatusOK, "application/linkset+json").has(`"anchor": "`+s.base+`/api"`, s.base+"/brakes")
	s.get("/").fieldHas("Link", "<"+description+`>; rel="service-desc"`)
	s.get("/chain").fieldLacks("Link", "service-desc")
	advertised(t, s)
}

func TestSignInIsDescribedAndNeverInvented(t *testing.T) {
	t.Parallel()
	refuse := func(status int, challenge string) http.HandlerFunc {
		return serveStatus(status, "{}", "Content-Type: application/json", "WWW-Authenticate: "+challenge)
	}
	const theirs = `Bearer resource_metadata="https://api.example/metadata"`
	pages := workshop()
	pages["/orders"] = refuse(http.StatusUnauthorized, "Bearer")
	pages["/refunds"] = refuse(http.StatusForbidden, `Bearer error="insufficient_scope", scope="refunds"`)
	pages["/own"] = refuse(http.StatusUnauthorized, theirs)
	pages["/staff"] = refuse(http.StatusUnauthorized, `Basic realm="Bearer, staff"`)
	behind := newOrigin(pages)
	s := startSite(t, behind, options{offer: wellknown.Site{OAuth: &wellknown.OAuth{
		Issuer: "https://login.example/shop", Scopes: []string{"orders", "refunds", "offline_access"},
	}}})
	s.awaitCrawl()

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
	behind.set("/", pages["/orders"])
	s.site().Refresh()
	s.get(resourcePath).want(http.StatusOK, "application/json")
	s.get("/auth.md").want(http.StatusOK, "text/markdown")
	s.get(aiCatalogPath).want(http.StatusNotFound, "")

	s.reload(options{})
	s.get("/orders").fieldIs("WWW-Authenticate", "Bearer")
}

func TestLinksNameTheOriginsOwnFiles(t *testing.T) {
	t.Parallel()
	s := startSite(t, newOrigin(routes{
		"/llms.txt":                serveFile("text/plain", "# Own\n"),
		"/.well-known/api-catalog": serveFile("application/linkset+json", apiCatalog),
		"/guide":                   serveHTML(guide, "Link: </a.css>; rel=preload"),
	}), options{noCrawl: true})
	s.site().Settle(t.Context())
	s.get("/", asBrowser).fieldHas("Link", `</llms.txt>; rel="describedby"`, `rel="api-catalog"`)
	s.get("/guide", asBrowser).fieldHas("Link", "</a.css>; rel=preload", "</llms.txt>").fieldLacks("Link", "api-catalog")
}

func TestOriginThatLimitsOnlyOurProbes(t *testing.T) {
	t.Parallel()
	limited := func(otherwise http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.UserAgent(), "agentready/") {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			otherwise(w, r)
		}
	}
	s := startSite(t, newOrigin(routes{
		"/llms.txt": limited(serveFile("text/plain", "# Own\n")), "/.well-known/api-catalog": limited(http.NotFound),
		"/.well-known/ard.json": serveStatus(http.StatusServiceUnavailable, "Later", "Retry-After: 9"),
	}), options{})
	s.awaitCrawl()
	s.get("/llms.txt").is("# Own\n")
	s.get("/.well-known/api-catalog").want(http.StatusOK, "application/linkset+json")
	s.get("/.well-known/ard.json").want(http.StatusServiceUnavailable, "").fieldIs("Retry-After", "9")
}

func TestNothingIsAdvertisedThatWouldAnswer500(t *testing.T) {
	t.Parallel()
	s := startSite(t, newOrigin(routes{
		"/": serveHTML(guide), "/robots.txt": http.NotFound, "*": serveStatus(http.StatusInternalServerError, "No such route"),
	}), options{})
	s.awaitCrawl()
	s.get("/_agent/pages").want(http.StatusOK, "")
	s.get("/", asBrowser).fieldHas("Link", "service-desc").fieldLacks("Link", "llms.txt", ".well-known")
}

func TestMissingPagePointsToTheIndex(t *testing.T) {
	t.Parallel()
	s := startSite(t, newOrigin(routes{"/gone": serveStatus(http.StatusGone, page("Gone", "Removed."))}), options{})
	s.awaitCrawl()
	for _, path := range []string{"/nope", "/nope.md", "/gone"} {
		if got := s.get(path, asMarkdown).has("(" + s.base + "/llms.txt)"); len(got.body) > 300 {
			got.errorf("want a short body")
		}
	}
	s.get("/llms.txt").want(http.StatusOK, "text/plain")
}

func TestLinksOutliveMarkdown(t *testing.T) {
	t.Parallel()
	const help = `</help>; rel="help"`
	s := startSite(t, newOrigin(workshop()), options{markdown: negotiate.Options{Off: true}, links: []string{help}})
	s.get("/chain", asMarkdown).html().fieldLacks("Link", "alternate").fieldHas("Link", help)
}
