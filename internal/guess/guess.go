// Package guess finds the pages that an address may mean, where there is none at it.
package guess

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.org/agentready/internal/edition"
)

const (
	// maxNear pages are a choice that a reader takes in at a glance.
	maxNear = 5

	// A page's likeness to an address is the share of letter pairs that their last
	// segments have in common, from minLikeness on, or else one of the fixed values.
	minLikeness    = 0.6
	titleLikeness  = 0.65
	parentLikeness = 0.4
	// folderBonus is added for a page in the very folder that was asked for, and part of it for a near one.
	folderBonus = 0.15
)

// Page is a listed page. Its path is escaped.
type Page struct{ Path, Title string }

// Result is what an address may mean.
type Result struct {
	// Meant is the path of the one page that is plainly meant, or empty.
	Meant string
	// Near are the nearest pages, best first.
	Near []Page
}

// Index is a site's pages, made ready for guesses. It is safe for concurrent use.
type Index struct {
	entries []entry
	// translations are the numbers of the entries that lie in a language's folder.
	translations map[translation]int
}

type translation struct{ language, anyLanguage string }

type entry struct {
	Page
	key, foldedTitle string
	translation
}

// NewIndex leaves out the pages whose address has a query.
func NewIndex(pages []Page) *Index {
	x := &Index{make([]entry, 0, len(pages)), make(map[translation]int)}
	for _, page := range pages {
		if !strings.Contains(page.Path, "?") {
			of := edition.Of(page.Path)
			e := entry{page, keyOf(page.Path), strings.ToLower(page.Title), translation{of.Language, of.AnyLanguage}}
			if e.language != "" {
				x.translations[e.translation] = len(x.entries)
			}
			x.entries = append(x.entries, e)
		}
	}
	return x
}

var (
	ending     = regexp.MustCompile(`(/index|/)?(\.(html?|php|aspx?))?/?(\.(mdx?|markdown))?/?$`)
	separators = strings.NewReplacer("_", "-", " ", "-")
)

// keyOf is the same for paths that differ only in letter case, in what parts their words, and in how they end.
func keyOf(escaped string) string {
	if plain, err := url.PathUnescape(escaped); err == nil {
		escaped = plain
	}
	key := separators.Replace(strings.ToLower(escaped))
	tail := max(len(key)-len("/index.html/.markdown/"), 0)
	return key[:tail+ending.FindStringIndex(key[tail:])[0]]
}

func split(key string) (folder, name string) {
	i := strings.LastIndexByte(key, '/') + 1
	return key[:i], key[i:]
}

// Find returns what an escaped path may mean, as if the site had only the pages that keep accepts.
func (x *Index) Find(path string, keep func(path string) bool) Result {
	type candidate struct {
		*entry
		score float64
	}
	asked, language := newAddress(path), edition.Of(path).Language
	var same, deeper []string
	var near []candidate
	for i := range x.entries {
		e := &x.entries[i]
		score := asked.likeness(e)
		if score == 0 || !keep(e.Path) {
			continue
		}
		if e.key == asked.key {
			same = append(same, e.Path)
		} else if asked.lacksFolderOf(e.key) {
			deeper = append(deeper, e.Path)
		}
		// Translations of one page would fill the list.
		if own, ok := x.translations[translation{language, e.anyLanguage}]; ok && own != i && asked.likeness(&x.entries[own]) > 0 && keep(x.entries[own].Path) {
			continue
		}
		c := candidate{e, score}
		at, _ := slices.BinarySearchFunc(near, c, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(len(a.Path), len(b.Path)), strings.Compare(a.Path, b.Path))
		})
		near = slices.Insert(near, at, c)
		near = near[:min(len(near), maxNear)]
	}

	var result Result
	if len(same) == 0 {
		same = deeper
	}
	if len(same) == 1 {
		result.Meant = same[0]
	}
	for _, c := range near {
		result.Near = append(result.Near, c.Page)
	}
	return result
}

// An address is a path that was asked for.
type address struct {
	key, folder, name string
	words             []string
	// pairs has a bit for each pair of bytes in name.
	pairs [1 << 16 / 64]uint64
}

func newAddress(path string) *address {
	a := &address{key: keyOf(path)}
	a.folder, a.name = split(a.key)
	a.words = strings.FieldsFunc(a.name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i := range len(a.name) + 1 {
		pair := pairAt(a.name, i)
		a.pairs[pair/64] |= 1 << (pair % 64)
	}
	return a
}

// pairAt returns the bytes before and at an offset, with zero beyond either end.
func pairAt(name string, i int) (pair uint16) {
	if i > 0 {
		pair = uint16(name[i-1]) << 8
	}
	if i < len(name) {
		pair |= uint16(name[i])
	}
	return pair
}

// lacksFolderOf reports whether the address is a page's without its first folder, as /install is
// for /docs/install. One with another folder is not: that may be a version or a language which the site lacks.
func (a *address) lacksFolderOf(key string) bool {
	folder, ok := strings.CutSuffix(key, a.key)
	return ok && strings.Count(folder, "/") == 1 && strings.ContainsFunc(a.name, unicode.IsLetter)
}

// likeness is zero for a page that is not worth naming.
func (a *address) likeness(e *entry) float64 {
	folder, name := split(e.key)
	shared := 0
	for i := range len(name) + 1 {
		pair := pairAt(name, i)
		shared += int(a.pairs[pair/64] >> (pair % 64) & 1)
	}
	score := 2 * float64(min(shared, len(a.name)+1)) / float64(len(name)+len(a.name)+2)
	switch {
	case score < titleLikeness && a.isInTitle(e.foldedTitle):
		score = titleLikeness
	case score >= minLikeness:
	case e.key != "" && e.key == strings.TrimSuffix(a.folder, "/"):
		return parentLikeness
	default:
		return 0
	}
	common := 0
	for common < min(len(folder), len(a.folder)) && folder[common] == a.folder[common] {
		common++
	}
	return score + folderBonus*float64(common)/float64(max(len(folder), len(a.folder), 1))
}

func (a *address) isInTitle(title string) bool {
	const shortest = 4 // bytes; less is part of too many words
	return len(a.name) >= shortest && len(a.words) > 0 && !slices.ContainsFunc(a.words, func(word string) bool { return !strings.Contains(title, word) })
}
