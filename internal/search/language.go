package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
	"golang.org/x/text/unicode/norm"
)

// stopWords are the English words that frame a question.
var stopWords = func() map[string]bool {
	words := make(map[string]bool)
	for w := range strings.FieldsSeq(`a about am an and any are as at be been but by can can't could did do does doesn't
		don't for from had has have how i i'm if in into is isn't it it's its me my of on or our should so some than that
		the their them then there these they this those to was we were what what's when where which who why will with
		would you your`) {
		words[w] = true
	}
	return words
}()

// plainLetters spells the letters that Unicode does not decompose as people
// type them without the key.
var plainLetters = strings.NewReplacer(
	"ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i", "ς", "σ", "ё", "е",
)

// fold removes case and the marks that writers may leave out: accents, and the
// vowel points of Hebrew and Arabic. In other scripts a mark makes another letter.
func fold(text string) string {
	text = strings.ToLower(text)
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	optional := false
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if !unicode.Is(unicode.Mn, r) {
			optional = unicode.In(r, unicode.Latin, unicode.Greek, unicode.Hebrew, unicode.Arabic)
		} else if optional {
			return -1
		}
		return r
	}, norm.NFD.String(plainLetters.Replace(text))))
}

// stem picks its rules by script, since a query does not name its language.
// The English rules also join most French, Spanish and Portuguese plurals.
func stem(folded string) string {
	env := snowballstem.NewEnv(folded)
	switch first, _ := utf8.DecodeRuneInString(folded); {
	case first < utf8.RuneSelf:
		english.Stem(env)
	case unicode.Is(unicode.Cyrillic, first):
		russian.Stem(env)
	}
	return env.Current()
}
