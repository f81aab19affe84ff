package caddymodule

import "github.com/caddyserver/caddy/v2"

// Markdown configures how pages are served as Markdown.
type Markdown struct {
	// Serve no Markdown. The index and the tools still convert pages.
	Off bool `json:"off,omitempty"`

	// The CSS selector of a page's main content. By default, and on pages
	// where it matches nothing, the converter finds the content itself.
	Select string `json:"select,omitempty"`

	// CSS selectors of elements to leave out.
	Drop []string `json:"drop,omitempty"`

	// A folder of hand-written Markdown, laid out like the site. A file there
	// replaces the conversion for every client that gets a 200 for its page.
	Source string `json:"source,omitempty"`

	// The largest page to convert, in bytes of decoded HTML. Default: 8 MiB.
	MaxSize int64 `json:"max_size,omitempty"`

	// The bytes of Markdown to keep in memory for each site. Default: 64 MiB.
	CacheSize int64 `json:"cache_size,omitempty"`

	// Let shared caches store negotiated Markdown. Set this only if every
	// cache in front keys on Accept: any other would hand Markdown to browsers.
	SharedCache bool `json:"shared_cache,omitempty"`

	// If false, a page's own URL always gives HTML and no Vary is sent, for
	// CDNs that cannot vary. Default: true.
	Negotiate *bool `json:"negotiate,omitempty"`

	// If false, pages have no .md URLs. Default: true.
	URLs *bool `json:"urls,omitempty"`
}

// Link is a link for the Link header of every page.
type Link struct {
	// A path or an absolute URL.
	Target string `json:"target"`

	// One relation type, or several separated by spaces.
	Rel string `json:"rel"`

	// The target's media type.
	Type string `json:"type,omitempty"`
}

// Manifest is a file to serve in place of the origin's or a generated one.
type Manifest struct {
	// The URL path, such as /.well-known/agent-card.json.
	Path string `json:"path"`

	// The file, which is read and checked when the configuration loads.
	File string `json:"file"`

	// The media type. Default: the one that the path's specification or the
	// file's extension gives.
	Type string `json:"type,omitempty"`
}

// API is one of the site's own APIs, to list in the catalogs.
type API struct {
	// The API's base address: a path or an absolute URL.
	Endpoint string `json:"endpoint"`

	// The address of its OpenAPI description.
	OpenAPI string `json:"openapi"`

	// The address of its documentation for people.
	Docs string `json:"docs,omitempty"`
}

// OAuth describes a sign-in that the site really has.
type OAuth struct {
	// The authorization server's issuer identifier, exactly as its metadata gives it.
	Issuer string `json:"issuer"`

	// The scopes that clients may ask for.
	Scopes []string `json:"scopes,omitempty"`
}

// Crawl configures the background crawl behind the sitemap, llms.txt and search.
type Crawl struct {
	// Do not crawl, and publish nothing that needs the index.
	Off bool `json:"off,omitempty"`

	// The most pages to index. Default: 10000.
	MaxPages int `json:"max_pages,omitempty"`

	// The time between crawls. Default: 24h.
	Interval caddy.Duration `json:"interval,omitempty"`

	// Requests a second. By default they go one at a time, and keep the origin
	// busy a fifth of the time.
	Rate float64 `json:"rate,omitempty"`

	// The folder that holds each site's index. Default: agent_ready in Caddy's
	// data folder.
	Dir string `json:"dir,omitempty"`
}

// MCP says which MCP server the site has. By default it is the built-in one.
type MCP struct {
	// The site has none.
	Off bool `json:"off,omitempty"`

	// The address of the site's own, to list instead of the built-in one.
	URL string `json:"url,omitempty"`
}

// Selfcheck configures scans of the site: on request, and on a schedule.
type Selfcheck struct {
	// The validating resolver for the dns-aid check: host:port, or the URL of
	// a DNS over HTTPS service. Default: 1.1.1.1, then 8.8.8.8, over HTTPS.
	Resolver string `json:"resolver,omitempty"`

	// The time between scheduled scans, five minutes at the least. Default: an
	// hour with watch or badge; otherwise a site is scanned only when asked.
	Interval caddy.Duration `json:"interval,omitempty"`

	// API or MCP endpoints to probe on each scheduled scan: paths on the site, or URLs.
	Watch []string `json:"watch,omitempty"`

	// Publish the score as an image, at /_agent/badge.svg. Without this,
	// nothing about scans is public.
	Badge bool `json:"badge,omitempty"`
}
