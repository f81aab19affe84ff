package front

import (
	"context"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/httpfield"
)

const (
	// Cache rules go by a path's first folders and its extension.
	ruleDepth     = 2
	maxRuleLength = 256
	// maxFolders are remembered, and then all are tried anew.
	maxFolders = 10_000
)

type folderCache struct {
	crosses bool
	expires time.Time
}

// CrossesVariants reports whether a cache in front may hand a browser the Markdown
// of the page at an escaped path. It waits for a first answer, and says yes while there is none.
func (f *Front) CrossesVariants(ctx context.Context, page string) bool {
	way := f.Memory.knownRoute()
	if way.kind == routeUnknown {
		way = f.currentRoute(ctx)
	}
	folder, extension := ruleOf(page)
	if way.crosses || way.kind != routeThrough || folder+extension == f.Folder {
		return way.crosses || way.kind == routeUnknown
	}
	key := folder + "*" + extension
	if time.Now().After(f.Memory.folder(key).expires) {
		f.share(ctx, key, func(ctx context.Context) {
			f.unlisted.run(ctx, func() {
				crosses := f.cacheCrosses(ctx, way.base, echoIn(folder, extension), f.Memory.folder(key).crosses)
				f.Memory.setFolder(key, folderCache{crosses, time.Now().Add(routeLife)})
				f.logStatus()
			})
		})
	}
	known := f.Memory.folder(key)
	return known.crosses || known.expires.IsZero()
}

// ruleOf returns what of a path a cache rule is likely to look at.
func ruleOf(page string) (folder, extension string) {
	segments := strings.SplitAfterN(page[:min(len(page), maxRuleLength)], "/", ruleDepth+2)
	folder = strings.Join(segments[:len(segments)-1], "")
	if extension = path.Ext(page); !slices.Contains([]string{".html", ".htm", ".php"}, extension) {
		extension = ""
	}
	return folder, extension
}

// cacheCrosses asks twice as an agent, since some caches store only what is asked
// for again, and then as a browser. With no answer to go by, it returns known.
func (f *Front) cacheCrosses(ctx context.Context, base url.URL, asked question, known bool, agents ...string) bool {
	ctx, release := context.WithCancel(ctx)
	defer release()
	serial := func(accept string) string {
		got, err := f.get(ctx, base, asked, accept)
		if err != nil {
			return ""
		}
		heard, _ := got.echo(asked)
		return heard.Serial
	}
	for len(agents) < 2 {
		agents = append(agents, serial(echoType))
	}
	if browser := serial(httpfield.AcceptPage); browser != "" {
		return slices.Contains(agents, browser)
	}
	return known
}

func (m *Memory) folder(key string) folderCache {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.folders[key]
}

func (m *Memory) setFolder(key string, known folderCache) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.folders == nil || len(m.folders) >= maxFolders {
		m.folders = map[string]folderCache{}
	}
	m.folders[key] = known
}

func (m *Memory) anyFolderCrosses() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(m.folders)), func(known folderCache) bool { return known.crosses })
}
