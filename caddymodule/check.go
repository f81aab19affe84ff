package caddymodule

import (
	"errors"
	"fmt"
	"mime"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/twin"
	"example.org/agentready/wellknown"
)

// The checks in this file run on each Caddyfile line, for the line number, and
// again when the handler is provisioned, for JSON.

const (
	// maxCrawlPages keeps the list of pages, which is held in memory, to a few hundred MB.
	maxCrawlPages = 500_000
	// minCrawlInterval keeps a crawl from running without pause.
	minCrawlInterval = time.Second
)

// parseOrigin reads the url option.
func parseOrigin(raw string) (*url.URL, error) {
	wrong := func(why string) error {
		return fmt.Errorf("url %q %s; write it like https://example.com", raw, why)
	}
	origin, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || origin.Scheme != "http" && origin.Scheme != "https" || origin.Hostname() == "" {
		return nil, wrong("is not an http or https address")
	}
	if origin.User != nil || strings.Trim(origin.Path, "/") != "" || origin.RawQuery != "" || origin.Fragment != "" {
		return nil, wrong("has more than a scheme, host and port")
	}
	host, err := idna.ToASCII(strings.ToLower(origin.Host))
	if err != nil || !isHost(host) {
		return nil, wrong("does not name one host")
	}
	return &url.URL{Scheme: origin.Scheme, Host: strings.TrimSuffix(host, ":"+strconv.Itoa(defaultPort(origin.Scheme)))}, nil
}

func checkPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if pattern == "" || !strings.ContainsAny(pattern[:1], "/*{") {
			return fmt.Errorf("exclude %q matches no path; start it with / or *, as in /admin/*", pattern)
		}
		if strings.Contains(pattern, "?") && strings.Contains(pattern, "=") {
			return fmt.Errorf("exclude %q has a query, which a path pattern never sees; give the path alone", pattern)
		}
		if strings.Contains(pattern, "{") && !strings.Contains(pattern, "{env.") {
			return fmt.Errorf("exclude %q has a request's placeholder, and the crawl has no request; write the path out", pattern)
		}
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("exclude %q is a malformed pattern; close its brackets or escape them with \\", pattern)
		}
	}
	return nil
}

func (a API) check() error {
	return wellknown.Site{APIs: []wellknown.API{wellknown.API(a)}}.Validate()
}

func (m *MCP) check() error {
	return wellknown.Site{MCP: &wellknown.MCPServer{URL: m.URL}}.Validate()
}

func (o *OAuth) check() error {
	return wellknown.Site{OAuth: &wellknown.OAuth{Issuer: o.Issuer, Scopes: o.Scopes}}.Validate()
}

// value returns the link as a member of the Link field (RFC 8288).
func (l Link) value() (string, error) {
	target, err := url.Parse(l.Target)
	if err != nil || !target.IsAbs() && !strings.HasPrefix(l.Target, "/") {
		return "", fmt.Errorf("link target %q would differ from page to page; write a path that starts with / or a whole URL", l.Target)
	}
	rel := strings.Join(strings.Fields(l.Rel), " ")
	if rel == "" || strings.ContainsFunc(rel, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\,;=<>`, r) }) {
		return "", fmt.Errorf("link relation %q is malformed; write the name alone, such as service-doc", l.Rel)
	}
	value := "<" + twin.EscapeQuery(strings.SplitN(target.String(), "#", 2)[0])
	if target.Fragment != "" {
		value += "#" + target.EscapedFragment()
	}
	value += `>; rel="` + rel + `"`
	if l.Type == "" {
		return value, nil
	}
	mediaType, parameters, err := mime.ParseMediaType(l.Type)
	if err != nil || !strings.Contains(mediaType, "/") {
		return "", fmt.Errorf("link type %q is not a media type; write it like text/html", l.Type)
	}
	return value + "; type=" + strconv.Quote(mime.FormatMediaType(mediaType, parameters)), nil
}

func checkManifestPaths(manifests []Manifest) error {
	seen := map[string]bool{}
	for _, manifest := range manifests {
		if !strings.HasPrefix(manifest.Path, "/") {
			return fmt.Errorf("manifest path %q does not start with /; the URL path comes first, then the file", manifest.Path)
		}
		if seen[manifest.Path] {
			return fmt.Errorf("manifest %s is given twice; keep one", manifest.Path)
		}
		seen[manifest.Path] = true
	}
	return nil
}

func (m *Markdown) check() error {
	switch {
	case m.MaxSize < 0 || m.MaxSize > capture.MaxLimit:
		return fmt.Errorf("max_size is out of range; choose a size up to %dMiB", capture.MaxLimit>>20)
	case m.CacheSize < 0:
		return errors.New("cache_size is negative; choose a size such as 64MiB")
	case isOff(m.Negotiate) && isOff(m.URLs):
		return errors.New("with both negotiate and urls off nobody can ask for Markdown; write 'markdown off' instead")
	}
	return nil
}

func isOff(option *bool) bool { return option != nil && !*option }

func (c *Crawl) check() error {
	switch {
	case c.MaxPages < 0 || c.MaxPages > maxCrawlPages:
		return fmt.Errorf("max_pages is out of range; choose a number up to %d", maxCrawlPages)
	case c.Interval != 0 && time.Duration(c.Interval) < minCrawlInterval:
		return fmt.Errorf("interval is under %s; write it with a unit, like 6h", minCrawlInterval)
	case c.Rate < 0:
		return errors.New("rate is negative; choose a number such as 2")
	}
	return nil
}
