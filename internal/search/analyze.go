package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// maxWordBytes passes the longest identifiers and a SHA-512 in hex; longer runs are data.
	maxWordBytes = 160
	// maxCachedWords keeps an analyzer's cache to a few megabytes.
	maxCachedWords = 30_000
)

type termKind uint8

const (
	// word is a plain word, a part of an identifier, or two characters of unspaced script.
	word termKind = iota
	// stopWord is an English word that says little outside a title or heading.
	stopWord
	// compound is several parts of an identifier, run together.
	compound
	// character is one ideograph or syllable of a longer word.
	character
	// operator is a short run of signs, such as ?. or ->>.
	operator
)

type term struct {
	text string
	kind termKind
}

// An analyzer turns text into terms. Pages and queries go through the same one.
type analyzer struct {
	cache map[string][]term // stemming is most of the cost, and words repeat
}

// idleAnalyzers is no sync.Pool, which would lose the caches to every other collection.
var idleAnalyzers = make(chan *analyzer, 4)

func takeAnalyzer() *analyzer {
	select {
	case a := <-idleAnalyzers:
		return a
	default:
		return &analyzer{cache: make(map[string][]term)}
	}
}

func (a *analyzer) release() {
	select {
	case idleAnalyzers <- a:
	default:
	}
}

// scan calls visit with each word's terms, which it must not keep, and the word's offset.
func scan(text string, visit func(terms []term, offset int)) {
	a := takeAnalyzer()
	defer a.release()
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case isUnspaced(r):
			size = unspacedLength(text[i:])
			scanUnspaced(text[i:i+size], i, visit)
		case isWordRune(r):
			size = wordLength(text[i:])
			if terms := a.terms(text[i : i+size]); len(terms) > 0 {
				visit(terms, i)
			}
		case strings.ContainsRune(signs, r):
			size = len(text[i:]) - len(strings.TrimLeft(text[i:], signs))
			if sign := operatorIn(text[i:i+size], text[i+size:]); sign != "" {
				visit([]term{{sign, operator}}, i)
			}
		}
		i += size
	}
}

// signs are what operators are made of.
const signs = "!#$%&*+-./:<=>?@^|~"

// operatorIn returns the operator that a run of signs is, without the end of a sentence, or "".
func operatorIn(run, after string) string {
	const shortest, longest = 2, 4
	next, _ := utf8.DecodeRuneInString(after)
	if isWordRune(next) && (run == "--" || run == "://") { // an option or an address
		return ""
	}
	if last := len(run) - 1; last >= shortest && (after == "" || next == ' ') && strings.IndexByte(".?:", run[last]) >= 0 && run != "..." {
		run = run[:last]
	}
	if len(run) < shortest || len(run) > longest {
		return ""
	}
	return run
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '_'
	}
	const softHyphen = '\u00ad'
	return !isUnspaced(r) && (unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == softHyphen)
}

// isUnspaced reports whether r is of a script that does not set its words
// apart. Korean does, but joins particles to them.
func isUnspaced(r rune) bool {
	const firstThai, kanaSigns = 0xe00, "ーｰﾞﾟ\u3099\u309a"
	return r >= firstThai && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar) || strings.ContainsRune(kanaSigns, r))
}

func unspacedLength(text string) int {
	if n := strings.IndexFunc(text, func(r rune) bool { return !isUnspaced(r) }); n >= 0 {
		return n
	}
	return len(text)
}

// wordLength measures the word that text starts with. Punctuation between
// letters belongs to it, so that os.path.join and don't stay whole.
func wordLength(text string) int {
	end := 0
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if !isWordRune(r) {
			if strings.HasPrefix(text[end:], "::") {
				size = 2
			} else if !strings.ContainsRune(".-'’", r) {
				break
			}
			if next, _ := utf8.DecodeRuneInString(text[end+size:]); !isWordRune(next) {
				break
			}
		}
		end += size
	}
	if end == 1 && text[0] > '9' { // C++, C# and F# are not C and F
		for _, suffix := range []string{"++", "#"} {
			if strings.HasPrefix(text[1:], suffix) {
				return 1 + len(suffix)
			}
		}
	}
	return end
}

// scanUnspaced visits overlapping pairs of characters, which finds words
// without a dictionary, and the characters that can be words alone.
func scanUnspaced(run string, offset int, visit func([]term, int)) {
	text := norm.NFKC.String(run)
	var terms []term
	afterHan := false
	for i, r := range text {
		size := utf8.RuneLen(r)
		next, nextSize := utf8.DecodeRuneInString(text[i+size:])
		terms = terms[:0]
		if nextSize > 0 {
			terms = append(terms, term{text[i : i+size+nextSize], word})
		}
		han := unicode.Is(unicode.Han, r)
		switch {
		case size == len(text), han && !afterHan && !unicode.Is(unicode.Han, next):
			terms = append(terms, term{text[i : i+size], word})
		case han, unicode.Is(unicode.Hangul, r):
			terms = append(terms, term{text[i : i+size], character})
		}
		afterHan = han
		if len(terms) > 0 {
			visit(terms, offset+i*len(run)/len(text))
		}
	}
}

func (a *analyzer) terms(raw string) []term {
	if len(raw) > maxWordBytes {
		return nil
	}
	terms, ok := a.cache[raw]
	if !ok {
		if len(a.cache) >= maxCachedWords {
			clear(a.cache)
		}
		raw = strings.Clone(raw) // or the cache would hold the whole page
		terms = splitWord(raw)
		a.cache[raw] = terms
	}
	return terms
}

// splitWord returns a word's parts, then its compounds. Compounds lose their
// punctuation, so read_page, readPage and read-page meet.
func splitWord(raw string) []term {
	raw = strings.ReplaceAll(strings.ReplaceAll(norm.NFKC.String(raw), "\u00ad", ""), "’", "'")
	if folded := fold(raw); stopWords[folded] {
		return []term{{folded, stopWord}}
	}
	var terms, compounds []term
	addCompound := func(text string) {
		if t := (term{text, compound}); !slices.Contains(compounds, t) {
			compounds = append(compounds, t)
		}
	}
	var names []string
	for _, name := range splitNames(strings.TrimSuffix(raw, "'s")) {
		parts := splitParts(name)
		for i, part := range parts {
			if parts[i] = fold(part); stopWords[parts[i]] {
				terms = append(terms, term{parts[i], stopWord})
			} else if parts[i] != "" {
				terms = append(terms, term{stem(parts[i]), word})
			}
		}
		joined := strings.Join(parts, "")
		if joined == "" {
			continue
		}
		if len(parts) > 1 {
			addCompound(stem(joined))
		}
		if strings.HasPrefix(name, "__") {
			addCompound("__" + joined)
		}
		if len(names) > 0 {
			addCompound(stem(names[len(names)-1] + joined))
		}
		names = append(names, joined)
	}
	if len(names) > 2 {
		addCompound(stem(strings.Join(names, "")))
	}
	return append(terms, compounds...)
}

// splitNames splits a qualified name. A dot between digits is a number's.
func splitNames(raw string) []string {
	var names []string
	start := 0
	for i := 1; i < len(raw)-1; i++ {
		if raw[i] == ':' || raw[i] == '.' && (!isDigit(raw[i-1]) || !isDigit(raw[i+1])) {
			names = append(names, raw[start:i])
			start = i + 1
		}
	}
	return append(names, raw[start:])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// splitParts splits snake_case, kebab-case, camelCase and HTTPServer, but not URLs.
func splitParts(name string) []string {
	var parts []string
	for field := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '-' || r == '\'' }) {
		runes := []rune(field)
		start := 0
		for i := 1; i < len(runes); i++ {
			startsWord := i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
			if unicode.IsUpper(runes[i]) && (unicode.IsLower(runes[i-1]) || startsWord) {
				parts = append(parts, string(runes[start:i]))
				start = i
			}
		}
		parts = append(parts, string(runes[start:]))
	}
	return parts
}
