package search

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

// A page's score is BM25 over its best passage, plus these shares of BM25 over
// other fields.
const (
	headingShare   = 0.5
	titleShare     = 1.0
	aboutShare     = 1.0
	linkShare      = 0.4
	wholePageShare = 1.0
	proximityShare = 0.6
)

// What counts for less.
const (
	navigationShare = 0.25 // a word in a list of links
	sideShare       = 0.5  // release notes, indexes and front matter
	foreignShare    = 0.7  // a page in another language than the query
	partialShare    = 0.75 // a page with next to none of the query's words
)

// BM25's customary constants, and the usual lengths in words of the short fields.
const (
	saturation      = 1.2
	lengthInfluence = 0.75
	// pageSaturation is higher, since a page that is about a word repeats it many times.
	pageSaturation = 4.0

	usualTitle, usualHeading, usualAbout = 8, 4, 20
)

type pageSums struct {
	score    float64 // from the page as a whole
	best     float32 // the best passage's score
	passage  int16
	admitted bool
	titled   bool    // the query is the page's title
	covered  float64 // the weight of the asked terms that it has
	inTitle  float64 // and of those in its title

	// These are of the last term that it was seen to have.
	lastTerm  int32 // the term's turn
	ownTerm   int32 // the same, if it was seen outside its teasers
	textCount float64

	// These are of the page's work, if the page has the work's slot.
	workTerm    int32
	chosen      int32 // one more than the place of its edition among the results
	workCovered float64
}

// A ranking is the working memory of one search.
type ranking struct {
	engine *engine
	view   *view
	query  *query

	pages    []pageSums // by slot
	passages []float32  // by document
	asked    float64    // the weight of all asked terms
	turn     int32      // counts the terms read
	touched  []int32
	postings [4][]posting
	linked   map[address]int
	admitted []candidate
}

var rankings = sync.Pool{New: func() any { return &ranking{linked: make(map[address]int)} }}

func (r *ranking) reset(e *engine, v *view, q *query) {
	r.engine, r.view, r.query, r.asked, r.turn = e, v, q, 0, 0
	r.pages, r.passages = zeroed(r.pages, len(e.slots)), zeroed(r.passages, v.documents)
}

func (r *ranking) release() {
	r.engine, r.view, r.query = nil, nil, nil
	clear(r.admitted)
	rankings.Put(r)
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func bm25(count, length, usualLength float64) float64 {
	return saturated(count, length/usualLength, saturation)
}

func saturated(count, relativeLength, k float64) float64 {
	return count * (k + 1) / (count + k*(1-lengthInfluence+lengthInfluence*relativeLength))
}

func idf(having, all float64) float64 { return math.Log(1 + (all-having+0.5)/(having+0.5)) }

// dropEchoes removes the postings, just read, of teasers whose page has the term
// itself. A teaser is thus found only by words that would otherwise be lost.
func (r *ranking) dropEchoes() {
	var teased [len(r.postings)]bool
	for i, postings := range r.postings {
		for _, p := range postings {
			if p.teaser {
				teased[i] = true
			} else {
				r.pages[p.slot].ownTerm = r.turn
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
			page := r.engine.pages[r.engine.slots[p.slot].Teasers[int(p.passage)]]
			return page != nil && r.pages[page.slot].ownTerm == r.turn
		})
	}
}

// read reads a term's postings, and returns how many works have it.
func (r *ranking) read(term string) (works int, err error) {
	for i, field := range [...]string{fieldText, fieldHeading, fieldTitle, fieldAbout} {
		if r.postings[i], err = r.view.appendPostings(r.postings[i][:0], field, term); err != nil {
			return 0, err
		}
	}
	if r.turn++; r.view.teasers > 0 {
		r.dropEchoes()
	}
	r.touched = r.touched[:0]
	for _, postings := range r.postings {
		for _, p := range postings {
			if page := &r.pages[p.slot]; page.lastTerm != r.turn {
				page.lastTerm, page.textCount = r.turn, 0
				r.touched = append(r.touched, p.slot)
				if work := &r.pages[r.view.work[p.slot]]; work.workTerm != r.turn {
					work.workTerm = r.turn
					works++
				}
			}
		}
	}
	return works, nil
}

// addTerm adds a term to every sum, and reports whether any page has it. No sum
// depends on the order of the postings, which differs from node to node.
func (r *ranking) addTerm(number int) (found bool, err error) {
	v, t := r.view, &r.query.terms[number]
	works, err := r.read(t.text)
	if works == 0 {
		return false, err
	}
	text, headings, titles, abouts := r.postings[0], r.postings[1], r.postings[2], r.postings[3]

	words, passages, pages := float64(max(v.words, 1)), float64(max(v.passages, 1)), float64(v.pages)
	// Rarity is among passages, since a manual's long pages all have its main words. Translations
	// count as one work, or "eine" would be rare on a site in twenty languages.
	if len(text) > 0 || number == r.query.phrase {
		all := max(passages, pages) * float64(v.works) / pages
		t.idf = idf(min(all, float64(max(len(text), len(r.touched)))*float64(works)/float64(len(r.touched))), all)
	} else {
		t.idf = idf(float64(works), float64(v.works))
	}
	if t.like > 0 && r.query.terms[t.like-1].idf > 0 { // a rare synonym of a common word says no more than that word
		t.idf = min(t.idf, r.query.terms[t.like-1].idf)
	}
	weight := t.weight * t.idf

	for _, p := range titles {
		page := &r.pages[p.slot]
		page.score += weight * titleShare * bm25(1, float64(p.length), usualTitle)
		page.titled = page.titled || number == r.query.phrase
		if t.asked {
			page.inTitle += weight
		}
	}
	for _, p := range abouts {
		r.pages[p.slot].score += weight * aboutShare * bm25(1, float64(p.length), usualAbout)
	}
	usualPassage, usualPage := words/passages, words/pages
	for _, p := range text {
		count := float64(p.count)
		if p.navigation {
			count *= navigationShare
		}
		r.pages[p.slot].textCount += count
		// A stub of a few words is no better an answer than a paragraph.
		r.addToPassage(p, weight*bm25(count, max(float64(p.length)*lengthUnit, usualPassage/2), usualPassage))
	}
	for _, p := range headings {
		r.addToPassage(p, weight*headingShare*bm25(1, float64(p.length), usualHeading))
	}
	for _, slot := range r.touched {
		page := &r.pages[slot]
		page.score += weight * wholePageShare * saturated(page.textCount, float64(v.lengths[slot])/usualPage, pageSaturation)
		page.admitted = page.admitted || t.admits
		if t.asked {
			page.covered += weight
		}
	}
	if t.asked {
		r.asked += weight
	}
	if t.admits && number != r.query.phrase {
		err = r.addLinks(t, weight)
	}
	return true, err
}

// addLinks scores the pages that others link to with the term.
func (r *ranking) addLinks(t *queryTerm, weight float64) error {
	clear(r.linked)
	err := r.view.eachTerm(fieldLinks, t.text+" ", func(_ int, term string, postings []posting) bool {
		r.linked[address(binary.BigEndian.Uint64([]byte(term[len(term)-addressBytes:])))] += len(postings)
		return true
	})
	for to, sources := range r.linked {
		for _, slot := range r.view.byAddress[to] {
			page := &r.pages[slot]
			page.score += weight * linkShare * bm25(float64(sources), 1, 1)
			if page.admitted = true; t.asked && page.lastTerm != r.turn {
				page.covered += weight
			}
		}
	}
	return err
}

func (r *ranking) addToPassage(p posting, score float64) {
	r.passages[p.document] += float32(score)
	page, sum := &r.pages[p.slot], r.passages[p.document]
	if sum > page.best || sum == page.best && p.passage < page.passage {
		page.best, page.passage = sum, p.passage
	}
}

// weigh returns a page's score once all terms are in.
func (r *ranking) weigh(page *entry) candidate {
	sums := &r.pages[page.slot]
	c := candidate{page: page, factor: 1}
	if r.asked > 0 {
		c.factor = partialShare + (1-partialShare)*sums.covered/r.asked
		if page.side && !sums.titled { // unless it is what the query names
			c.factor *= sideShare + (1-sideShare)*sums.inTitle/r.asked
		}
	}
	if language := page.edition.Language; language != "" && len(r.query.languages) > 0 && !r.query.isIn(language) {
		c.factor *= foreignShare
	}
	c.score = c.factor * (sums.score + float64(sums.best))
	return c
}
