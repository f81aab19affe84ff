package search

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.org/agentready/internal/edition"
	"example.org/agentready/internal/title"
)

// A scope is the index as if it held only the pages that a client may see.
// Every count comes from it, so no other page has any effect on a search.
type scope struct {
	generation uint64
	kept       []bool // by slot
	// work is the same slot for all the languages and versions of a page.
	work                                   []int32
	lengths                                []int32 // in words, by slot
	pages, works, passages, words, teasers int
	language                               string
	byAddress                              map[address][]int32
}

// scope returns the last search's scope if that still holds.
func (e *engine) scope(keep func(path string) bool) *scope {
	kept := make([]bool, len(e.slots))
	for slot, page := range e.slots {
		kept[slot] = page != nil && page.Listed() && (keep == nil || keep(page.Path))
	}
	if last := e.lastScope.Load(); last != nil && last.generation == e.generation && slices.Equal(last.kept, kept) {
		return last
	}
	s := &scope{
		generation: e.generation, kept: kept,
		work: make([]int32, len(kept)), lengths: make([]int32, len(kept)), byAddress: make(map[address][]int32),
	}
	type key struct{ path, title string }
	first, languages, home := make(map[key]int32), make(map[string]int), ""
	translated := make(map[string]bool) // by folder
	for slot, page := range e.slots {
		s.work[slot] = int32(slot)
		if kept[slot] && page.edition.Folder != "" && !page.edition.Stray {
			translated[page.edition.Folder] = true
		}
	}
	for slot, page := range e.slots {
		if !kept[slot] {
			continue
		}
		s.pages, s.works, s.lengths[slot] = s.pages+1, s.works+1, int32(page.Words)
		s.passages, s.words, s.teasers = s.passages+page.passages(), s.words+page.Words, s.teasers+len(page.Teasers)
		s.byAddress[page.address] = append(s.byAddress[page.address], page.slot)
		if languages[page.edition.Language]++; page.Home {
			home = max(home, page.edition.Language)
		}
		// A folder such as /dev/ or /1.2/ need not be a version, so the titles must agree too.
		name := "=" + versionless(page.Title)
		keys := []key{{page.edition.AnyLanguage, ""}, {page.edition.AnyVersion, name}}
		if translated[page.edition.Folder] { // the original stands in for a translation that is missing
			keys = append(keys, key{page.edition.WithoutFolder(page.Path), name})
		}
		for _, k := range keys {
			if other, ok := first[k]; ok {
				s.join(other, page.slot)
			} else {
				first[k] = page.slot
			}
		}
	}
	for slot := range s.work {
		s.work[slot] = s.root(int32(slot))
	}
	s.language = edition.SiteLanguage(home, languages)
	e.lastScope.Store(s)
	return s
}

func (s *scope) root(slot int32) int32 {
	for s.work[slot] != slot {
		s.work[slot] = s.work[s.work[slot]]
		slot = s.work[slot]
	}
	return slot
}

func (s *scope) join(a, b int32) {
	if a, b = s.root(a), s.root(b); a != b {
		s.work[b] = a
		s.works--
	}
}

// versionless returns the letters of a page's own title.
func versionless(text string) string {
	own, _ := title.CutLast(text)
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, own)
}

// compareEditions puts first the edition in the query's language, else in the site's, then the newest, and then one in its own folder.
func (s *scope) compareEditions(q *query, a, b *entry) int {
	distance := func(page *entry) (steps int) {
		tag := page.edition.Language
		for _, fits := range []bool{q.isIn(tag), edition.Base(tag) == edition.Base(s.language), strings.EqualFold(tag, s.language)} {
			if steps *= 2; !fits {
				steps++
			}
		}
		return steps
	}
	stray := func(page *entry) int {
		if page.edition.Stray {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(distance(a), distance(b)), edition.CompareVersions(a.edition.Version, b.edition.Version), cmp.Compare(stray(a), stray(b)))
}

// sidePath finds release notes, indexes and front matter, which mention everything and explain nothing.
var sidePath = regexp.MustCompile(`(?i)/(change-?logs?|changes|release[-_]?(notes?|logs?)|releases|relnotes|whats[-_]?new|(old)?news\.html|` +
	`genindex[^/]*|site-?map|preface|foreword|acknowledge?ments)([/.]|$)`)

// sideTitle finds the same by their titles.
var sideTitle = regexp.MustCompile(`(?i)^(index|table of contents|preface|foreword)($| [-–—|])|\b(release (notes|history)|change ?log|what.s new in)\b`)

func isSideMatter(r *record) bool {
	lists := 0
	for _, navigation := range r.Navigation {
		if navigation {
			lists++
		}
	}
	return sidePath.MatchString(r.Path) || sideTitle.MatchString(r.Title) || lists > 10 && lists*4 > r.passages()*3
}
