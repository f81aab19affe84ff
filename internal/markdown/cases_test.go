//go:build interop

package markdown_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"example.org/agentready/internal/markdown"
)

// The cases are small pages cut down from real ones and from public bug reports. Their right results are model-labelled.
func TestSharedCases(t *testing.T) {
	dir := cmp.Or(os.Getenv("AGENTREADY_CASES"), "../../../shared/cases")
	const code = "```\nif late:\n    wind(a | b)\ndone()\n```"
	cases := []partCase{
		{name: "answers-with-authors", has: parts("Score: 30", "**bo** answered 3 May 2019", "**Accepted answer**\n\nScore: 12")},
		{name: "buy-box", has: parts("S, M, L (unavailable)", "Buy once $30", "Every month $24")},
		{name: "code-as-table-rows", has: parts(code)},
		{name: "code-with-unnamed-gutter", has: parts(code)},
		{name: "contact-in-footer", path: "/", has: parts("555 010 0123", "desk@pipes.example", "4 Mill Lane", "Mo-Fr 08:00-17:00")},
		{name: "content-waits-for-script", has: parts("# Ten clockmakers", "sundials")},
		{name: "dates-and-breadcrumb", has: parts(`modified: "2021-02-03"`, `author: "Ada"`, `language: "en"`, "[Home](/) › [Help](/help/)")},
		{name: "faq-in-json-ld", has: parts("waterproof?\n\nYes, to 3000 mm.")},
		{name: "former-price", has: parts("~~$80~~ $65", "~~$50~~ $45", "~~$120~~ $99")},
		{name: "forms", has: parts("Search: GET /find?q=", "POST /send with n (Name, required)", "Repair or Quote")},
		{name: "forum-dates", has: parts("[Mar 4, 2015](/threads/ferry/post-1)", "[Mar 4, 2025](/threads/ferry/post-3)")},
		{name: "glued-words", has: parts("Acme Trail shoe", "M US 6-9", "New Red chair")},
		{name: "grid-of-divs", has: parts("| US | 8 | 9 | 10 |", "| cm | 26 | 27 | 28 |")},
		{name: "hidden-by-style-element", has: parts("In stock"), lacks: parts("Sold out")},
		{name: "hover-box-in-code", has: parts("```\nconst rate = 5\n```")},
		{name: "images-repeated", lacks: parts("view 1", "red.png", "loading.svg")},
		{name: "inline-footnote", has: parts("slow.[^1] We", "[^1]: By four minutes")},
		{name: "lettered-clauses", has: parts("(b) Damage.")},
		{name: "listing-named-related", has: parts("[Mower 100](/m1)", "[Mower 300](/m3)")},
		{name: "main-fades-in", has: parts("marzipan")},
		{name: "next-link", has: parts("[Next page](/ch3)")},
		{name: "out-of-stock-link", has: parts("$40\n\n  Out of stock")},
		{name: "out-of-stock-named-away", has: parts("OUT OF STOCK", "Out of Stock")},
		{name: "overlay-link", has: parts("[Bridge opens a year late](/story-0)", "[Talk to sales](/sales)")},
		{name: "price-in-form", has: parts("$450.00")},
		{name: "reviews-unannounced", has: parts("Customer reviews are in this page's HTML only.")},
		{name: "section-named-comments", has: parts("A comment starts with a hash")},
		{name: "short-form-with-prose", has: parts("## Deliveries\n\nOur van calls")},
		{name: "srcset-as-address", has: parts("(/i/400/s.jpg?c=1)")},
		{name: "term-in-button", has: parts("longest mirrored run in")},
		{name: "tex-in-attribute", has: parts(`$T = 2\pi\sqrt{\frac{l}{g}}$`)},
		{name: "threaded-replies", has: parts("> Reply to ada:\n>\n> [bo]", "\n[cy]")},
		{name: "unnamed-icons-in-table", has: parts("| New spring | (icon 2) | (icon 1) |")},
		{name: "wiki-controls", has: parts("## Oil\n"), lacks: parts("Jump to", "edit", "Retrieved")},
	}
	read := func(name string) string {
		return string(must(os.ReadFile(filepath.Join(dir, "pages", name+".html")))(t))
	}
	for i := range cases {
		cases[i].html = read(cases[i].name)
	}
	runPartCases(t, markdown.Options{}, cases)
	if headings := convert(t, read("section-anchors")).Headings; headings[1].Anchor != "memory" || headings[2].Anchor != "busy" {
		t.Errorf("section-anchors: got %+v", headings)
	}
}
