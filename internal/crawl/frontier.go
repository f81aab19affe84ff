package crawl

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.org/agentready/internal/pagekind"
)

// Limits on paths found in links, which a program can make up without end.
const (
	maxSegments = 16
	// maxRepeats of one segment: a relative link on an error page gives /a/a/a/…
	maxRepeats = 3
	// maxBarrenHops is how far links are followed while they show no new shape
	// of path, as with "next month".
	maxBarrenHops = 50
	// commonShape is how many paths of one shape go before the rest wait for all others.
	commonShape = 100
	// maxYearsAhead leaves room for real events.
	maxYearsAhead = 2
)

var (
	numbered = regexp.MustCompile(`[^/\-_.]*\d[^/\-_.]*`)
	dated    = regexp.MustCompile(`/(2[01]\d\d)[/-](0?[1-9]|1[0-2])([/-]|$)`)
)

// shape is a path without its numbers, its identifiers and its query's values.
func shape(path string) string {
	names := []string{numbered.ReplaceAllLiteralString(plainPath(path), "#")}
	for _, parameter := range parametersOf(path) {
		names = append(names, parameter.Name)
	}
	return strings.Join(names, "?")
}

func looksEndless(path string) bool {
	path, _, _ = strings.Cut(path, "?")
	segments := strings.Split(strings.Trim(path, "/"), "/")
	if len(segments) > maxSegments {
		return true
	}
	repeats := make(map[string]int)
	for _, segment := range segments {
		if repeats[segment]++; repeats[segment] > maxRepeats {
			return true
		}
	}
	if date := dated.FindStringSubmatch(path); date != nil {
		year, _ := strconv.Atoi(date[1])
		return year > time.Now().Year()+maxYearsAhead
	}
	return false
}

// A lead is a path to visit.
type lead struct {
	path string
	// barren counts the hops that led here since a page last showed a new shape.
	barren int
}

// A frontier orders a pass's visits: breadth first, with common shapes last.
// The order depends on the site alone, so every node keeps the same pages.
type frontier struct {
	first, last []lead
	shapes      map[string]int
	// limit bounds each of the two queues.
	limit      int
	overflowed bool
}

func (f *frontier) len() int { return len(f.first) + len(f.last) }

// addLinks queues the paths that a page is the first to link to, and returns
// those that it left out as endless.
func (f *frontier) addLinks(from lead, paths []string) (endless []string) {
	shapes := make([]string, len(paths))
	barren := from.barren + 1
	inList := pagekind.IsPaged(pathURL(from.path))
	for i, path := range paths {
		// A list goes on for as long as it has new items.
		if shapes[i] = shape(path); f.shapes[shapes[i]] == 0 || inList && !pagekind.IsPaged(pathURL(path)) {
			barren = 0
		}
	}
	if barren > maxBarrenHops {
		return paths
	}
	for i, path := range paths {
		queue := &f.first
		if f.shapes[shapes[i]] >= commonShape {
			queue = &f.last
		}
		if len(*queue) >= f.limit {
			f.overflowed = true
			continue
		}
		f.shapes[shapes[i]]++
		*queue = append(*queue, lead{path, barren})
	}
	return nil
}

func (f *frontier) next() lead {
	queue := &f.first
	if len(f.first) == 0 {
		queue = &f.last
	}
	next := (*queue)[0]
	*queue = (*queue)[1:]
	return next
}
