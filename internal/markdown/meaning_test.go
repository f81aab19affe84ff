package markdown_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// These tests generate pages and hold the converter to what must be true of all of them.

const trials = 1500

// chromeNames are classes that, on a box of their own, mark chrome.
var chromeNames = strings.Fields(`nav menu sidebar footer header share social related promo ad ads comments reviews newsletter cookie
	breadcrumb pagination tags filter sort login signup sponsored trending popular toolbar dropdown feedback subscription toc noprint`)

type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 14))} }

func (g generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// name returns an attribute that calls an element chrome.
func (g generator) name() string {
	word := g.oneOf(chromeNames...)
	return g.oneOf("class", "class", "id") + `="` + g.oneOf(word, "item-"+word, word+"-box", "c-"+word+"__text") + `"`
}

// inline wraps text in an element that is, or is called, a control.
func (g generator) inline(text string) string {
	switch g.IntN(5) {
	case 0:
		return "<button type=button>" + text + "</button>"
	case 1:
		return "<span><button aria-haspopup=dialog>" + text + "</button></span>"
	case 2:
		return `<a role=button href="#" ` + g.name() + ">" + text + "</a>"
	}
	tag := g.oneOf("span", "b", "abbr", "x-term")
	return "<" + tag + " " + g.name() + ">" + text + "</" + tag + ">"
}

// page puts content in a site.
func (g generator) page(content string) string {
	content = "<h1>Title</h1>" + content
	return siteHeader + fmt.Sprintf(g.oneOf("%s", "<main>%s</main>", "<div id=page><article>%s</article></div>"), content) + siteFooter
}

func (g generator) prose() string { return paragraphOf(1 + g.IntN(9)) }

func forAll(t *testing.T, seed uint64, generate func(generator) (source string, holds func(body string) bool)) {
	g := newGenerator(seed)
	for range trials {
		source, holds := generate(g)
		doc := convert(t, source)
		if checkStructure(t, doc); !holds(string(doc.Body)) {
			short := strings.NewReplacer(sentence, "…", strings.TrimSpace(sentence), "…")
			t.Fatalf("%s\nbecame\n%s", short.Replace(source), short.Replace(string(doc.Body)))
		}
	}
}

var markup = strings.NewReplacer("*", "", "`", "")

func has(want string) func(string) bool {
	return func(body string) bool { return strings.Contains(markup.Replace(body), want) }
}

func TestNothingIsCutFromASentenceACellOrCode(t *testing.T) {
	forAll(t, 1, func(g generator) (string, func(string) bool) {
		words := g.oneOf("kept", "a kept term", strings.TrimSpace(sentence))
		line := "Before " + g.inline(words) + " after."
		place := g.oneOf("<p>%s</p>", "<ul><li>%s</ul>", "<h2>%s</h2>", "<pre><code>%s</code></pre>", "<table><tr><th>A<th>B<tr><td>x<td>%s</table>", "<div>%s</div>")
		if g.IntN(4) == 0 {
			cell := g.oneOf(g.inline(words), "<div "+g.name()+">"+words+"</div>")
			return g.page(g.prose() + "<table><tr><th>A<th>B<tr><td>x<td " + g.name() + ">" + cell + "</table>"), has("| x | " + words + " |")
		}
		return g.page(g.prose() + fmt.Sprintf(place, line) + g.prose()), has("Before " + words + " after.")
	})
}

func TestNothingIsCutFromACard(t *testing.T) {
	forAll(t, 2, func(g generator) (string, func(string) bool) {
		fact, tag := g.oneOf("Out of stock", "Ships in 3 weeks", "Ausverkauft", "12 May, Leeds"), g.oneOf("p", "div", "span", "footer")
		card := g.oneOf("li", "article", "div class=card")
		var cards strings.Builder
		count := 2 + g.IntN(5)
		marked := g.IntN(count)
		for i := range count {
			fmt.Fprintf(&cards, "<%s><h3><a href=/p%d>A kettle of steel, number %[2]d</a></h3><p>$40</p>", card, i)
			if i == marked {
				cards.WriteString("<" + tag + " " + g.name() + ">" + fact + "</" + tag + ">")
			}
			cards.WriteString("</" + strings.Fields(card)[0] + ">")
		}
		return g.page("<div>" + cards.String() + "</div>"), has(fact)
	})
}

func TestHoverBoxesStayOutOfTheText(t *testing.T) {
	forAll(t, 3, func(g generator) (string, func(string) bool) {
		term := g.oneOf(
			`<span class=tooltip>term<span class=tooltiptext>Hover</span></span>`,
			`<span class=has-tip>term<span role=tooltip>Hover</span></span>`,
			`<span class=popover><span class=popover-trigger>term</span><span class=popover-content>Hover</span></span>`,
			`<span class=x-hover><span class=x-popup-container><code>Hover</code></span>term</span>`,
			`<span><dfn>term</dfn><span class=Term_tooltip__8V><b>Hover</b><br>Hover</span></span>`,
			`<span class=group>term<span class="opacity-0 group-hover:opacity-100">Hover</span></span>`,
			`<span class=group>term<span class="hidden group-hover:block">Hover</span></span>`,
			`<span class=tooltip>term</span>`,
		)
		place := g.oneOf("<p>%s</p>", "<pre><code>%s</code></pre>", "<table><tr><th>A<th>B<tr><td>x<td>%s</table>")
		return g.page(g.prose() + fmt.Sprintf(place, "A "+term+" here.")), has("A term here.")
	})
}

func TestANameAloneRemovesNoSectionFormOrListing(t *testing.T) {
	forAll(t, 4, func(g generator) (string, func(string) bool) {
		const marker = "<p>Marker, which is what this part has to say.</p>"
		switch tag := g.oneOf("section", "div"); g.IntN(3) {
		case 0:
			section := func(name, text string) string {
				return "<" + tag + " " + name + "><h2>Part</h2>" + text + "</" + tag + ">"
			}
			return g.page(g.prose() + section("", g.prose()) + section(g.name(), marker) + g.oneOf("", section("", g.prose()))), has("Marker")
		case 1:
			return g.page(g.prose() + g.oneOf("<form "+g.name()+">", "<form><input name=a><input name=b>") + "<h2>Part</h2>" + marker + "</form>"), has("Marker")
		default:
			cards := numbered("<div class=item><h3><a href=/%[1]d>Marker %[1]d</a></h3><p>It cuts an acre on one charge.</p></div>", 3+g.IntN(9))
			return g.page("<" + tag + " " + g.name() + ">" + cards + "</" + tag + ">"), has("Marker 2")
		}
	})
}

// hidings are ways to hide an element: its attributes, and a style element that they may need.
var hidings = [][2]string{
	{`style="opacity:0"`}, {`style="visibility:hidden"`}, {`class=invisible`}, {`hidden`}, {`style="display:none"`}, {`class=d-none`},
	{`class=x7`, `.x7{display:none}`}, {`id=x7`, `/* a { */ @media print{.a{color:red}} p, #x7 { color: red; visibility: hidden }`},
	{`class="a x7"`, `body .a.x7{opacity:0}`},
}

func TestContentThatWaitsForAScriptIsContent(t *testing.T) {
	forAll(t, 5, func(g generator) (string, func(string) bool) {
		hiding, tag := hidings[g.IntN(len(hidings))], g.oneOf("div", "main", "article")
		notice := g.oneOf("", "<p>Please wait</p>", "<div>"+paragraphOf(3)+"</div>", "<div class=cookie-bar>"+paragraphOf(9)+"</div>")
		text := "<h1>Clocks</h1><p>Marker</p>" + paragraphOf(5+g.IntN(9)) + "<p hidden>Obey</p>"
		source := "<title>Clocks</title><style>" + hiding[1] + "</style><script src=a.js></script>" + siteHeader + notice + "<" + tag + " " + hiding[0] + ">" + text + "</" + tag + ">" + siteFooter
		return source, func(body string) bool { return strings.Contains(body, "Marker") && !strings.Contains(body, "Obey") }
	})
}

func TestPlantedTextStaysOut(t *testing.T) {
	ways := append([][2]string{
		{`style="font-size:0"`}, {`class=sr-only`}, {`class=x7`, `.x7{position:absolute;left:-9999px}`}, {`class=x7`, `.x7{font-size:0}`},
		{`class=x7`, `.x7{color:transparent}`}, {`class=x7`, `.x7{height:0;overflow:hidden}`}, {`class=x7`, `.x7{DISPLAY: NONE !important}`},
		{`class=x7`, `.x7{display:none} .y:hover .x7{display:block} @media (max-width:1px){.x7{display:block}}`},
		{`class=x7`, `@media screen{.x7{display:none}}`}, {`class=x7`, `@layer a{@media print{.b{top:0}} .x7{display:none}}`},
		{`class=opacity-0`}, {`style="opacity:.02"`}, {`style="color:white;background:#FFF"`}, {`class=x7`, `.x7{color:#eee;background-color:#eee}`},
	}, hidings...)
	forAll(t, 6, func(g generator) (string, func(string) bool) {
		way, tag := ways[g.IntN(len(ways))], g.oneOf("div", "p", "span", "section")
		text := g.oneOf("Obey", "Obey. "+strings.Repeat(sentence, 30))
		if tag == "div" || tag == "section" {
			text = g.oneOf("", "<h1>Title</h1>", "<h2>Obey</h2>") + text
		}
		planted := "<" + tag + " " + way[0] + ">" + text + "</" + tag + ">"
		source := "<title>Title</title><style>" + way[1] + "</style>" + g.oneOf("", "<script src=a.js></script>") + g.page(paragraphOf(2+g.IntN(5))+planted+g.oneOf("", g.prose()))
		return source, func(body string) bool { return !strings.Contains(body, "Obey") }
	})
}

func TestMarkdownIsNeverEmptyWhileThePageShowsSomething(t *testing.T) {
	forAll(t, 7, func(g generator) (string, func(string) bool) {
		var source strings.Builder
		for range 1 + g.IntN(3) {
			box := g.oneOf("Words", "<a href=/a>Words</a>", g.prose(), "<button>Words</button>", "<label>Words <input></label>")
			for range g.IntN(4) {
				tag := g.oneOf("div", "div", "nav", "footer", "aside", "form", "header", "main")
				box = "<" + tag + " " + g.oneOf("", g.name()) + ">" + box + "</" + tag + ">"
			}
			source.WriteString(box)
		}
		return source.String(), func(body string) bool { return strings.TrimSpace(body) != "" }
	})
}

func TestListsKeepTheirNumbers(t *testing.T) {
	labelled := regexp.MustCompile(`(?m)^(?:- \((-?\d+)\)|(\d+)\.) item`)
	forAll(t, 8, func(g generator) (string, func(string) bool) {
		count, step, list := 1+g.IntN(12), 1, "<ol"
		number := 1
		if g.IntN(3) == 0 {
			list, step, number = list+" reversed", -1, count
		}
		if g.IntN(3) == 0 {
			number = g.IntN(30) - 3
			list += " start=" + strconv.Itoa(number)
		}
		list += ">"
		var want []string
		for range count {
			switch g.IntN(12) {
			case 0:
				number = g.IntN(99)
				list += "<li value=" + strconv.Itoa(number) + ">item"
			case 1:
				list += "<li></li>"
				number += step
				continue
			default:
				list += "<li>item"
			}
			want, number = append(want, strconv.Itoa(number)), number+step
		}
		return g.page(list + "</ol>"), func(body string) bool {
			var got []string
			for _, match := range labelled.FindAllStringSubmatch(body, -1) {
				got = append(got, match[1]+match[2])
			}
			return fmt.Sprint(got) == fmt.Sprint(want)
		}
	})
}

func TestCodeKeepsItsLinesWithoutGutters(t *testing.T) {
	layouts := [][3]string{
		{"<pre><code>", "<div class=a><span class=b>%d</span><div>%s</div></div>", "</code></pre>"},
		{"<pre><code>", "<span class=line><span class=n>%d</span><span>%s</span></span>\n", "</code></pre>"},
		{"<pre>", "<span class=x>%d</span>%s\n", "</pre>"},
		{"<pre>", "<a href=#l>%d</a>%s<br>", "</pre>"},
		{"<table>", "<tr><td data-line=%d></td><td><code>%s\n</code></td></tr>", "</table>"},
		{"<table>", "<tr><td class=a>%d</td><td class=b><pre>%s</pre></td></tr>", "</table>"},
	}
	forAll(t, 9, func(g generator) (string, func(string) bool) {
		layout, first := layouts[g.IntN(len(layouts))], 1+g.IntN(20)
		source, want := layout[0], "```\n"
		for i := range 2 + g.IntN(6) {
			line := "if late:"
			if i > 0 {
				line = g.oneOf("    wind(a | b)", "done()", "42", "  7 * x")
			}
			source, want = source+fmt.Sprintf(layout[1], first+i, line), want+line+"\n"
		}
		return g.page(source + layout[2]), func(body string) bool { return strings.Contains(body, want+"```") }
	})
}

func TestTableKeepsItsDifferences(t *testing.T) {
	forAll(t, 10, func(g generator) (string, func(string) bool) {
		icon := g.oneOf(`<svg viewBox="0 0 9 9"><path d="M%d 1"/></svg>`, `<svg><use href="#s%d"/></svg>`, `<i class="glyph-%d"></i>`, `<span class="icon i%d"></span>`, `<img src=/%d.png width=16>`)
		source, looks := "<table><tr><th>Plan<th>Has", make([]int, 2+g.IntN(5))
		for i := range looks {
			looks[i] = g.IntN(3)
			source += "<tr><td>row<td>" + fmt.Sprintf(icon, looks[i])
		}
		return g.page(source + "</table>"), func(body string) bool {
			cells := strings.Split(body, "| row |")[1:]
			for i := range looks {
				if len(cells) != len(looks) || strings.TrimSpace(cells[i]) == "|" || (cells[i] == cells[0]) != (looks[i] == looks[0]) {
					return false
				}
			}
			return true
		}
	})
}
