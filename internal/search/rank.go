package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
)

// maxHits is how many of the best pages have their text read, to order them by
// how close together the query's words stand.
const maxHits = 25

// A page's score is BM25 over its best passage, plus these shares of BM25 over
// other fields.
const (
	headingShare    = 0.5
	titleShare      = 1.0
	aboutShare      = 0.3
	wholePageShare  = 1.0
	proximityShare  = 0.6
	navigationShare = 0.25 // what a word counts in a list of links
)

// BM25's customary constants, and the usual lengths in words of the short fields.
const (
	saturation      = 1.2
	lengthInfluence = 0.75

	usualTitle, usualHeading, usualAbout = 8, 4, 20
)

// Hit is a page that matches a query.
type Hit struct {
	Page Page
	// Heading and Anchor name the best section, and are empty above the first heading.
	Heading, Anchor string
	// Snippet is plain text from that section.
	Snippet string

	score float64
}

type pageSums struct {
	score     float64 // from the page as a whole
	best      float32 // the best passage's score
	passage   int16
	admitted  bool
	titled    bool    // the query is the page's title
	covered   float64 // the weight of the asked terms that it has
	lastTerm  int     // one more than the last term it was seen to have
	textCount float64 // of that term
	ownTerm   int     // one more than the last term it was seen to have outside its teasers
}

// A ranking is the working memory of one search.
type ranking struct {
	pages    []pageSums // by slot
	passages []float32  // by document
	asked    float64    // the weight of all asked terms
	touched  []int32
	postings [4][]posting
}

var rankings = sync.Pool{New: func() any { return new(ranking) }}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (e *engine) search(q *query, keep func(path string) bool) ([]Hit, error) {
	r := rankings.Get().(*ranking)
	defer rankings.Put(r)
	err := e.withSegments(func(segments []*scorch.SegmentSnapshot) error {
		v, err := e.newView(segments)
		if err != nil {
			return err
		}
		r.pages, r.passages, r.asked = zeroed(r.pages, len(e.slots)), zeroed(r.passages, v.documents), 0
		for number := 0; number != len(q.terms); number++ { // not a range: completions add terms
			for i, field := range [...]string{fieldText, fieldHeading, fieldTitle, fieldAbout} {
				if r.postings[i], err = v.appendPostings(r.postings[i][:0], field, q.terms[number].text); err != nil {
					return err
				}
			}
			if e.totals.teasers > 0 {
				r.dropEchoes(e, number, keep)
			}
			if r.addTerm(e, q, number); len(r.touched) == 0 && q.terms[number].mayBeIncomplete() {
				words, err := v.completions(q.terms[number].text)
				if err != nil {
					return err
				}
				q.addCompletions(words)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	hits := r.best(e, keep)
	for i := range hits {
		hit := &hits[i]
		page := e.pages[hit.Page.Path]
		if sums := r.pages[page.slot]; page.passages() > 0 {
			if sums.titled {
				sums.passage = 0
			}
			p, err := e.readPassage(page, int(sums.passage))
			if err != nil {
				return nil, err
			}
			matches := q.matches(p.text)
			hit.Heading, hit.Anchor, hit.Snippet = p.heading, p.anchor, q.snippet(p.text, matches)
			closeness := max(q.proximity(matches), q.proximity(q.matches(p.heading)), q.proximity(q.matches(page.Title)))
			hit.score += proximityShare * closeness
		}
		hit.Snippet = cmp.Or(hit.Snippet, page.Description)
	}
	slices.SortFunc(hits, func(a, b Hit) int { return compare(a.score, a.Page.Path, b.score, b.Page.Path) })
	return hits, nil
}

// compare puts the better page first. Paths break ties, as they are the same on every node.
func compare(scoreA float64, pathA string, scoreB float64, pathB string) int {
	if scoreA != scoreB {
		return cmp.Compare(scoreB, scoreA)
	}
	return cmp.Or(cmp.Compare(len(pathA), len(pathB)), strings.Compare(pathA, pathB))
}

func bm25(count, length, usualLength float64) float64 {
	return count * (saturation + 1) / (count + saturation*(1-lengthInfluence+lengthInfluence*length/usualLength))
}

// dropEchoes removes the postings, just read, of teasers whose page has the term
// itself. A teaser is thus found only by words that would otherwise be lost.
func (r *ranking) dropEchoes(e *engine, number int, keep func(path string) bool) {
	var teased [len(r.postings)]bool
	for i, postings := range r.postings {
		for _, p := range postings {
			if p.teaser {
				teased[i] = true
			} else {
				r.pages[p.slot].ownTerm = number + 1
			}
		}
	}
	for i := range r.postings {
		if !teased[i] {
			continue
		}
		r.postings[i] = slices.DeleteFunc(r.postings[i], func(p posting) bool {
			if !p.teaser {
				return false
			}
			page := e.pages[e.slots[p.slot].Teasers[int(p.passage)]]
			return page != nil && r.pages[page.slot].ownTerm == number+1 && keep(page.Path)
		})
	}
}

// addTerm adds the term whose postings were just read to every sum. No sum
// depends on the order of the postings, which differs from node to node.
func (r *ranking) addTerm(e *engine, q *query, number int) {
	t := &q.terms[number]
	text, headings, titles, abouts := r.postings[0], r.postings[1], r.postings[2], r.postings[3]

	r.touched = r.touched[:0]
	for _, postings := range r.postings {
		for _, p := range postings {
			if page := &r.pages[p.slot]; page.lastTerm != number+1 {
				page.lastTerm, page.textCount = number+1, 0
				r.touched = append(r.touched, p.slot)
			}
		}
	}
	if len(r.touched) == 0 {
		return
	}
	having := float64(len(r.touched))
	t.idf = math.Log(1 + (float64(e.totals.listed)-having+0.5)/(having+0.5))
	weight := t.weight * t.idf

	words := float64(max(e.totals.words, 1))
	usualPassage, usualPage := words/float64(max(e.totals.passages, 1)), words/float64(e.totals.listed)
	for _, p := range text {
		count := float64(p.count)
		if p.navigation {
			count *= navigationShare
		}
		r.pages[p.slot].textCount += count
		// A stub of a few words is no better an answer than a paragraph.
		r.addToPassage(p, weight*bm25(count, max(float64(p.length), usualPassage/2), usualPassage))
	}
	for _, p := range headings {
		r.addToPassage(p, weight*headingShare*bm25(1, float64(p.length), usualHeading))
	}
	for _, p := range titles {
		page := &r.pages[p.slot]
		page.score += weight * titleShare * bm25(1, float64(p.length), usualTitle)
		page.titled = page.titled || number == q.phrase
	}
	for _, p := range abouts {
		r.pages[p.slot].score += weight * aboutShare * bm25(float64(p.count), float64(p.length), usualAbout)
	}
	for _, slot := range r.touched {
		page := &r.pages[slot]
		page.score += weight * wholePageShare * bm25(page.textCount, float64(e.slots[slot].Words), usualPage)
		page.admitted = page.admitted || t.admits
		if t.asked {
			page.covered += weight
		}
	}
	if t.asked {
		r.asked += weight
	}
}

func (r *ranking) addToPassage(p posting, score float64) {
	r.passages[p.document] += float32(score)
	page, sum := &r.pages[p.slot], r.passages[p.document]
	if sum > page.best || sum == page.best && p.passage < page.passage {
		page.best, page.passage = sum, p.passage
	}
}

// best returns the maxHits best pages that pass keep.
func (r *ranking) best(e *engine, keep func(path string) bool) []Hit {
	type candidate struct {
		page  *entry
		score float64
	}
	order := func(a, b candidate) int { return compare(a.score, a.page.Path, b.score, b.page.Path) }
	top := make([]candidate, 0, maxHits+1)
	for slot := range r.pages {
		sums := &r.pages[slot]
		if !sums.admitted {
			continue
		}
		c := candidate{e.slots[slot], sums.score + float64(sums.best)}
		if r.asked > 0 {
			c.score *= (1 + sums.covered/r.asked) / 2
		}
		if len(top) == maxHits && order(c, top[maxHits-1]) > 0 || !keep(c.page.Path) {
			continue
		}
		at, _ := slices.BinarySearchFunc(top, c, order)
		top = slices.Insert(top, at, c)
		top = top[:min(len(top), maxHits)]
	}
	hits := make([]Hit, len(top))
	for i, c := range top {
		hits[i] = Hit{Page: c.page.Page, score: c.score}
	}
	return hits
}
