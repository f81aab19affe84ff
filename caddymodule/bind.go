package caddymodule

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/internal/front"
	"example.org/agentready/internal/search"
)

// binder turns a configuration's handlers into sites.
type binder struct {
	app   *App
	sites []*servedSite
	// names counts the uses of each name for a cache and an index.
	names map[string]int
}

func newBinder(app *App) *binder {
	return &binder{app: app, names: map[string]int{}}
}

func (b *binder) bindAll() []*servedSite {
	value, err := b.app.ctx.AppIfConfigured("http")
	if err != nil {
		return nil // no handlers either
	}
	httpApp := value.(*caddyhttp.App)
	// In a fixed order, so that each site finds its index again after a restart.
	for _, name := range slices.Sorted(maps.Keys(httpApp.Servers)) {
		server := httpApp.Servers[name]
		var on *listener
		places := placements(server)
		for _, h := range b.app.handlers {
			at, routed := places[h]
			switch {
			case h.server != server:
			case !routed:
				h.logger.Info("this agent_ready is in an error or response route, where it does nothing; the one in the site block covers those pages")
			case at.shadowed:
				h.logger.Warn("this agent_ready and its options have no effect, since an earlier one takes all its requests; keep one", "hosts", at.hosts)
			default:
				if on == nil {
					on = newListener(b.app.ctx, server, httpApp.HTTPPort)
				}
				h.entrance.keepsArrival = h.entrance.keepsArrival || at.edited
				h.routing = b.route(h, at, on)
			}
		}
	}
	return b.sites
}

// route makes a handler's sites: one for its url, or else one for each literal host and one for the rest.
func (b *binder) route(h *Handler, at placement, on *listener) *routing {
	if address := h.settings.url; address != nil {
		return &routing{rest: b.add(&servedSite{placement: at, handler: h, listener: on, address: address, label: address.Host})}
	}

	table := &routing{byHost: map[string]*servedSite{}}
	var patterns []string
	for _, host := range at.hosts {
		switch {
		case !isLiteral(host):
			patterns = append(patterns, host)
		case table.byHost[host] == nil:
			address := &url.URL{Scheme: on.scheme(), Host: on.hostFor(host)}
			table.byHost[host] = b.add(&servedSite{placement: at, handler: h, listener: on, address: address, label: address.Host})
			table.rest = cmp.Or(table.rest, table.byHost[host])
		}
	}
	if len(patterns) > 0 {
		at.hosts = patterns
		table.rest = b.add(&servedSite{placement: at, handler: h, listener: on, label: on.hostFor(patterns[0])})
		h.logger.Info("this block may serve many hosts, so it gets only Markdown, Link headers, robots.txt and configured files; "+
			"set 'url' to turn on the sitemap, llms.txt, search, MCP and the generated manifests", "site", table.rest.label)
	}
	return table
}

func (b *binder) add(served *servedSite) *servedSite {
	name := b.uniqueName(served)
	settings := served.handler.settings
	config := settings.site
	config.Address = served.address
	config.Logger = served.handler.logger.With("site", served.label)
	config.Markdown.Cache = b.app.leases.cache(name, settings.cacheSize)
	served.fit(&config)
	config.Stranger = stranger{served, viewOrigin}
	config.Scoped, config.Diverted = served.scoped, served.diverted
	config.MadePublic, config.Front.Folder = served.madePublic, served.folder()
	config.Front.Memory = keep(&b.app.leases, frontKey{name}, func() *front.Memory { return new(front.Memory) })
	config.Keys = served.keyring()
	config.Badge = served.badge()
	config.Usage = b.app.leases.usage(name)
	if config.Crawl != nil {
		crawl := *config.Crawl
		crawl.Pages = stranger{served, viewPages}
		crawl.OpenStore = func() (*search.Store, error) {
			return b.app.leases.store(filepath.Join(settings.indexDir, name), config.Logger)
		}
		config.Crawl = &crawl
	}
	served.site = site.New(config)
	b.sites = append(b.sites, served)
	return served
}

// uniqueName returns a name, fit for a folder, that is the same in the next configuration.
func (b *binder) uniqueName(served *servedSite) string {
	scheme := served.listener.scheme()
	if served.address != nil {
		scheme = served.address.Scheme
	}
	name := scheme + "_" + strings.NewReplacer(":", "_", "[", "", "]", "").Replace(served.label)
	if b.names[name]++; b.names[name] > 1 {
		name += "+" + strconv.Itoa(b.names[name])
	}
	return name
}

// fit suits a site's configuration to the handlers around it, and warns of what it cannot suit.
func (s *servedSite) fit(config *site.Config) {
	config.Markdown.Compressed = s.compressed
	if (config.WebMCP || config.HTMLLinks) && !s.compressed {
		config.Logger.Warn("webmcp and html_links ask the origin for uncompressed pages, and nothing here compresses them again; add 'encode' to the site block")
	}
	if len(s.madePublicAt) > 0 && !config.Markdown.NoNegotiation && !config.Markdown.SharedCache && s.madePublic("/") {
		config.Logger.Warn("a deferred 'header' lets shared caches store Markdown, so requests through a proxy or CDN get it only at .md URLs; " +
			"give the cache control a 'header' line of its own, with no > and no defer (any -field line defers its whole block)")
	}
	if excludes := config.Markdown.Exclude; len(s.paths) > 0 {
		config.Markdown.Exclude = func(path string) bool { return excludes(path) || s.missesTwin(path) }
	}
}
