package markdown

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
	"example.org/agentready/internal/markdown/extract"
	"example.org/agentready/internal/markdown/render"
)

// longPage is the text, in bytes, past which a client may cut a page before its last line.
const longPage = 2000

// placeOnward writes the ways by which an agent can go on from a page. What a site repeats on every page is returned,
// to stand above the content: there it is neither cut off nor indexed. The front page ends with it, so that a search finds it once.
func placeOnward(content extract.Content, front bool, page render.Page) []byte {
	o, above := content.Onward, dom.NewElement(atom.Ul, "")
	if o.Breadcrumb != nil {
		above.Append(linkLine("Breadcrumb: ", " › ", o.Breadcrumb))
	}
	if o.Next != "" && content.Root.Size.Text > longPage {
		above.Append(dom.NewElement(atom.Li, "").Append(dom.NewLink("Next page", o.Next)))
	}

	site := above
	if front {
		site = dom.NewElement(atom.Ul, "")
	}
	if len(o.Sections) > 0 {
		site.Append(linkLine("Sections: ", ", ", o.Sections))
	}
	if contacts := slices.Concat(o.Phones, o.Mails); len(contacts) > 0 {
		site.Append(linkLine("Contact: ", ", ", contacts))
	} else if o.ContactPage != "" {
		site.Append(linkLine("", "", []extract.Link{{Text: "Contact", Href: o.ContactPage}}))
	}
	if !front && (o.ContactPage != "" || len(o.Phones)+len(o.Mails) > 0) {
		// One line on every page is enough to reach the business.
		o.ContactForm = ""
	}
	for _, line := range [][2]string{{"Address: ", o.Address}, {"Hours: ", o.Hours}, {"", o.Search}, {"", o.ContactForm}} {
		if line[1] != "" {
			site.Append(dom.NewElement(atom.Li, line[0]+line[1]))
		}
	}
	if front && site.First != nil {
		content.Root.Append(dom.NewElement(atom.Blockquote, "").Append(site))
	}
	if o.Next != "" {
		content.Root.Append(dom.NewElement(atom.P, "").Append(dom.NewLink("Next page", o.Next)))
	}

	if above.First == nil {
		return nil
	}
	return append(render.Lines("> - ", slices.Collect(above.Elements()), page), '\n')
}

func linkLine(title, separator string, links []extract.Link) *dom.Node {
	line := dom.NewElement(atom.Li, title)
	for i, link := range links {
		if i > 0 {
			line.Append(dom.NewText(separator))
		}
		line.Append(dom.NewLink(link.Text, link.Href))
	}
	return line
}

// business is the part of schema.org's vocabulary that says how to reach one.
type business struct {
	Type                                    values `json:"@type"`
	Telephone, Email, OpeningHours          values
	Address                                 json.RawMessage
	OpeningHoursSpecification, ContactPoint json.RawMessage
}

// addBusiness fills in, from JSON-LD, the ways to reach the business that the page's frame does not have.
func addBusiness(o *extract.Onward, scripts [][]byte) {
	for b := range topLevel[business](scripts, `"telephone"`, `"address"`, `"openingHours`, `"email"`) {
		if b.Type.is("Person", "Event", "JobPosting", "Product") {
			continue
		}
		for _, point := range append([]business{b}, listOf[business](b.ContactPoint)...) {
			if number := point.Telephone.String(); number != "" && len(o.Phones) == 0 && extract.IsPhoneNumber(number) {
				o.Phones = []extract.Link{{Text: number, Href: "tel:" + strings.ReplaceAll(number, " ", "")}}
			}
			if mail := strings.TrimPrefix(point.Email.String(), "mailto:"); len(o.Mails) == 0 && extract.IsMailAddress(mail) {
				o.Mails = []extract.Link{{Text: mail, Href: "mailto:" + mail}}
			}
		}
		o.Address, o.Hours = cmp.Or(o.Address, b.address()), cmp.Or(o.Hours, b.hours())
	}
}

func (b *business) address() string {
	type postal struct{ StreetAddress, AddressLocality, AddressRegion, PostalCode values }
	if list := listOf[postal](b.Address); len(list) > 0 && list[0].StreetAddress != nil {
		a := list[0]
		return joinFacts(", ", a.StreetAddress.String(), a.AddressLocality.String(), a.AddressRegion.String(), a.PostalCode.String())
	}
	var text values
	_ = json.Unmarshal(b.Address, &text)
	return text.String()
}

func (b *business) hours() string {
	type opening struct{ DayOfWeek, Opens, Closes values }
	hours := slices.Clone(b.OpeningHours)
	for _, each := range listOf[opening](b.OpeningHoursSpecification) {
		var days []string
		for _, day := range each.DayOfWeek {
			days = append(days, dom.Shorten(schemaName(day), len("Wednesday")))
		}
		if days != nil && each.Opens != nil {
			hours = append(hours, strings.Join(days, ", ")+" "+each.Opens.String()+"-"+each.Closes.String())
		}
	}
	return values{joinFacts("; ", hours...)}.String()
}

func joinFacts(separator string, facts ...string) string {
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), separator)
}
