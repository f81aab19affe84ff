package search

import (
	"strings"
	"unicode/utf8"
)

const (
	// snippetBytes is two or three sentences.
	snippetBytes = 300
	// snippetLead is the most that a snippet shows before its first match.
	snippetLead = 80
	// nearWords is how far apart two words may stand and still be about each other.
	nearWords = 4
)

// A match is an occurrence of a query's term.
type match struct {
	term     int
	position int // in words
	offset   int // in bytes
}

func (q *query) matches(text string) []match {
	var matches []match
	position := 0
	scan(text, func(terms []term, offset int) {
		if terms[0].kind != stopWord && terms[0].kind != operator {
			position++
		}
		for _, t := range terms {
			if i := q.index(t.text); i >= 0 && q.terms[i].admits {
				matches = append(matches, match{i, position, offset})
			}
		}
	})
	return matches
}

// proximity scores the query's neighbouring words that stand together in a text too.
func (q *query) proximity(matches []match) float64 {
	var score float64
	for _, pair := range q.neighbours {
		distance := nearWords + 1
		last := [2]int{-distance, -distance}
		for _, m := range matches {
			switch m.term {
			case pair[0]:
				last[0], distance = m.position, min(distance, m.position-last[1]+1) // reversed is one step further
			case pair[1]:
				last[1], distance = m.position, min(distance, m.position-last[0])
			}
		}
		if distance <= nearWords {
			a, b := q.terms[pair[0]], q.terms[pair[1]]
			score += (a.weight*a.idf + b.weight*b.idf) / 2 / float64(max(distance, 1))
		}
	}
	return score
}

// snippet returns the stretch of text that holds the most of the query.
func (q *query) snippet(text string, matches []match) string {
	if len(text) <= snippetBytes {
		return text
	}
	var first int
	var best float64
	seenFrom := make([]int, len(q.terms))
	for i, from := range matches {
		var score float64
		for _, m := range matches[i:] {
			if m.offset-from.offset > snippetBytes-snippetLead-20 {
				break
			}
			if seenFrom[m.term] != i+1 {
				seenFrom[m.term] = i + 1
				worth := q.terms[m.term].weight * q.terms[m.term].idf
				if m.offset == from.offset {
					worth *= 1.01 // of equal stretches, take the one that opens with the most
				}
				score += worth
			}
		}
		if score > best {
			first, best = from.offset, score
		}
	}

	start, opening := snippetStart(text, first)
	text = text[start:]
	if end := cutPoint(text, snippetBytes); end < len(text) {
		return opening + text[:end] + "…"
	}
	return opening + text
}

// snippetStart returns where to start so as to show offset: at its sentence if
// that is near, else at a word and with an ellipsis.
func snippetStart(text string, offset int) (start int, opening string) {
	if offset <= snippetLead {
		return 0, ""
	}
	start = offset - snippetLead
	for _, stop := range []string{". ", "。"} {
		if i := strings.LastIndex(text[start:offset], stop); i >= 0 {
			return start + i + len(stop), ""
		}
	}
	if i := strings.IndexByte(text[start:offset], ' '); i >= 0 {
		return start + i + 1, "…"
	}
	for !utf8.RuneStart(text[start]) {
		start++
	}
	return start, "…"
}
