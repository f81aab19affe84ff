package wellknown

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"example.org/agentready/wellknown/internal/prose"
)

// Lengths in characters at which text from the home page is cut.
const (
	maxName        = 100 // the MCP card's limit for a title
	maxDescription = 500
)

// maxURL is the longest address that sitemaps allow, and bounds those in settings too.
const maxURL = 2047

// Site describes what a site offers to agents. Every generated document comes
// from this one description, so whatever is left out is advertised nowhere.
type Site struct {
	// Origin is the public scheme and host, such as https://example.com. It
	// must come from configuration, never from a request.
	Origin string
	// Home is the escaped path at which the public part starts. Default: "/".
	Home string
	// Name and Description may come from a page: they are written as plain
	// text, and never into a skill. The default name is the host.
	Name, Description string

	// Negotiation says that a page is Markdown for a client that asks for it.
	Negotiation bool
	// Twins says that pages are also served at .md URLs.
	Twins bool
	// HasLLMsText and HasSitemap say that /llms.txt and /sitemap.xml exist, whoever makes them.
	HasLLMsText, HasSitemap bool
	// SearchAPI says that /_agent/search, /_agent/pages and /_agent/openapi.json are served.
	SearchAPI bool

	// MCP is the site's MCP server, or nil.
	MCP    *MCPServer
	APIs   []API
	Skills []Skill
	// OAuth is the site's sign-in, or nil.
	OAuth *OAuth
	// SignInOnly limits Manifests to the sign-in documents, as for a private site.
	SignInOnly bool

	// Taken holds the paths at which the origin's or a configured document is
	// served. Nothing is generated there, nor anything that depends on what
	// would have been: with the skills index go the skills.
	Taken map[string]bool
}

// MCPServer describes an MCP server. What is not known is left empty.
type MCPServer struct {
	// URL is the path or address of the site's own server. Empty means the
	// built-in one at /_agent/mcp, with the tools search, read_page, fetch and list_pages.
	URL string
	// Name and Version are those of the server's serverInfo.
	Name, Version string
	// ProtocolVersions are the revisions that it speaks, newest first.
	ProtocolVersions []string
	// Tools is the JSON array that tools/list gives.
	Tools json.RawMessage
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

// Validate checks the settings that an operator gives, and names the fix. An
// empty Origin passes, so that settings can be checked before it is known.
func (s Site) Validate() error {
	if s.Origin != "" {
		if u, ok := parseAbsolute(s.Origin); !ok || s.Origin != u.Scheme+"://"+u.Host {
			return fmt.Errorf("url: %q is not an origin; write just the scheme and host, such as https://example.com", s.Origin)
		}
	}
	if s.MCP != nil && s.MCP.URL != "" && !isAddress(s.MCP.URL) {
		return addressError("mcp", s.MCP.URL, "/mcp")
	}
	for _, api := range s.APIs {
		switch {
		case !isAddress(api.Endpoint):
			return addressError("api", api.Endpoint, "/api")
		case !isAddress(api.OpenAPI):
			return addressError("api", api.OpenAPI, "/openapi.json")
		case api.Docs != "" && !isAddress(api.Docs):
			return addressError("api", api.Docs, "/docs/api")
		}
	}
	if s.OAuth != nil {
		return s.OAuth.validate()
	}
	return nil
}

func parseAbsolute(address string) (*url.URL, bool) {
	u, err := url.Parse(address)
	return u, err == nil && len(address) <= maxURL && (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" && u.User == nil
}

func isAddress(address string) bool {
	if strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//") {
		address = "https://host" + address
	}
	_, ok := parseAbsolute(address)
	return ok
}

func addressError(option, address, example string) error {
	if u, err := url.Parse(address); err == nil && u.User != nil {
		return fmt.Errorf("%s: %q holds credentials, which would be published; remove them", option, u.Redacted())
	}
	return fmt.Errorf("%s: %q is not a public address; write a path such as %s, or a URL starting with https://", option, address, example)
}

// url returns a path or an absolute URL as an absolute URL.
func (s Site) url(address string) string {
	if strings.HasPrefix(address, "/") {
		address = s.Origin + address
	}
	return prose.URL(address)
}

// host is the site's host as people write it, with any port.
func (s Site) host() string {
	_, host, _ := strings.Cut(s.Origin, "://")
	return host
}

// domain is the host in the letters, digits, dots and hyphens that identifiers allow.
func (s Site) domain() string {
	u := url.URL{Host: strings.ToLower(s.host())}
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.TrimSuffix(u.Hostname(), "."))
}

func (s Site) name() string {
	return cmp.Or(prose.Line(s.Name, maxName), prose.Line(s.host(), maxName))
}
