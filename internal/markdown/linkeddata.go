package markdown

import (
	"bytes"
	"encoding/json"
	"html"
	"slices"

	"example.org/agentready/internal/markdown/dom"
)

const (
	// maxLinkedData bounds the JSON-LD that is decoded for one page.
	maxLinkedData = 1 << 20
	// maxThingDepth is how far inside graphs and pages a product is looked for.
	maxThingDepth = 3
	maxFact       = 200
)

// thing is the part of schema.org's vocabulary that states a product's facts.
type thing struct {
	Type        values `json:"@type"`
	Name        values
	Description values
	SKU         values
	Graph       things `json:"@graph"`
	MainEntity  things
	HasVariant  things
	Brand       things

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
			*v = append(*v, string(item))
		} else if json.Unmarshal(item, &text) == nil {
			*v = append(*v, text)
		}
	}
	return nil
}

func (v values) String() string {
	if len(v) == 0 {
		return ""
	}
	return dom.Shorten(dom.OneLine(html.UnescapeString(v[0])), maxFact)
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
		_ = json.Unmarshal(data, &list)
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
	room := maxLinkedData
	for _, script := range scripts {
		l.discussion = l.discussion || bytes.Contains(script, []byte(`"DiscussionForumPosting"`)) || bytes.Contains(script, []byte(`"QAPage"`))
		if len(script) > room || !bytes.Contains(script, []byte(`Product"`)) && !bytes.Contains(script, []byte(`ProductGroup"`)) {
			continue
		}
		room -= len(script)
		// Templates often leave raw line breaks in strings.
		l.collect(bytes.Map(func(r rune) rune { return max(r, ' ') }, script), maxThingDepth)
	}
	return l
}

func (l *linkedData) collect(list things, depth int) {
	for _, t := range list.all() {
		if t.is("Product", "ProductGroup") {
			l.products = append(l.products, t)
		} else if depth > 0 {
			l.collect(t.Graph, depth-1)
			l.collect(t.MainEntity, depth-1)
		}
	}
}
