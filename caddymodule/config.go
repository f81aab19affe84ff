package caddymodule

import (
	"github.com/caddyserver/caddy/v2"

	"example.org/agentready/internal/crawl"
)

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

// Crawl configures the background crawl behind the sitemap, llms.txt and search.
type Crawl struct {
	// Do not crawl, and publish nothing that needs the index.
	Off bool `json:"off,omitempty"`

	crawl.Options

	// The time between crawls. Default: 24h.
	Interval caddy.Duration `json:"interval,omitempty"`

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
