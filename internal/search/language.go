package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
	"golang.org/x/text/unicode/norm"
)

// stopWords are the English words that frame a question. The index has them only in titles and headings.
var stopWords = wordSet(`a about am an and any are as at be been but by can can't could did do does doesn't
	don't for from had has have how i i'm if in into is isn't it it's its me my of on or our should so some than that
	the their them then there these they this those to was we were what what's when where which who why will with
	would you your`)

// framingWords are the same for each language. They also tell which language a text is in.
var framingWords = map[string]map[string]bool{
	"en": stopWords,
	"de": wordSet(`aber als am an auf aus bei bin das dass dem den der des die ein eine einem einen einer eines es für gibt habe
		hat ich ihr im in ist kann können man mein meine meinen meinem mich mir mit muss nach nicht oder sich sie sind soll über um und von
		wann warum was welche welcher welches wenn wer werden wie wir wird wo zu zum zur zwischen`),
	"es": wordSet(`a al cada como con cual cuál cuando de debo del donde el en entre es esta este hacer hago hay la las lo los
		me mi mis o para por puede puedo que quién se si son su sus un una y`),
	"fr": wordSet(`à au aux avec ce ces cette combien comment dans de des dois du elle en entre est est-ce et faire faut-il il je la le
		les ma mes mon ne on ou où par pas peut peut-on peux pour pourquoi puis-je qu'est-ce quand que quel quelle quelles quels qui quoi se sont sur un une vous`),
	"it": wordSet(`a al che chi ci come con cosa cos'è da dei del della devo di dove e è faccio fare gli i il in la le lo mia mio nel non
		per perché posso può qual quale quando si sono su tra un una uno`),
	"nl": wordSet(`aan als dat de die een en er het hoe ik in is kan met mijn moet naar niet of om op te tussen van voor waar waarom wanneer wat welke wordt zijn`),
	"pl": wordSet(`co czy dla dlaczego do gdzie i jak jaki jest kiedy który mogę mój można na nie od oraz się to w z że`),
	"pt": wordSet(`a ao as com como da das de devo do dos e é em entre eu faço fazer meu minha na não no o onde os ou para pode por posso qual quando que são se um uma`),
	"ru": wordSet(`в где для зачем и из или к как какая какие какой когда ли мне могу можно мой на не о от по почему с такое что это я`),
	"sv": wordSet(`att av är den det en ett för hur i inte jag kan man med min mitt när och om på som till vad var varför vilken`),
}

func wordSet(words string) map[string]bool {
	set := make(map[string]bool)
	for w := range strings.FieldsSeq(words) {
		set[w], set[fold(w)] = true, true
	}
	return set
}

// scriptLanguages are those that a script gives away, and how many framing words one character is worth.
var scriptLanguages = []struct {
	script   *unicode.RangeTable
	language string
	votes    int
}{{unicode.Hiragana, "ja", 4}, {unicode.Katakana, "ja", 4}, {unicode.Hangul, "ko", 2}, {unicode.Han, "zh", 1}, {unicode.Thai, "th", 1}}

// likelyLanguages returns the languages for which a text has the most evidence, sorted, and how much that is.
func likelyLanguages(text string) (languages []string, most int) {
	votes := make(map[string]int)
	for w := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' && r != '-' && r != '_' }) {
		if len(w) > 1 && w == strings.ToUpper(w) && w != strings.ToLower(w) { // MIT, OS, DES
			continue
		}
		w = strings.ToLower(w)
		for language, words := range framingWords {
			if words[w] {
				if votes[language]++; len(w) > utf8.RuneCountInString(w) { // no English word is mistaken for it
					votes[language]++
				}
			}
		}
	}
	for _, r := range text {
		for _, s := range scriptLanguages {
			if r >= utf8.RuneSelf && unicode.Is(s.script, r) {
				votes[s.language] += s.votes
			}
		}
	}
	for language, n := range votes {
		if n > most {
			languages, most = languages[:0], n
		}
		if n == most {
			languages = append(languages, language)
		}
	}
	slices.Sort(languages)
	return languages, most
}

// languageOf returns the language that a page's text is plainly in, or "".
func languageOf(passages []passage) string {
	const sample, fewestVotes, bytesPerVote = 2000, 3, 60
	text := ""
	for _, p := range passages {
		if len(text) < sample && !p.navigation() {
			text += " " + p.text
		}
	}
	if languages, votes := likelyLanguages(text); len(languages) == 1 && votes >= max(fewestVotes, len(text)/bytesPerVote) {
		return languages[0]
	}
	return ""
}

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
