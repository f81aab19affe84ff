package llms

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.org/agentready/internal/edition"
)

// An otherEdition is a site's pages in another language than its own, or of an older version.
type otherEdition struct {
	language, version string
	pages             []Page
}

func (e otherEdition) name() string {
	switch {
	case e.version == "":
		return "Language " + e.language
	case e.language == "":
		return "Version " + e.version
	}
	return "Language " + e.language + ", version " + e.version
}

// splitEditions keeps apart the pages that lie in the folder of another language or version.
func splitEditions(pages []Page) (own []Page, others []otherEdition) {
	editions, languages, newest, home := make([]edition.Edition, len(pages)), map[string]int{}, map[string]string{}, ""
	for i, page := range pages {
		e := edition.Of(page.Path, page.Language)
		if editions[i] = e; len(segmentsOf(page.Path)) == 0 {
			home = e.Language
		}
		languages[e.Language]++
		if version, ok := newest[e.AnyVersion]; !ok || edition.CompareVersions(e.Version, version) < 0 {
			newest[e.AnyVersion] = e.Version
		}
	}
	language := edition.SiteLanguage(home, languages)

	// A folder is an old version only if newer ones have most of its pages.
	folderOf := func(i int) string {
		before, _, _ := strings.Cut(pages[i].Path, "/"+editions[i].Version+"/")
		return before + "/" + editions[i].Version
	}
	size, superseded := map[string]int{}, map[string]int{}
	for i, e := range editions {
		if e.Version != "" {
			if size[folderOf(i)]++; newest[e.AnyVersion] != e.Version {
				superseded[folderOf(i)]++
			}
		}
	}

	byName := map[[2]string][]Page{}
	for i, e := range editions {
		var name [2]string
		if e.AnyLanguage != pages[i].Path && !strings.EqualFold(e.Language, language) {
			name[0] = e.Language
		}
		if e.Version != "" && superseded[folderOf(i)] >= max(minGroup, size[folderOf(i)]/2) {
			name[1] = e.Version
		}
		byName[name] = append(byName[name], pages[i])
	}
	own = byName[[2]string{}]
	delete(byName, [2]string{})
	for _, name := range slices.SortedFunc(maps.Keys(byName), func(a, b [2]string) int {
		return cmp.Or(cmp.Compare(a[0], b[0]), edition.CompareVersions(a[1], b[1]), cmp.Compare(a[1], b[1]))
	}) {
		others = append(others, otherEdition{name[0], name[1], byName[name]})
	}
	return own, others
}
