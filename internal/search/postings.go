package search

import (
	"math"
	"slices"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	segment "github.com/blevesearch/scorch_segment_api/v2"
)

// An owner says which page and passage a bleve document is.
type owner struct {
	slot       int32
	passage    int16
	navigation bool
	teaser     bool
}

// An ownerCache holds each segment's owners, by document number. A segment
// never changes, and a page that does gets new documents.
type ownerCache struct {
	mu        sync.Mutex
	bySegment map[uint64][]owner
}

// A view is the index as one search sees it.
type view struct {
	*scope
	segments  []segmentView
	documents int

	list     segment.PostingsList
	iterator segment.PostingsIterator
}

type segmentView struct {
	*scorch.SegmentSnapshot
	first        int32 // the view's number for the segment's first document
	owners       []owner
	dictionaries map[string]segment.TermDictionary
}

// A posting is one term's presence in one field of one document.
type posting struct {
	owner
	document int32
	count    int32
	length   float32 // of the field, in words or, for text, in lengthUnit
}

func (e *engine) newView(in *scope, segments []*scorch.SegmentSnapshot) (*view, error) {
	e.owners.mu.Lock()
	defer e.owners.mu.Unlock()
	v := &view{scope: in}
	current := make(map[uint64][]owner, len(segments))
	for _, s := range segments {
		owners, ok := e.owners.bySegment[s.Id()]
		if !ok {
			var err error
			if owners, err = e.readOwners(s); err != nil {
				return nil, err
			}
		}
		current[s.Id()] = owners
		v.segments = append(v.segments, segmentView{s, int32(v.documents), owners, make(map[string]segment.TermDictionary)})
		v.documents += len(owners)
	}
	e.owners.bySegment = current
	return v, nil
}

func (e *engine) readOwners(s *scorch.SegmentSnapshot) ([]owner, error) {
	owners := make([]owner, s.FullSize())
	for live := s.DocNumbersLive().Iterator(); live.HasNext(); {
		number := live.Next()
		id, err := s.DocID(uint64(number))
		if err != nil {
			return nil, err
		}
		path, passage := parseDocumentID(string(id))
		page := e.pages[path]
		if page == nil || passage >= page.passages() {
			return nil, errDamaged
		}
		owners[number] = owner{page.slot, int16(passage), passage >= 0 && page.Navigation[passage], page.Teasers[passage] != ""}
	}
	return owners, nil
}

// eachTerm visits each segment's terms that start with prefix, in order, until visit returns false for that segment.
func (v *view) eachTerm(field, prefix string, visit func(segment int, term string, postings []posting) bool) error {
	var postings []posting
	end := []byte(prefix)
	end[len(end)-1]++ // UTF-8 has no byte that would overflow
	for number, s := range v.segments {
		dictionary, err := s.dictionary(field)
		if err != nil {
			return err
		}
		for entries := dictionary.AutomatonIterator(nil, []byte(prefix), end); ; {
			entry, err := entries.Next()
			if err != nil {
				return err
			} else if entry == nil {
				break
			}
			// A dictionary keeps the words of deleted documents.
			if postings, err = v.appendFrom(s, postings[:0], field, entry.Term); err != nil {
				return err
			} else if len(postings) > 0 && !visit(number, entry.Term, postings) {
				break
			}
		}
	}
	return nil
}

// completions returns the first few indexed words that start with prefix, in order.
func (v *view) completions(prefix string) ([]string, error) {
	const most = 8
	var words []string
	found := make([]int, len(v.segments))
	err := v.eachTerm(fieldText, prefix, func(segment int, term string, _ []posting) bool {
		words = append(words, term)
		found[segment]++
		return found[segment] < most
	})
	slices.Sort(words)
	words = slices.Compact(words)
	return words[:min(len(words), most)], err
}

// commonest returns the term that the most passages have, or "" if they have none of them.
func (v *view) commonest(terms []string) (best string, err error) {
	var postings []posting
	most := 0
	for _, term := range terms {
		if postings, err = v.appendPostings(postings[:0], fieldText, term); err != nil {
			return "", err
		}
		if len(postings) > most {
			best, most = term, len(postings)
		}
	}
	return best, nil
}

func (s segmentView) dictionary(field string) (dictionary segment.TermDictionary, err error) {
	if dictionary = s.dictionaries[field]; dictionary == nil {
		dictionary, err = s.Segment().Dictionary(field)
		s.dictionaries[field] = dictionary
	}
	return dictionary, err
}

// appendPostings appends a term's postings in a field, of the pages in scope.
func (v *view) appendPostings(postings []posting, field, term string) (_ []posting, err error) {
	for _, s := range v.segments {
		if postings, err = v.appendFrom(s, postings, field, term); err != nil {
			return nil, err
		}
	}
	return postings, nil
}

func (v *view) appendFrom(s segmentView, postings []posting, field, term string) ([]posting, error) {
	dictionary, err := s.dictionary(field)
	if err != nil {
		return nil, err
	}
	if v.list, err = dictionary.PostingsList([]byte(term), s.Deleted(), v.list); err != nil || v.list.Count() == 0 {
		return postings, err
	}
	v.iterator = v.list.Iterator(true, true, false, v.iterator)
	for {
		p, err := v.iterator.Next()
		if err != nil || p == nil {
			return postings, err
		}
		if number := p.Number(); v.kept[s.owners[number].slot] {
			// The norm is one over the root of the field's length. Rounding undoes its loss of precision.
			norm := p.Norm()
			length := math.Round(1 / (norm * norm))
			postings = append(postings, posting{s.owners[number], s.first + int32(number), int32(p.Frequency()), float32(length)})
		}
	}
}
