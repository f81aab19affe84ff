// Package edition tells apart the languages and versions in which a site has its pages.
package edition

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxDepth is how far into a path sites put a language or a version.
const maxDepth = 4

var (
	// languageFolder has the ISO 639-1 codes that sites are commonly translated into.
	languageFolder = regexp.MustCompile(`^(ar|bg|bn|ca|cs|da|de|el|en|es|et|eu|fa|fi|fr|gl|he|hi|hr|hu|id|it|ja|ko|lt|lv|ms|nb|nl|no|pl|pt|ro|ru|sk|sl|sr|sv|ta|th|tr|uk|vi|zh)(?:[-_]([A-Za-z]{2}|[Hh]an[st]|419))?$`)
	numberedFolder = regexp.MustCompile(`^(?:v\d{1,3}|v?\d{1,4}(?:\.(?:\d{1,4}|x)){1,2})$`)
	// A bare number is a version only in a manual: elsewhere it is a record's ID or a page of a list.
	bareNumber   = regexp.MustCompile(`^\d{1,2}$`)
	manualFolder = regexp.MustCompile(`^(?:docs?|documentation|manual|reference|api)$`)
)

// namedVersions rank beside a numbered version's 0. A path with no version is the current one.
var namedVersions = map[string]int{
	"": 3, "stable": 2, "current": 2, "latest": 1,
	"next": -1, "beta": -1, "dev": -1, "devel": -1, "main": -1, "master": -1, "nightly": -1,
}

// Edition is the language and version of one page.
type Edition struct {
	// Language is a tag such as de or pt-BR, or empty if it is not known.
	Language string
	// Version is the name of the version's folder, or empty.
	Version string
	// AnyLanguage and AnyVersion are the path without the language's folder, and without the version's.
	AnyLanguage, AnyVersion string
	// Folder is the path up to the end of the language's folder, or else of the first that is only named like one.
	Folder string
	// Stray is set in the second case. That is a page awaiting translation, or one of an IT department.
	Stray bool
}

// Of returns the edition of the page at a path. Its languages are those that
// it declares or seems to be in, the surest first. They tell the folder of
// Italian pages from that of an IT department.
func Of(path string, languages ...string) Edition {
	e := Edition{Language: cmp.Or(languages...), AnyLanguage: path, AnyVersion: path}
	folders := strings.SplitN(path, "/", maxDepth+2)
	without := func(i int) string { return strings.Join(slices.Delete(slices.Clone(folders), i, i+1), "/") }
	inManual := false
	for i := 1; i < len(folders)-1; i++ {
		name := folders[i]
		if _, named := namedVersions[name]; named || numberedFolder.MatchString(name) || inManual && bareNumber.MatchString(name) {
			if e.Version == "" && name != "" {
				e.Version, e.AnyVersion = name, without(i)
			}
		} else if match := languageFolder.FindStringSubmatch(name); match != nil && e.AnyLanguage == path {
			agrees := slices.ContainsFunc(languages, func(tag string) bool { return Base(tag) == match[1] })
			folder := path[:len(strings.Join(folders[:i+1], "/"))]
			if region := match[2]; agrees || e.Language == "" || region != strings.ToLower(region) {
				e.Language, e.AnyLanguage, e.Folder, e.Stray = strings.ReplaceAll(name, "_", "-"), without(i), folder, false
			} else if e.Folder == "" {
				e.Folder, e.Stray = folder, true
			}
		}
		inManual = manualFolder.MatchString(name)
	}
	return e
}

// WithoutFolder returns the page's path without the last name in Folder, which must not be empty.
func (e Edition) WithoutFolder(path string) string {
	return path[:strings.LastIndexByte(e.Folder, '/')] + path[len(e.Folder):]
}

// Base returns a tag's language in lower case, without its region.
func Base(tag string) string {
	if i := strings.IndexAny(tag, "-_"); i >= 0 {
		tag = tag[:i]
	}
	return strings.ToLower(tag)
}

// CompareVersions puts first the version that a reader most likely wants: the
// current one, then the numbered ones from the newest, then those not yet released.
func CompareVersions(a, b string) int {
	return cmp.Or(cmp.Compare(namedVersions[b], namedVersions[a]), slices.Compare(numbers(b), numbers(a)))
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(strings.TrimPrefix(version, "v"), ".") {
		if n, err := strconv.Atoi(part); err == nil {
			parts = append(parts, n)
		}
	}
	return parts
}

// SiteLanguage returns a site's own language: of those that agree with its home page's, the
// one with the most pages. English wins if it comes near, as the usual original.
func SiteLanguage(home string, pages map[string]int) string {
	best, most := "", 0
	for tag, n := range pages {
		if Base(tag) == "en" {
			n *= 2
		}
		if tag != "" && (home == "" || Base(tag) == Base(home)) && (n > most || n == most && tag < best) {
			best, most = tag, n
		}
	}
	return best
}
