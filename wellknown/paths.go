package wellknown

// The documents that a Site generates.
const (
	apiCatalogPath      = "/.well-known/api-catalog"
	aiCatalogPath       = "/.well-known/ai-catalog.json"
	ardPath             = "/.well-known/ard.json"
	serverCardPath      = mcpPath + "/server-card"
	olderServerCardPath = "/.well-known/mcp/server-card.json"
	skillsFolder        = "/.well-known/agent-skills/"
	skillsIndexPath     = skillsFolder + "index.json"
	resourcePath        = "/.well-known/oauth-protected-resource"
	authGuidePath       = "/auth.md"
	sitemapPath         = "/sitemap.xml"
	sitemapPartPath     = "/_agent/sitemap/%d.xml"
)

// The built-in services, which the caller serves.
const (
	mcpPath     = "/_agent/mcp"
	searchPath  = "/_agent/search"
	pagesPath   = "/_agent/pages"
	openAPIPath = "/_agent/openapi.json"
)

const apiCatalogLink = "<" + apiCatalogPath + `>; rel="api-catalog"`
