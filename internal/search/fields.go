package search

import (
	"encoding/json"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"

	"example.org/agentready/internal/title"
)

// A page is one bleve document with the first three fields, one with the
// fourth, and one for each passage with the last two.
const (
	fieldRecord  = "record" // stored, not searched
	fieldTitle   = "title"
	fieldAbout   = "about"   // description, lead and path
	fieldLinks   = "links"   // the words of its links to other pages
	fieldHeading = "heading" // and defined terms
	fieldText    = "text"
)

// These stand in for a passage's number in a page's other documents.
const linksDocument, pageDocument = -2, -1

// maxLinkTerms of a page count. Each takes ten times the room of a word of text.
const maxLinkTerms = 32

// leadWords is the length of a page that is little more than its lead, which then sums nothing up.
const leadWords = 40

// lengthUnit is how many words a passage's length is counted in. Each posting holds the length, which then fits one byte.
const lengthUnit = 4

func documentID(path string, passage int) string { return path + " " + strconv.Itoa(passage) }

func parseDocumentID(id string) (path string, passage int) {
	space := strings.LastIndexByte(id, ' ')
	passage, _ = strconv.Atoi(id[space+1:])
	return id[:max(space, 0)], passage
}

// A termField is a field analysed before it reaches bleve, outside the store's lock.
type termField struct {
	*document.TextField
	length      int
	frequencies index.TokenFrequencies
}

func newTermField(name string) *termField {
	return &termField{
		TextField:   document.NewTextFieldWithIndexingOptions(name, nil, nil, index.IndexField),
		frequencies: make(index.TokenFrequencies),
	}
}

func (f *termField) Analyze()                                         {}
func (f *termField) AnalyzedLength() int                              { return max(f.length, 1) }
func (f *termField) AnalyzedTokenFrequencies() index.TokenFrequencies { return f.frequencies }

func (f *termField) addTerm(text string) {
	frequency := f.frequencies[text]
	if frequency == nil {
		frequency = &index.TokenFreq{Term: []byte(text)}
		f.frequencies[text] = frequency
	}
	frequency.SetFrequency(frequency.Frequency() + 1)
}

func (f *termField) addText(text string) {
	keepStopWords := f.Name() == fieldTitle || f.Name() == fieldHeading
	scan(text, func(terms []term, _ int) {
		if terms[0].kind != operator {
			f.length++
		}
		for _, t := range terms {
			if t.kind != stopWord || keepStopWords {
				f.addTerm(t.text)
			}
		}
	})
}

// addTitle adds a title's words, and as whole phrases each of its parts and
// each way of leaving off its last parts.
func (f *termField) addTitle(text string) {
	f.addText(text)
	start := 0
	for _, separator := range append(title.Breaks(text), []int{len(text), len(text)}) {
		f.addTerm(phraseTerm(text[:separator[0]]))
		if start > 0 {
			f.addTerm(phraseTerm(text[start:separator[0]]))
		}
		start = separator[1]
	}
}

// phraseTerm is the one term that stands for a whole title, heading or query,
// without a chapter number or an article before it.
func phraseTerm(text string) string {
	phrase := []byte{'='}
	scan(text, func(terms []term, _ int) {
		for _, t := range terms {
			leading := len(phrase) == 1 && (t.text == "the" || strings.Trim(t.text, "0123456789.") == "")
			if (t.kind == word || t.kind == stopWord) && !leading {
				phrase = append(phrase, t.text...)
			}
		}
	})
	return string(phrase)
}

func recordDocument(r record) (*document.Document, error) {
	stored, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	doc := document.NewDocument(documentID(r.Path, pageDocument))
	doc.AddField(document.NewTextFieldWithIndexingOptions(fieldRecord, nil, stored, index.StoreField))
	if r.Listed() {
		name, about := newTermField(fieldTitle), newTermField(fieldAbout)
		name.addTitle(r.Title)
		about.addText(r.Description)
		repeated := r.Description != "" && strings.HasPrefix(r.Lead, shorten(r.Description, leadBytes/4))
		if !repeated && r.Words > leadWords {
			about.addText(r.Lead)
		}
		if plain, err := url.PathUnescape(r.Path); err == nil {
			about.addText(strings.TrimSuffix(plain, path.Ext(plain)))
		}
		doc.AddField(name).AddField(about)
	}
	return doc, nil
}

// referencesDocument has a term for each plain word of the first links. A link
// that is an identifier tells nothing that the page which defines it does not.
func referencesDocument(path string, references []reference) *document.Document {
	links := newTermField(fieldLinks)
	for _, r := range references {
		if len(links.frequencies) >= maxLinkTerms {
			break
		}
		to := addressOf(r.path)
		scan(r.text, func(terms []term, _ int) {
			if terms[0].kind == word && terms[len(terms)-1].kind != compound {
				links.addTerm(linkTerm(terms[0].text, to))
			}
		})
	}
	return document.NewDocument(documentID(path, linksDocument)).AddField(links)
}

// passageDocument also returns the passage's length in words.
func passageDocument(path string, number int, p passage) (*document.Document, int) {
	doc := document.NewDocument(documentID(path, number))
	text := newTermField(fieldText)
	text.addText(p.above)
	text.addText(p.heading)
	text.addText(p.text)
	words := text.length
	text.length = (words + lengthUnit - 1) / lengthUnit
	doc.AddField(text)
	if len(p.names) > 0 {
		heading := newTermField(fieldHeading)
		for _, name := range p.names {
			heading.addText(name)
			heading.addTerm(phraseTerm(name))
		}
		doc.AddField(heading)
	}
	return doc, words
}
