package search

import (
	"slices"
	"unicode"
)

// A word of fewer letters is one slip away from too many others, and one of more is no word.
const shortestRespelt, longestRespelt = 4, 24

// neighbours returns the terms for the words that are one slip away from a
// folded word: a letter left out, added or wrong, or two in the wrong order.
func neighbours(folded string) []string {
	letters := []rune(folded)
	if len(letters) < shortestRespelt || len(letters) > longestRespelt || slices.ContainsFunc(letters, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return nil
	}
	alphabet := "abcdefghijklmnopqrstuvwxyz"
	if unicode.Is(unicode.Cyrillic, letters[0]) {
		alphabet = "абвгдежзийклмнопрстуфхцчшщъыьэюя"
	}
	var terms []string
	for i := range len(letters) + 1 {
		before, after := string(letters[:i]), letters[i:]
		for _, letter := range alphabet {
			terms = append(terms, stem(before+string(letter)+string(after)))
			// People seldom get the first letter wrong, and a short word with another letter is another word.
			if i > 0 && len(after) > 0 && len(letters) > shortestRespelt {
				terms = append(terms, stem(before+string(letter)+string(after[1:])))
			}
		}
		if len(after) > 0 && len(letters) > shortestRespelt {
			terms = append(terms, stem(before+string(after[1:])))
		}
		if len(after) > 1 {
			terms = append(terms, stem(before+string(after[1])+string(after[0])+string(after[2:])))
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}
