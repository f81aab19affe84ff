package e2e

import (
	"net/http"
	"testing"
)

// What each option does is tested in negotiate and site. This shows that its line in a Caddyfile gets there.
func TestOptionsReachTheSite(t *testing.T) {
	t.Parallel()
	site := workshop()
	site["/p"] = serveHTML(`<main><p>Guessed text</p></main><div id="body"><h1>Chosen</h1><p class="ad">Advert</p></div>`)
	s := startSite(t, startOrigin(t, site), proxied(`
		markdown {
			negotiate off
			select "#body"
			drop .ad
		}
		content_signal /blog/ ai-train=yes
		disallow GPTBot
		mcp off
		api /api /api/openapi.json /brakes
		oauth https://login.example {
			scopes orders refunds
		}`))
	s.awaitCrawl(t)
	s.get("/p", asMarkdown).html()
	s.get("/p.md").has("# Chosen").lacks("Guessed", "Advert")
	s.get("/robots.txt").has("/blog/ ", "ai-train=yes", "GPTBot")
	s.get("/_agent/mcp").want(http.StatusNotFound, "")
	s.get(apiCatalogPath).has(s.base+`/api"`, s.base+"/api/openapi.json", s.base+"/brakes")
	s.get("/auth.md").has("`https://login.example`", "`orders`, `refunds`")

	s.reload(t, siteBlock(proxied("markdown {\nurls off\n}")))
	s.get("/p", asMarkdown).markdown()
	s.get("/p.md").want(http.StatusNotFound, "text/html")
}
