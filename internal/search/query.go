package search

import (
	"slices"
	"strings"
	"unicode/utf8"

	"example.org/agentready/internal/edition"
)

const (
	// maxQueryTerms is a long question's worth. Later terms are ignored, which
	// bounds a search's work.
	maxQueryTerms = 48
	// maxRespelt of a query's words are tried in other spellings.
	maxRespelt = 4
)

// How much each kind of term counts, beside a plain word's 1.
const (
	stopWordWeight   = 0.3
	completionWeight = 0.6
	synonymWeight    = 0.6
	respeltWeight    = 0.8
	characterWeight  = 0.3
	partWeight       = 0.4 // of an identifier, or an operator within an expression
	joinedWeight     = 0.7 // "data classes" for dataclasses
)

// Query is what to search for, and where.
type Query struct {
	Text string
	// Prefix, if set, is how a result's escaped path must start.
	Prefix string
	// Language, if set, is a tag that a result's language must be or fall under, as pt-BR does under pt.
	// A page whose language is not known counts as being in the site's.
	Language string
	// Keep, if set, is asked about every listed page, and must not call the store.
	// The outcome is that of an index without the pages that it rejects.
	Keep func(path string) bool
}

func (q Query) allows(page *entry, siteLanguage string) bool {
	if !strings.HasPrefix(page.Path, q.Prefix) {
		return false
	}
	if q.Language == "" {
		return true
	}
	have := page.edition.Language
	if have == "" {
		have = siteLanguage
	}
	tag := func(s string) string {
		return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(s), "_", "-")) + "-"
	}
	return strings.HasPrefix(tag(have), tag(q.Language)) || strings.HasPrefix(tag(q.Language), tag(have))
}

type queryTerm struct {
	text   string
	weight float64
	// admits is set if having the term makes a page a result. The others only order results.
	admits bool
	// asked is set for the query's own words, of which a page should have all.
	asked bool
	// spelling is the folded word, if the term is all of it.
	spelling string
	// like is one more than the index of the term that this is a synonym of, or 0.
	like int

	// These are filled in by the search. found is set if a page has the term, or a word that starts with it.
	idf   float64
	found bool
}

// start returns what to try as the start of other words, or "". For a term
// that no page has, that is the term: Versand for Versandkosten. A word of a
// language that has no stemmer here is always tried without its ending.
func (q *query) start(t queryTerm) string {
	const shortest, ending = 4, 2
	letters := []rune(t.text)
	switch {
	case !t.asked || t.weight < 1 || len(letters) < shortest || strings.ContainsAny(t.text, "0123456789"+signs):
		return ""
	case len(q.languages) > 0 && !q.isIn("en") && !q.isIn("ru") && len(letters) > shortest+ending:
		return string(letters[:len(letters)-ending])
	case !t.found:
		return t.text
	}
	return ""
}

// A queryWord is a word as it was typed. It is on the site if all its parts are, and one of its compounds.
type queryWord struct {
	text             string
	parts, compounds []int
}

type query struct {
	terms []queryTerm
	words []queryWord
	// neighbours are the pairs of terms that follow each other in the query.
	neighbours [][2]int
	// phrase is the term for the whole query, which matches a whole title or heading.
	phrase int
	// languages are those that the query is likeliest to be in, if it shows any.
	languages []string
}

func (q *query) isIn(language string) bool {
	return slices.Contains(q.languages, edition.Base(language))
}

// parseQuery reads a query that is put to a site in some language.
func parseQuery(text, siteLanguage string) *query {
	q := &query{phrase: -1}
	var votes int
	// One word, such as "die" or "man", does not make a query foreign.
	if q.languages, votes = likelyLanguages(text); votes < 2 {
		q.languages = slices.DeleteFunc(q.languages, func(l string) bool { return l != "en" && l != edition.Base(siteLanguage) })
	}
	words, previous := 0, -1
	var previousWord string
	scan(text, func(terms []term, offset int) {
		if len(q.terms) >= maxQueryTerms {
			return
		}
		if terms[0].kind == operator {
			q.addOperator(terms[0].text, text[:offset])
			return
		}
		words++
		typed := text[offset : offset+wordLength(text[offset:])] // empty in an unspaced script
		var spelling string
		if len(terms) == 1 {
			spelling = fold(typed)
		}
		framing := slices.ContainsFunc(q.languages, func(l string) bool { return framingWords[l][fold(typed)] })
		identifier := terms[len(terms)-1].kind == compound
		w := queryWord{text: typed}
		for _, t := range terms {
			switch {
			case t.kind == stopWord || framing:
				q.add(queryTerm{text: t.text, weight: stopWordWeight})
			case t.kind == character:
				q.add(queryTerm{text: t.text, weight: characterWeight})
			case t.kind == compound:
				// "well-known" is on a site that writes "well known".
				if i := q.add(queryTerm{text: t.text, weight: 1, admits: true}); !strings.ContainsAny(typed, "-'’") {
					w.compounds = append(w.compounds, i)
				}
			default:
				asked := queryTerm{text: t.text, weight: 1, admits: true, asked: true, spelling: spelling}
				if identifier {
					asked.weight, asked.spelling = partWeight, t.text
				}
				current := q.add(asked)
				if previous >= 0 && previous != current {
					q.neighbours = append(q.neighbours, [2]int{previous, current})
				}
				previous, w.parts = current, append(w.parts, current)
			}
		}
		if typed != "" {
			q.words = append(q.words, w)
		}
		if previousWord != "" && spelling != "" {
			q.add(queryTerm{text: stem(previousWord + spelling), weight: joinedWeight, admits: true})
		}
		if previousWord = spelling; framing || terms[0].kind == stopWord {
			previousWord = ""
		}
	})
	if !slices.ContainsFunc(q.terms, func(t queryTerm) bool { return t.admits }) {
		for i := range q.terms {
			q.terms[i].admits = true
		}
	}
	q.addSynonyms()
	if phrase := phraseTerm(text); len(phrase) > 1 {
		q.phrase = q.add(queryTerm{text: phrase, weight: max(1, float64(words)/2), admits: true})
	}
	return q
}

// addOperator counts an operator as a word if it stands alone. Otherwise it may be mere punctuation.
func (q *query) addOperator(sign, before string) {
	if last, _ := utf8.DecodeLastRuneInString(before); isWordRune(last) {
		q.add(queryTerm{text: sign, weight: partWeight})
		return
	}
	q.words = append(q.words, queryWord{text: sign, parts: []int{q.add(queryTerm{text: sign, weight: 1, admits: true, asked: true})}})
}

// addSynonyms lets a synonym make a result only if it stands for the whole query.
func (q *query) addSynonyms() {
	for i, t := range q.terms {
		for _, other := range synonyms[t.text] {
			if t.asked && t.weight == 1 && q.index(other) < 0 && len(q.terms) < maxQueryTerms {
				q.add(queryTerm{text: other, weight: synonymWeight, like: i + 1, admits: len(q.words) == 1})
			}
		}
	}
}

func (q *query) addCompletions(words []string) {
	for _, text := range words {
		if q.index(text) < 0 && len(q.terms) < maxQueryTerms {
			q.add(queryTerm{text: text, weight: completionWeight, admits: true})
		}
	}
}

// missing returns the query's words that no page has.
func (q *query) missing() (words []string) {
	found := func(i int) bool { return q.terms[i].found }
	for _, w := range q.words {
		lacksPart := slices.ContainsFunc(w.parts, func(i int) bool { return !found(i) })
		hasWhole := slices.ContainsFunc(w.compounds, found)
		if !hasWhole && (lacksPart || len(w.compounds) > 0) && !slices.Contains(words, w.text) {
			words = append(words, w.text)
		}
	}
	return words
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
