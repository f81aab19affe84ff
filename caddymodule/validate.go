package caddymodule

import (
	"cmp"
	"fmt"
	"mime"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"example.org/agentready/caddymodule/internal/visitor"
	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/twin"
)

// The checks in this file run on each Caddyfile line, for the line number, and
// again when the handler is provisioned, for JSON.

// minCrawlInterval keeps a crawl from running without pause.
const minCrawlInterval = time.Second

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
	if err != nil || !visitor.IsHost(host) {
		return nil, wrong("does not name one host")
	}
	return &url.URL{Scheme: origin.Scheme, Host: strings.TrimSuffix(host, ":"+strconv.Itoa(visitor.DefaultPort(origin.Scheme)))}, nil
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
	value := "<" + twin.Escape(target.String(), "") + `>; rel="` + rel + `"`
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

// parseHome reads the home option, which may be empty.
func parseHome(written string) (string, error) {
	home, err := crawl.ParsePath(cmp.Or(written, "/"))
	if err != nil {
		return "", fmt.Errorf("home %w", err)
	}
	return home, nil
}

func (c *Crawl) check() error {
	if c.Interval != 0 && time.Duration(c.Interval) < minCrawlInterval {
		return fmt.Errorf("interval is under %s; write it with a unit, like 6h", minCrawlInterval)
	}
	return c.Validate()
}
