package site

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"example.org/agentready/internal/crawl"
)

const (
	// maxLeadChecks is how many pages one request for llms.txt has us ask for.
	maxLeadChecks = 32
	// leadPatience is how long it waits for them. What has not been seen by then is withheld.
	leadPatience = 3 * time.Second
)

// withheldLeads returns, sorted, the paths of the pages whose own words llms.txt must
// not quote to this client. Where there are too many to ask for, one page speaks
// for its folder, since rules guard folders, and the folders grow until few are left.
func (req *Request) withheldLeads(pages []crawl.Page) (withheld []string) {
	var quoted []string
	for _, page := range pages {
		if page.Summary != page.Description {
			quoted = append(quoted, page.Path)
		}
	}
	ctx, cancel := context.WithTimeout(req.HTTP.Context(), leadPatience)
	defer cancel()
	var mu sync.Mutex
	var checks sync.WaitGroup
	for _, group := range groupByFolder(quoted, maxLeadChecks) {
		checks.Go(func() {
			if lead := req.site.index.crawler().Lead(group[0]); !req.mayQuote(ctx, &lead) {
				mu.Lock()
				defer mu.Unlock()
				withheld = append(withheld, group...)
			}
		})
	}
	checks.Wait()
	slices.Sort(withheld)
	return withheld
}

// groupByFolder returns at most so many groups, by the deepest folders that allow it.
func groupByFolder(paths []string, most int) [][]string {
	if len(paths) <= most {
		return slices.Collect(slices.Chunk(paths, 1))
	}
	const deepest = 3
	for depth := deepest; ; depth-- {
		groups := map[string][]string{}
		for _, page := range paths {
			folders := strings.SplitN(path.Dir(page), "/", depth+2)
			folder := strings.Join(folders[:min(len(folders), depth+1)], "/")
			groups[folder] = append(groups[folder], page)
		}
		if len(groups) <= most { // as it is at depth 0
			return slices.Collect(maps.Values(groups))
		}
	}
}
