// Package title tells a site's name from the rest of its pages' titles.
package title

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// marks part a title when they have a space on each side. wideMark needs none.
const marks, wideMark = "-|–—·•»", "｜"

// separators stand between a page's own title and its site's name.
var separators = func() []string {
	list := []string{" :: ", wideMark}
	for _, mark := range marks {
		list = append(list, " "+string(mark)+" ")
	}
	return list
}()

var breaks = regexp.MustCompile(`\s[` + marks + `:]+\s|:\s|` + wideMark)

// Breaks returns the start and end of each gap between the parts of a title such as
// "os.path — Pathnames: an overview". A colon is one, though it sets off no site's name.
func Breaks(title string) [][]int { return breaks.FindAllStringIndex(title, -1) }

// CutLast parts "Page | Site". The affix is empty if the title has one part.
func CutLast(title string) (own, affix string) {
	own = title
	for _, separator := range separators {
		if i := strings.LastIndex(title, separator); i > 0 && (affix == "" || i > len(own)) {
			own, affix = title[:i], title[i+len(separator):]
		}
	}
	return own, affix
}

// CutFirst parts "Site | Page". The affix is empty if the title has one part.
func CutFirst(title string) (own, affix string) {
	own = title
	for _, separator := range separators {
		if before, after, ok := strings.Cut(title, separator); ok && (affix == "" || len(before) < len(affix)) {
			own, affix = after, before
		}
	}
	return own, affix
}

// Site returns the name and the tagline of a site, given its home page's title,
// the name that page declares if any, and the titles of the other pages. Where
// they show nothing better, the name is the home page's title.
func Site(home, declared string, others []string) (name, tagline string) {
	if name = declared; name == "" {
		name = sharedName(home, others)
	}
	name = tidy(name)
	for _, cut := range []func(string) (string, string){CutFirst, CutLast} {
		if rest, affix := cut(home); affix != "" && strings.EqualFold(affix, name) && !saysNothing(rest) && !strings.EqualFold(rest, name) {
			return name, rest
		}
	}
	return name, ""
}

// greeting is what a home page's title has around the name: words for the page itself, or a manual page's section.
var greeting = regexp.MustCompile(`(?i)^welcome to (?:the )?|(?:['’]s)? (?:home ?page|main page)$|\(\d\w?\)(?: manual page)?$`)

// tidy leaves of a title the part that is a name.
func tidy(name string) string {
	if own, affix := CutLast(name); affix != "" && (strings.EqualFold(own, affix) || saysNothing(affix)) {
		name = own
	} else if affix != "" && saysNothing(own) {
		name = affix
	}
	return cmp.Or(strings.TrimSpace(greeting.ReplaceAllString(name, "")), name)
}

// sharedName returns the affix of most titles, if the home page's bears it out.
// Otherwise it may be that of a large section, as in "Post | Blog".
func sharedName(home string, titles []string) string {
	titles = slices.Compact(slices.Sorted(slices.Values(titles)))
	titles = slices.DeleteFunc(titles, func(title string) bool { return title == home })
	whole := 0
	for _, title := range titles {
		if strings.HasSuffix(title, home) || strings.HasPrefix(title, home) {
			whole++
		}
	}
	_, first := CutFirst(home)
	_, last := CutLast(home)
	if first != "" && whole > len(titles)/2 { // the name itself has a separator
		return home
	}
	for _, cut := range []func(string) (string, string){CutLast, CutFirst} {
		uses := make(map[string]int)
		for _, title := range titles {
			_, affix := cut(title)
			if uses[affix]++; affix == "" || uses[affix] <= len(titles)/2 {
				continue
			}
			longer := len(affix) > len(home) && strings.HasSuffix(strings.ToLower(affix), strings.ToLower(home))
			if affix == first || affix == last || uses[affix] > 1 && (longer || saysNothing(home)) {
				return affix
			}
		}
	}
	return home
}

func saysNothing(title string) bool {
	return slices.Contains([]string{"", "home", "home page", "homepage", "index", "welcome", "start", "startseite", "accueil", "inicio"}, strings.ToLower(title))
}

// Parts returns what stands between the separators of a title.
func Parts(title string) []string { return breaks.Split(title, -1) }
