package markdown

import (
	"bytes"
	"encoding/json"
	"html"
	"iter"
	"slices"
	"strconv"
	"strings"

	"example.org/agentready/internal/markdown/dom"
)

const (
	// maxLinkedData bounds the JSON-LD that is decoded for one page.
	maxLinkedData = 1 << 20
	// leastItem is the least that an item of a list is charged.
	leastItem = 32
	// maxThingDepth is how far inside graphs and pages a product is looked for.
	maxThingDepth = 3
	// maxThings is how many are read from one list.
	maxThings = 500
	maxFact   = 200
)

// thing is the part of schema.org's vocabulary that states a product's facts and a listing's items.
type thing struct {
	Type                           values `json:"@type"`
	Name                           values
	Description                    values
	SKU                            values
	URL                            values
	ItemListElement, Item, HasPart things
	Graph                          things `json:"@graph"`
	MainEntity                     things
	HasVariant                     things
	Brand                          things

	Offers, PriceSpecification things
	Price, LowPrice, HighPrice values
	PriceCurrency, PriceType   values
	Availability               values
	AggregateRating            things
	RatingValue, BestRating    values
	RatingCount, ReviewCount   values
}

// values is a JSON-LD property that holds a string, a number, or a list of them.
type values []string

func (v *values) UnmarshalJSON(data []byte) error {
	items := []json.RawMessage{data}
	if data[0] == '[' {
		items = nil
		if err := json.Unmarshal(data, &items); err != nil {
			return err
		}
	}
	for _, item := range items {
		var text string
		if item[0] >= '0' && item[0] <= '9' {
			*v = append(*v, withoutRoundingError(string(item)))
		} else if json.Unmarshal(item, &text) == nil {
			*v = append(*v, withoutRoundingError(text))
		}
	}
	return nil
}

// withoutRoundingError writes 299.99000000000001 as 299.99, and leaves other text alone.
func withoutRoundingError(text string) string {
	const mostDecimals = 6
	if _, decimals, _ := strings.Cut(text, "."); len(decimals) > mostDecimals && strings.Trim(text, "0123456789.") == "" {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return strconv.FormatFloat(number, 'f', 2, 64)
		}
	}
	return text
}

func (v values) String() string {
	if len(v) == 0 {
		return ""
	}
	return dom.Shorten(dom.OneLine(html.UnescapeString(v[0])), maxFact)
}

func (v values) address() string {
	if len(v) == 0 || len(v[0]) > maxAddress {
		return ""
	}
	return v[0]
}

// things is a property that holds a thing, a name, or a list of them. It is decoded on demand, which bounds the depth.
type things json.RawMessage

func (t *things) UnmarshalJSON(data []byte) error {
	*t = bytes.Clone(data)
	return nil
}

func (t things) all() []thing {
	if data := bytes.TrimSpace(t); len(data) > 0 && data[0] == '"' {
		list := make([]thing, 1)
		_ = json.Unmarshal(data, &list[0].Name)
		return list
	}
	return listOf[thing](t)
}

// listOf decodes a property that holds an object or a list of them.
// A value of an unexpected type leaves its field empty, and the rest still counts.
func listOf[T any](data []byte) (list []T) {
	switch data = bytes.TrimSpace(data); {
	case len(data) == 0:
	case data[0] == '[':
		decoder := json.NewDecoder(bytes.NewReader(data))
		_, _ = decoder.Token()
		for decoder.More() && len(list) < maxThings {
			var item T
			_ = decoder.Decode(&item)
			list = append(list, item)
		}
	case data[0] == '{':
		list = make([]T, 1)
		_ = json.Unmarshal(data, &list[0])
	}
	return list
}

func (t things) first() thing {
	if list := t.all(); len(list) > 0 {
		return list[0]
	}
	return thing{}
}

func (t *thing) is(kinds ...string) bool { return t.Type.is(kinds...) }

// is reports whether one of the values is one of schema.org's types.
func (v values) is(kinds ...string) bool {
	return slices.ContainsFunc(v, func(kind string) bool { return slices.Contains(kinds, schemaName(kind)) })
}

// linkedData is what a page's JSON-LD says about the page.
type linkedData struct {
	products   []thing
	discussion bool
}

func readLinkedData(scripts [][]byte) (l linkedData) {
	l.discussion = slices.ContainsFunc(scripts, func(script []byte) bool {
		return bytes.Contains(script, []byte(`"DiscussionForumPosting"`)) || bytes.Contains(script, []byte(`"QAPage"`))
	})
	for t := range thingsIn(scripts, `Product"`, `ProductGroup"`) {
		if t.is("Product", "ProductGroup") {
			l.products = append(l.products, t)
		}
	}
	return l
}

// scriptsWith yields the scripts that have one of the words, as far as the limit allows.
func scriptsWith(scripts [][]byte, words []string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		room := maxLinkedData
		for _, script := range scripts {
			if !slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(script, []byte(word)) }) {
				continue
			}
			// Each item of a list becomes a thing, however short it is.
			cost := max(len(script), leastItem*bytes.Count(script, []byte(",")))
			if cost > room {
				continue
			}
			room -= cost
			// Templates often leave raw line breaks in strings.
			script = bytes.Clone(script)
			for i, c := range script {
				script[i] = max(c, ' ')
			}
			if !yield(script) {
				return
			}
		}
	}
}

// topLevel yields what the scripts with one of the words describe, directly or in a graph.
func topLevel[T any](scripts [][]byte, words ...string) iter.Seq[T] {
	type graph struct {
		Items []T `json:"@graph"`
	}
	return func(yield func(T) bool) {
		for script := range scriptsWith(scripts, words) {
			var items []T
			if bytes.Contains(script, []byte(`"@graph"`)) {
				for _, g := range listOf[graph](script) {
					items = append(items, g.Items...)
				}
			}
			if items == nil {
				items = listOf[T](script)
			}
			for _, item := range items {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// thingsIn yields what the scripts with one of the words say the page is about.
func thingsIn(scripts [][]byte, words ...string) iter.Seq[thing] {
	return func(yield func(thing) bool) {
		for script := range scriptsWith(scripts, words) {
			if !things(script).walk(maxThingDepth, yield) {
				return
			}
		}
	}
}

func (t things) walk(depth int, yield func(thing) bool) bool {
	for _, each := range t.all() {
		if !yield(each) || depth > 0 && (!each.Graph.walk(depth-1, yield) || !each.MainEntity.walk(depth-1, yield)) {
			return false
		}
	}
	return true
}
