package caddymodule

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"example.org/agentready/caddymodule/internal/monitor"
	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/negotiate"
	"example.org/agentready/wellknown"
)

const (
	defaultMaxPages      = 10_000
	defaultCrawlInterval = 24 * time.Hour
	// maxLinkBytes bounds the configured links: nginx refuses a header over 4 KB by default.
	maxLinkBytes = 2048
)

// settings are a handler's options, checked, with defaults and the files they name.
type settings struct {
	url       *url.URL
	excludes  func(path string) bool
	cacheSize int64
	indexDir  string
	selfcheck monitor.Options
	// site lacks what depends on the handler's place in the server.
	site site.Config
}

// loader turns a Handler's fields into settings. It replaces global
// placeholders, such as {env.NAME}, in names, addresses and files.
type loader struct {
	*Handler
	settings
	ctx      caddy.Context
	replacer *caddy.Replacer
}

func (h *Handler) load(ctx caddy.Context) (settings, error) {
	l := &loader{Handler: h, ctx: ctx, replacer: caddy.NewReplacer()}
	for _, step := range []func() error{
		l.loadURL, l.loadExclude, l.loadFront, l.loadMarkdown, l.loadLinks, l.loadRobots,
		l.loadManifests, l.loadCrawl, l.loadOffer, l.loadWebBotAuth, l.loadSelfcheck,
	} {
		if err := step(); err != nil {
			return settings{}, err
		}
	}
	return l.settings, nil
}

func (l *loader) expand(text string) string { return l.replacer.ReplaceKnown(text, "") }

func (l *loader) loadURL() error {
	if l.URL == "" {
		return nil
	}
	expanded, err := l.replacer.ReplaceOrErr(l.URL, true, true)
	if err == nil {
		l.url, err = parseOrigin(expanded)
	}
	return named("url", err)
}

func (l *loader) loadExclude() error {
	if err := checkPatterns(l.Exclude); err != nil {
		return err
	}
	matcher := caddyhttp.MatchPath(slices.Clone(l.Exclude))
	if err := matcher.Provision(l.ctx); err != nil {
		return named("exclude", err)
	}
	l.excludes = func(path string) bool { return len(matcher) > 0 && matchesPath(matcher, path) }
	return nil
}

func (l *loader) loadFront() error {
	if l.site.Front.Open = l.Front == "open"; l.Front != "" && !l.site.Front.Open {
		return fmt.Errorf(`front %q is unknown; write "open", or leave it out`, l.Front)
	}
	return nil
}

func (l *loader) loadMarkdown() error {
	m := cmp.Or(l.Markdown, new(Markdown))
	if err := m.check(); err != nil {
		return named("markdown", err)
	}
	l.cacheSize = cmp.Or(m.CacheSize, negotiate.DefaultCacheSize)
	l.site.Markdown = negotiate.Options{
		Select: m.Select, Drop: m.Drop, MaxSize: cmp.Or(m.MaxSize, negotiate.DefaultMaxSize), SharedCache: m.SharedCache,
		NoNegotiation: m.Off || isOff(m.Negotiate), NoTwins: m.Off || isOff(m.URLs) || slices.Contains(l.Exclude, "*.md"), Exclude: l.excludes,
	}
	if m.Source != "" {
		dir := l.expand(m.Source)
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("markdown: source %s is not a folder that Caddy can read; give the folder that holds the .md files", dir)
		}
		// By name, as file_server does, so that a deploy may swap the folder.
		l.site.Markdown.Source = os.DirFS(dir)
	}
	_, err := negotiate.New(l.site.Markdown)
	return named("markdown", err)
}

func (l *loader) loadLinks() error {
	for _, link := range l.Links {
		link.Target = l.expand(link.Target)
		value, err := link.value()
		if err != nil {
			return err
		}
		l.site.Links = append(l.site.Links, value)
	}
	if size := len(strings.Join(l.site.Links, ", ")); size > maxLinkBytes {
		return fmt.Errorf("link: the links come to %d bytes, and proxies refuse large headers; keep them under %d", size, maxLinkBytes)
	}
	return nil
}

func (l *loader) loadRobots() (err error) {
	l.site.Robots, err = wellknown.NewRobotsPolicy(l.ContentSignals, l.Disallow)
	l.site.StatesSignals = len(l.ContentSignals) > 0
	return err
}

func (l *loader) loadManifests() error {
	if err := checkManifestPaths(l.Manifests); err != nil {
		return err
	}
	l.site.Manifests = map[string]*wellknown.Document{}
	for _, manifest := range l.Manifests {
		document, err := wellknown.LoadManifest(manifest.Path, l.expand(manifest.File), manifest.Type)
		if err != nil {
			return named("manifest", err)
		}
		l.site.Manifests[manifest.Path] = document
	}
	return nil
}

func (l *loader) loadCrawl() error {
	c := cmp.Or(l.Crawl, new(Crawl))
	if err := c.check(); err != nil || c.Off {
		return named("crawl", err)
	}
	l.site.Crawl = &site.Crawl{
		MaxPages: cmp.Or(c.MaxPages, defaultMaxPages), Interval: cmp.Or(time.Duration(c.Interval), defaultCrawlInterval), Rate: c.Rate,
	}
	dir, err := filepath.Abs(cmp.Or(l.expand(c.Dir), filepath.Join(caddy.AppDataDir(), appID)))
	l.indexDir = dir
	return named("crawl", err)
}

func (l *loader) loadOffer() (err error) {
	offer := &l.site.Offer
	offer.Name, offer.Description = l.expand(l.Name), l.expand(l.Description)
	for _, api := range l.APIs {
		offer.APIs = append(offer.APIs, wellknown.API{
			Endpoint: l.expand(api.Endpoint), OpenAPI: l.expand(api.OpenAPI), Docs: l.expand(api.Docs),
		})
	}
	if l.Skills != "" {
		if offer.Skills, err = wellknown.LoadSkills(l.expand(l.Skills)); err != nil {
			return named("skills", err)
		}
	}
	if l.OAuth != nil {
		offer.OAuth = &wellknown.OAuth{Issuer: l.expand(l.OAuth.Issuer), Scopes: l.OAuth.Scopes}
	}
	switch mcp := cmp.Or(l.MCP, new(MCP)); {
	case mcp.Off && mcp.URL != "":
		return errors.New("mcp is both off and given a url; keep one")
	case mcp.URL != "":
		offer.MCP = &wellknown.MCPServer{URL: l.expand(mcp.URL)}
	default:
		l.site.BuiltInMCP = !mcp.Off
	}
	l.site.WebMCP, l.site.HTMLLinks = l.WebMCP, l.HTMLLinks
	if l.WebMCP && (!l.site.BuiltInMCP || l.site.Crawl == nil) {
		return errors.New("webmcp offers the built-in server's tools, which 'crawl off' and any 'mcp' line turn off; remove one or the other")
	}
	return offer.Validate()
}
