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
	var list []thing
	// A value of an unexpected type leaves its field empty, and the rest still counts.
	switch data := bytes.TrimSpace(t); {
	case len(data) == 0:
	case data[0] == '[':
		decoder := json.NewDecoder(bytes.NewReader(data))
		_, _ = decoder.Token()
		for decoder.More() && len(list) < maxThings {
			list = append(list, thing{})
			_ = decoder.Decode(&list[len(list)-1])
		}
	case data[0] == '{':
		list = make([]thing, 1)
		_ = json.Unmarshal(data, &list[0])
	default:
		list = make([]thing, 1)
		_ = json.Unmarshal(data, &list[0].Name)
	}
	return list
}

func (t things) first() thing {
	if list := t.all(); len(list) > 0 {
		return list[0]
	}
	return thing{}
}

func (t *thing) is(kinds ...string) bool {
	return slices.ContainsFunc(t.Type, func(kind string) bool { return slices.Contains(kinds, schemaName(kind)) })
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
	for t := range thingsIn(scripts, func(script []byte) bool {
		return bytes.Contains(script, []byte(`Product"`)) || bytes.Contains(script, []byte(`ProductGroup"`))
	}) {
		if t.is("Product", "ProductGroup") {
			l.products = append(l.products, t)
		}
	}
	return l
}

// thingsIn yields what the scripts worth decoding say the page is about.
func thingsIn(scripts [][]byte, worth func([]byte) bool) iter.Seq[thing] {
	return func(yield func(thing) bool) {
		room := maxLinkedData
		for _, script := range scripts {
			if !worth(script) {
				continue
			}
			// Each item of a list becomes a thing, however short it is.
			cost := max(len(script), leastItem*bytes.Count(script, []byte(",")))
			if cost > room {
				continue
			}
			room -= cost
			// Templates often leave raw line breaks in strings.
			if !things(bytes.Map(func(r rune) rune { return max(r, ' ') }, script)).walk(maxThingDepth, yield) {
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
