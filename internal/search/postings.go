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
	length   float32 // of the field, in words
}

func (e *engine) newView(segments []*scorch.SegmentSnapshot) (*view, error) {
	e.owners.mu.Lock()
	defer e.owners.mu.Unlock()
	v := new(view)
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
		owners[number] = owner{page.slot, int16(passage), passage != pageDocument && page.Navigation[passage], page.Teasers[passage] != ""}
	}
	return owners, nil
}

// completions returns the first few indexed words that start with prefix, in order.
func (v *view) completions(prefix string) ([]string, error) {
	const most, mostTried = 8, 200
	var words []string
	for _, s := range v.segments {
		dictionary, err := s.dictionary(fieldText)
		if err != nil {
			return nil, err
		}
		entries := dictionary.AutomatonIterator(nil, []byte(prefix), []byte(prefix+"\xff"))
		for found, tried := 0, 0; found < most && tried < mostTried; tried++ {
			entry, err := entries.Next()
			if err != nil {
				return nil, err
			} else if entry == nil {
				break
			}
			// A dictionary keeps the words of deleted documents.
			if v.list, err = dictionary.PostingsList([]byte(entry.Term), s.Deleted(), v.list); err != nil {
				return nil, err
			} else if v.list.Count() > 0 {
				words, found = append(words, entry.Term), found+1
			}
		}
	}
	slices.Sort(words)
	words = slices.Compact(words)
	return words[:min(len(words), most)], nil
}

func (s segmentView) dictionary(field string) (dictionary segment.TermDictionary, err error) {
	if dictionary = s.dictionaries[field]; dictionary == nil {
		dictionary, err = s.Segment().Dictionary(field)
		s.dictionaries[field] = dictionary
	}
	return dictionary, err
}

// appendPostings appends a term's postings in a field.
func (v *view) appendPostings(postings []posting, field, term string) ([]posting, error) {
	key := []byte(term)
	for _, s := range v.segments {
		dictionary, err := s.dictionary(field)
		if err != nil {
			return nil, err
		}
		if v.list, err = dictionary.PostingsList(key, s.Deleted(), v.list); err != nil {
			return nil, err
		}
		if v.list.Count() == 0 {
			continue
		}
		v.iterator = v.list.Iterator(true, true, false, v.iterator)
		for {
			p, err := v.iterator.Next()
			if err != nil {
				return nil, err
			}
			if p == nil {
				break
			}
			// The norm is one over the root of the field's length. Rounding undoes its loss of precision.
			number, norm := p.Number(), p.Norm()
			length := math.Round(1 / (norm * norm))
			postings = append(postings, posting{s.owners[number], s.first + int32(number), int32(p.Frequency()), float32(length)})
		}
	}
	return postings, nil
}
