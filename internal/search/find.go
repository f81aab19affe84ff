package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/blevesearch/bleve/v2/index/scorch"
)

// maxHits is how many of the best pages have their text read, to order them by
// how close together the query's words stand.
const maxHits = 25

// editionCoverage is how much an edition must have of what its best rival has of the query.
const editionCoverage = 0.75

// Found is the outcome of a search.
type Found struct {
	// Hits are best first, and at most maxHits.
	Hits []Hit
	// Missing are the query's words, as typed, that no kept page has, whatever
	// the prefix and language. The hits may be for a near spelling of them.
	Missing []string
}

// Hit is a page that matches a query. A page that forbids snippets has no Heading, Anchor, Snippet or Passage.
type Hit struct {
	Page Page
	// Heading names the best section or definition, and Anchor is the unescaped
	// fragment by which FindSection finds it, or a short one around it. Both are empty above the first heading.
	Heading, Anchor string
	// Snippet is a few lines of plain text from there.
	Snippet string
	// Passage is whole blocks of Markdown from there, and from no other section or definition.
	Passage string

	score float64
}

func (e *engine) find(query Query) (Found, error) {
	in := e.scope(query.Keep)
	q := parseQuery(query.Text, cmp.Or(query.Language, in.language))
	r := rankings.Get().(*ranking)
	defer r.release()
	err := e.withSegments(func(segments []*scorch.SegmentSnapshot) error {
		v, err := e.newView(in, segments)
		if err != nil {
			return err
		}
		r.reset(e, v, q)
		return r.addTerms()
	})
	if err != nil {
		return Found{}, err
	}

	var hits []Hit
	for _, c := range r.best(query) {
		hit, sums := Hit{Page: c.page.Page, score: c.score}, r.pages[c.page.slot]
		if c.page.passages() > 0 {
			if sums.titled {
				sums.passage = 0
			}
			p, err := e.readPassage(c.page, int(sums.passage))
			if err != nil {
				return Found{}, err
			}
			matches := q.matches(p.text)
			hit.Heading, hit.Anchor, hit.Snippet, hit.Passage = p.heading, p.anchor, q.snippet(p.text, matches), p.markdown
			closeness := q.proximity(matches)
			for _, text := range []string{p.heading, c.page.Title, c.page.Lead} {
				closeness = max(closeness, q.proximity(q.matches(text)))
			}
			hit.score += proximityShare * closeness * c.factor
		}
		if hit.Snippet = cmp.Or(hit.Snippet, c.page.Description); c.page.NoSnippet {
			hit.Heading, hit.Anchor, hit.Snippet, hit.Passage, hit.Page.Lead = "", "", "", "", ""
		}
		hits = append(hits, hit)
	}
	slices.SortFunc(hits, func(a, b Hit) int { return compare(a.score, a.Page.Path, b.score, b.Page.Path) })
	return Found{Hits: hits, Missing: q.missing()}, nil
}

// compare puts the better page first. Paths break ties, as they are the same on every node.
func compare(scoreA float64, pathA string, scoreB float64, pathB string) int {
	if scoreA != scoreB {
		return cmp.Compare(scoreB, scoreA)
	}
	return cmp.Or(cmp.Compare(len(pathA), len(pathB)), strings.Compare(pathA, pathB))
}

// addTerms scores the query's terms, and other spellings and forms of them.
func (r *ranking) addTerms() error {
	q, respelt := r.query, 0
	for number := 0; number != len(q.terms); number++ { // not a range: completions add terms
		found, err := r.addTerm(number)
		if err != nil {
			return err
		}
		q.terms[number].found = found
		if start := q.start(q.terms[number]); start != "" {
			words, err := r.view.completions(start)
			if err != nil {
				return err
			}
			q.addCompletions(words)
			q.terms[number].found = found || len(words) > 0
		}
		if t := &q.terms[number]; !t.found && t.asked && respelt < maxRespelt {
			respelt++
			meant, err := r.view.commonest(neighbours(t.spelling))
			if err != nil {
				return err
			}
			if meant != "" && q.index(meant) < 0 {
				t.text, t.weight = meant, t.weight*respeltWeight
				if _, err := r.addTerm(number); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

type candidate struct {
	page *entry
	// score has been multiplied by factor.
	score, factor float64
}

// best returns the maxHits best pages that the query allows, one for each work.
func (r *ranking) best(query Query) []candidate {
	r.admitted = r.admitted[:0]
	for slot := range r.pages {
		if page := r.engine.slots[slot]; r.pages[slot].admitted && query.allows(page, r.view.language) {
			r.admitted = append(r.admitted, r.weigh(page))
			work := &r.pages[r.view.work[slot]]
			work.workCovered = max(work.workCovered, r.pages[slot].covered)
		}
	}
	order := func(a, b candidate) int { return compare(a.score, a.page.Path, b.score, b.page.Path) }
	foreign := !r.query.isIn(r.view.language)
	top := r.admitted[:0] // never ahead of the reading
	for _, c := range r.admitted {
		// An edition that lacks much of what another has of the query is not what was asked for.
		work, needed := &r.pages[r.view.work[c.page.slot]], editionCoverage
		if foreign && r.query.isIn(c.page.edition.Language) {
			needed /= 2
		}
		if r.pages[c.page.slot].covered < needed*work.workCovered {
			continue
		}
		if work.chosen == 0 {
			top = append(top, c)
			work.chosen = int32(len(top))
		} else if other := &top[work.chosen-1]; cmp.Or(r.view.compareEditions(r.query, c.page, other.page), order(c, *other)) < 0 {
			*other = c
		}
	}
	best := make([]candidate, 0, maxHits+1)
	for _, c := range top {
		if len(best) < maxHits || order(c, best[maxHits-1]) < 0 {
			at, _ := slices.BinarySearchFunc(best, c, order)
			best = slices.Insert(best, at, c)
			best = best[:min(len(best), maxHits)]
		}
	}
	return best
}
