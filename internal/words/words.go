// Package words compares pages by their words. Two answers for one page rarely
// have the same bytes: tokens and dates change, and CDNs rewrite markup.
package words

import (
	"bytes"
	"hash/maphash"
	"slices"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Set holds the hashes of distinct words, sorted.
type Set []uint32

var seed = maphash.MakeSeed()

// InText returns the words of plain text or Markdown.
func InText(text []byte) Set {
	return Set(nil).add(text).sorted()
}

// InHTML returns the words of a page in UTF-8, outside its scripts and styles.
func InHTML(page []byte) Set {
	var set Set
	inCode := false
	for tokens := html.NewTokenizer(bytes.NewReader(page)); ; {
		switch tokens.Next() {
		case html.ErrorToken:
			return set.sorted()
		case html.TextToken:
			if !inCode {
				set = set.add(tokens.Text())
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			name, more := tokens.TagName()
			tag := atom.Lookup(name)
			inCode = tag == atom.Script || tag == atom.Style
			for more {
				var key, value []byte
				if key, value, more = tokens.TagAttr(); atom.Lookup(key) == atom.Alt {
					set = set.add(value)
				}
			}
		default:
			inCode = false
		}
	}
}

func (s Set) add(text []byte) Set {
	for word := range bytes.FieldsFuncSeq(bytes.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !bytes.ContainsFunc(word, isUnspaced) {
			s = append(s, uint32(maphash.Bytes(seed, word)))
			continue
		}
		for _, r := range string(word) {
			s = append(s, uint32(r))
		}
	}
	return s
}

// isUnspaced reports whether r is of a script without spaces, which counts by the character.
func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func (s Set) sorted() Set {
	slices.Sort(s)
	return slices.Clone(slices.Compact(s))
}

func (s Set) has(word uint32) bool {
	_, found := slices.BinarySearch(s, word)
	return found
}

// And returns the words that are in both sets.
func (s Set) And(other Set) Set {
	return slices.DeleteFunc(slices.Clone(s), func(word uint32) bool { return !other.has(word) })
}

// Without returns the words that the other set lacks.
func (s Set) Without(other Set) Set { return slices.DeleteFunc(slices.Clone(s), other.has) }

// Covers reports whether s has more than three quarters of the other set's
// words, which a login, a challenge or a teaser in a page's place has not.
func (s Set) Covers(other Set) bool { return len(other) == 0 || 4*len(other.And(s)) > 3*len(other) }
