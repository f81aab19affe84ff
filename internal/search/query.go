package search

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxQueryTerms is a long question's worth. Later terms are ignored, which
// bounds a search's work.
const maxQueryTerms = 48

// How much each kind of term counts, beside a plain word's 1.
const (
	stopWordWeight   = 0.3
	completionWeight = 0.6
	characterWeight  = 0.3
	partWeight       = 0.4 // of an identifier
	joinedWeight     = 0.7 // "data classes" for dataclasses
)

type queryTerm struct {
	text   string
	weight float64
	// admits is set if having the term makes a page a result. The others only order results.
	admits bool
	// asked is set for the query's own words, of which a page should have all.
	asked bool
	// idf is filled in by the search.
	idf float64
}

// mayBeIncomplete reports whether a term that no page has is worth trying as
// the start of a word: Versand for Versandkosten, or auth for authentication.
func (t queryTerm) mayBeIncomplete() bool {
	const shortest = 4
	return t.asked && t.weight == 1 && utf8.RuneCountInString(t.text) >= shortest && !strings.ContainsAny(t.text, "0123456789")
}

type query struct {
	terms []queryTerm
	// neighbours are the pairs of terms that follow each other in the query.
	neighbours [][2]int
	// phrase is the term for the whole query, which matches a whole title or heading.
	phrase int
}

func parseQuery(text string) *query {
	q := new(query)
	words, previous := 0, -1
	var previousWord string
	scan(text, func(terms []term, offset int) {
		if len(q.terms) >= maxQueryTerms {
			return
		}
		words++
		identifier := terms[len(terms)-1].kind == compound
		for _, t := range terms {
			switch t.kind {
			case stopWord:
				q.add(queryTerm{text: t.text, weight: stopWordWeight})
			case character:
				q.add(queryTerm{text: t.text, weight: characterWeight})
			case compound:
				q.add(queryTerm{text: t.text, weight: 1, admits: true})
			case word:
				weight := 1.0
				if identifier {
					weight = partWeight
				}
				current := q.add(queryTerm{text: t.text, weight: weight, admits: true, asked: true})
				if previous >= 0 && previous != current {
					q.neighbours = append(q.neighbours, [2]int{previous, current})
				}
				previous = current
			}
		}

		var plainWord string
		if len(terms) == 1 && text[offset] < utf8.RuneSelf {
			plainWord = fold(text[offset : offset+wordLength(text[offset:])])
		}
		if previousWord != "" && plainWord != "" && !stopWords[previousWord] {
			q.add(queryTerm{text: stem(previousWord + plainWord), weight: joinedWeight, admits: true})
		}
		previousWord = plainWord
	})
	if !slices.ContainsFunc(q.terms, func(t queryTerm) bool { return t.admits }) {
		for i := range q.terms {
			q.terms[i].admits = true
		}
	}
	q.phrase = -1
	if phrase := phraseTerm(text); len(phrase) > 1 {
		q.phrase = q.add(queryTerm{text: phrase, weight: max(1, float64(words)/2), admits: true})
	}
	return q
}

func (q *query) addCompletions(words []string) {
	for _, text := range words {
		if q.index(text) < 0 && len(q.terms) < maxQueryTerms {
			q.add(queryTerm{text: text, weight: completionWeight, admits: true})
		}
	}
}

// add returns the term's index. A repeated term counts once.
func (q *query) add(t queryTerm) int {
	i := q.index(t.text)
	if i < 0 {
		q.terms = append(q.terms, t)
		return len(q.terms) - 1
	}
	have := &q.terms[i]
	have.weight, have.admits, have.asked = max(have.weight, t.weight), have.admits || t.admits, have.asked || t.asked
	return i
}

func (q *query) index(text string) int {
	for i := range q.terms {
		if q.terms[i].text == text {
			return i
		}
	}
	return -1
}
