package markdown_test

import (
	"net/url"
	"strings"
	"testing"

	"example.org/agentready/internal/markdown"
)

const (
	siteHeader = `<header><nav><a href=/>Chrome</a><a href=/b>Blog</a></nav></header>`
	siteFooter = `<footer><a href=/c>Chrome</a><a href=/d>Terms</a></footer>`
	mugFacts   = `<script type="application/ld+json">{"@type":"Product","name":"Mug","offers":{"price":18}}</script>`
)

func paragraphOf(sentences int) string { return "<p>" + strings.Repeat(sentence, sentences) + "</p>" }

func shelfOf(name string, cards int) string {
	return "<div>" + numbered(`<div class=card><img src=/%[1]d.jpg alt=x><h3><a href=/p%[1]d>`+name+` %[1]d, a thing for the table</a></h3><span>€1%[1]d</span></div>`, cards) + "</div>"
}

// In each page, "Marker" is content that some rule has a reason to drop, and "Chrome" is not content.
func TestEvidenceOverrulesSuspicion(t *testing.T) {
	long, short := paragraphOf(9), paragraphOf(1)
	for name, source := range map[string]string{
		"dishes on a menu":             `<main><h1>Dinner</h1>` + long + `<div class=menu-item><b>Marker soup</b> $8</div><div class=menu><a href=/a>Chrome</a></div></main>`,
		"cookie policy":                `<main><h1>Cookie policy</h1>` + long + `<div id=cookies-we-use>Marker</div></main><div class=cookie-bar>Chrome</div>`,
		"page of reviews":              mugFacts + `<main><h1>Mug reviews</h1>` + long + `<div class=reviews>` + short + `Marker</div></main>`,
		"the popular plan":             `<main><h1>Prices</h1>` + long + `<div><div class=plan><h3>Free</h3><a href=/a>Buy</a></div><div class="plan popular"><h3>Marker</h3><a href=/b>Buy</a></div></div></main>`,
		"section about a name":         `<main><h1>Services</h1>` + long + `<section id=paid-ads class=service><h2>Marker</h2>` + short + `<a href=/ads>More</a></section></main>`,
		"next steps":                   `<main><h1>Install</h1>` + long + `<section class=next-steps><h2>Go on</h2><a href=/d>Marker</a></section></main>`,
		"price in a form":              `<main><h1>Mug</h1><form><div class=price>Marker $18</div><button>Chrome</button></form>` + long + `</main>`,
		"password form":                `<main><h1>Members</h1><p>Posted in May</p><form><p>Marker: enter your password to read this.</p><input type=password></form></main>`,
		"facts in an aside":            `<main><h1>Flat</h1><div>` + long + `</div><aside><dl><dt>Rent<dd>Marker</dl></aside><aside><a href=/a>Chrome</a></aside></main>`,
		"facts in a sidebar":           `<main><h1>Job</h1><div>` + long + `</div><div class=job-sidebar><table><tr><th>Pay<td>Marker</table></div></main>`,
		"footers of cards":             `<main><h1>Talks</h1>` + numbered(`<article><h2>Talk %d</h2>`+paragraphOf(2)+`<div class=card-footer>Marker</div></article>`, 3) + `</main>`,
		"headers of cards":             `<h1>News</h1>` + long + numbered(`<div class=story><header><h2><a href=/%d>Marker</a></h2></header></div>`, 3),
		"hero":                         `<header><h2>Marker</h2>` + short + `<a href=/q>Ask</a></header><div>` + long + `</div>`,
		"lead above main":              `<div><h1>Roofs</h1><div>Marker. ` + sentence + `</div></div><main>` + long + `</main>`,
		"much outside main":            `<h1>Roofs</h1><main>` + long + `</main><section><h2>Marker</h2>` + paragraphOf(6) + `</section>`,
		"table after article":          `<main><article><h1>Repairs</h1>` + long + `</article><section><table><tr><th>Job<th>Price<tr><td>Marker<td>1</table></section></main>`,
		"links under a heading":        `<main><h1>Chairs</h1><div>` + numbered(`<div><a href=/%d>Marker, an oak chair with arms</a></div>`, 6) + `</div><div>` + long + long + `</div></main>`,
		"links that outweigh":          mugFacts + `<main><div><h1>Mugs</h1>` + paragraphOf(4) + `</div><div>` + numbered(`<div><a href=/%d>Marker, a mug with a handle</a></div>`, 30) + `</div></main>`,
		"index in a nav":               `<main><h1>Commands</h1><nav>` + numbered(`<a href=/%d>Marker, a command of the tool</a>`, 12) + `</nav></main>`,
		"grid in its pager":            `<div class=with-grid><div class=pagination>` + shelfOf("Marker", 8) + `</div></div><h1>Cups</h1>` + long,
		"replies that outweigh":        `<main><h1>Why?</h1><article>` + long + `</article><div class=comments>` + long + long + `<p>Marker</p></div></main>`,
		"short reply to a note":        `<main><h1>Note</h1>` + short + `<div class=comments><p>Marker, that is how I do it as well.</p></div></main>`,
		"thread in a form":             `<main><h1>Why?</h1><div class=comments><form>` + numbered(`<article class=comment>Marker %d`+long+`</article>`, 3) + `</form></div></main>`,
		"testimonials":                 `<main><h1>Course</h1>` + long + `<div class=testimonial-comments>Marker</div></main>`,
		"other products":               mugFacts + `<main><h1>Mug</h1><p>€18</p><p>Marker</p>` + long + `<div><h2>Chrome</h2>` + shelfOf("Chrome", 4) + `</div></main>`,
		"category as a product":        mugFacts + `<main><h1>Mugs</h1><p>From €10</p>` + short + shelfOf("Marker", 20) + `</main>`,
		"unnamed answer":               `<main><h1>Help</h1><div><button>Can I return it?</button><div class=hidden>Marker</div></div><h2>Why?</h2><div hidden>Chrome</div></main>`,
		"anchor named after a heading": `<main><h1>Tools</h1>` + long + `<div><a id=_the_pager>Marker</a></div></main>`,
		"id with a hash":               `<main><h1>Types</h1>` + long + `<div id=type_ad4a21><a href=/t>Marker</a></div></main>`,
		"prose named toc":              `<main><h1>Fat</h1>` + long + `<div id=TOC_TITLE_1>` + paragraphOf(4) + `<a href=/s>Marker, a study that was made of this</a></div></main>`,
		"chapter's pages":              `<main><h1>Backups</h1>` + long + `<div class=toc><p>Pages</p><a href=dump.html>Marker</a></div><div class=toc><a href=#a>Chrome</a></div></main>`,
		"only a list of pages":         `<h2>Icons</h2><div class=toc><a href=a.html>Marker, an interface for icons</a></div>`,
		"see also":                     `<main><h1>Tool</h1><div class=sect><h2>Use</h2>` + long + `</div><div class=sect><h2>See also</h2><a href=/a>Marker, another tool</a> <a href=/b>And one more of them</a></div></main>`,
		"links in an item":             `<main><h1>Tool</h1>` + long + `<ul><li>` + sentence + `<ul><li><a href=/a>Marker</a><li><a href=/b>Other</a></ul></ul></main>`,
		"advice, no links":             `<main><h1>Shirt</h1>` + long + `<div class=care-recommendations>Marker: wash it cold.</div><div class=recommendations><a href=/a>Chrome</a></div></main>`,
		"footer of a lone card":        `<main><h1>Plan</h1>` + long + `<div class=card-footer>Marker</div></main>`,
		"tags of cards":                `<main><h1>Jobs</h1>` + numbered(`<div class=job><h2>Job %d</h2><ul class=job-tags><li><a href=/r>Marker</a></ul></div>`, 3) + `</main>`,
		"remark on a name":             `<main><h1>Class</h1>` + long + `<div class=deprecation-comment>Marker, use <a href=/n>Text</a> instead</div></main>`,
		"tabs named nav":               `<main><h1>Mug</h1>` + long + `<div id=nav-tabContent><div role=tabpanel>Marker</div></div></main>`,
		"aside in the text":            `<main><h1>Upgrade</h1>` + long + `<aside class=box><p>Marker</p></aside>` + long + `</main>`,
		"numbered cards":               `<h1>News</h1>` + long + numbered(`<div class=post-%[1]d><header><h2><a href=/%[1]d>Marker</a></h2></header></div>`, 3),
		"grid under prose":             `<main><h1>Cups</h1>` + long + long + `<div><div>` + long + long + `</div>` + shelfOf("Marker", 4) + `</div></main>`,
		"long consent banner":          `<div><h1>Sauces</h1><p>Marker</p>` + short + `</div><div id=consent>` + long + `Chrome</div>`,
		"comments that outweigh":       `<h1>Post</h1><div>Marker` + long + `</div><ol class=commentlist><li>Chrome` + long + long + `</ol>`,
		"escaped noscript":             `<noscript>&lt;img src="Chrome"&gt;</noscript><h1>Marker</h1>` + long,
		"grid after its introduction":  `<main><article><h1>Cups</h1>` + long + long + `</article>` + shelfOf("Marker", 4) + `</main>`,
		"grid above the heading":       `<main>` + shelfOf("Marker", 4) + `<div><h1>Cups</h1>` + long + long + `</div></main>`,
		"index after its introduction": `<main><div class=entry-content><h1>News</h1>` + long + long + `</div><div>` + numbered(`<article><h2><a href=/%d>Marker, a story</a></h2></article>`, 8) + `</div></main>`,
		"recipe after its story":       `<main><h1>Soup</h1><div class=entry-content>` + long + long + `</div><div><h2>Ingredients</h2><ul><li>Marker<li>Two large leeks</ul></div><div><h2><a href=/n>Chrome, the next recipe to read</a></h2></div></main>`,
		"plans after the text":         `<main><article><h1>Roofs</h1>` + long + long + `</article><section><h2>Prices</h2><h3>Marker</h3><p>$10 a month</p><h3>Pro</h3><p>$20 a month</p></section><section><h2>Chrome</h2>` + short + `</section></main>`,
		"telephone number":             `<main><article><h1>Roofs</h1>` + long + long + `</article><section><h2>Call</h2><a href=tel:1>Marker</a></section></main>`,
		"described services":           `<main><h1>Payroll</h1><div>` + long + `</div><div><div>` + numbered(`<a href=/%d><h3>Marker</h3>`+sentence+`</a>`, 3) + `</div></div></main>`,
		"address in an aside":          `<main><h1>Contact</h1><aside><h2>Office</h2><p>Marker, 1 High Street, Leeds</p></aside></main>`,
		"list under a heading":         `<main><h1>Metrics</h1>` + long + `<section><h2>Trending values</h2><ul><li>Marker, the load in the last hour of the day</ul></section></main>`,
		"empty comment form": `<main><h1>Marker</h1>` + short + `<div class=wp-block-comments><h2>Chrome</h2><div id=respond><h3>Leave a Reply</h3><form>` + short +
			`</form></div></div></main>`,
	} {
		t.Run(name, func(t *testing.T) {
			doc := convert(t, siteHeader+source+siteFooter)
			checkStructure(t, doc)
			if body := string(doc.Body); !strings.Contains(body, "Marker") || strings.Contains(body, "Chrome") {
				t.Errorf("got\n%s", body)
			}
		})
	}
}

func TestTextThatIsTrueTwiceStays(t *testing.T) {
	returns := `<div class=returns><h4>Returns</h4><p>Marker. ` + sentence + `</p></div>`
	for source, want := range map[string]int{
		`<h2>open</h2>` + returns + `<h2>create</h2>` + paragraphOf(2) + returns: 2,
		`<h2>open</h2>` + returns + returns:                                      1,
	} {
		if body := string(convert(t, source).Body); strings.Count(body, "Marker") != want {
			t.Errorf("want %d copies in\n%s", want, body)
		}
	}
}

func TestHomePageKeepsItsCards(t *testing.T) {
	page := pageOf(`<main><h1>Shop</h1>` + paragraphOf(9) + `<div class=promo>` + numbered(`<a href=/%d><h3>Marker</h3></a>`, 2) + `</div></main>`)
	page.URL = must(url.Parse("https://site.example/"))(t)
	if body := must(must(markdown.New(markdown.Options{}))(t).Convert(page))(t).Body; !strings.Contains(string(body), "Marker") {
		t.Errorf("got\n%s", body)
	}
}

func TestSiteHiddenUntilScriptsLoad(t *testing.T) {
	site := siteHeader + "<h1>Title</h1>" + paragraphOf(9) + "<p hidden>Obey</p>" + siteFooter
	got, want := convert(t, `<div style="visibility:hidden">`+site+"</div>"), convert(t, site)
	if string(got.Body) != string(want.Body) {
		t.Errorf("got %q, want %q", got.Body, want.Body)
	}
	if doc := convert(t, paragraphOf(3)+`<div hidden>`+site+"</div>"); strings.Contains(string(doc.Body), "Title") {
		t.Errorf("a page with text of its own shows what it hides: %q", doc.Body)
	}
}

func TestOmissionsAreStated(t *testing.T) {
	text := "<h1>Mug</h1>" + paragraphOf(9)
	for source, want := range map[string]string{
		text + "<div id=comments>" + paragraphOf(4) + "</div>":              "Comments are in this page's HTML only.",
		mugFacts + text + "<div id=reviews>" + paragraphOf(4) + "</div>":    "Customer reviews are in this page's HTML only.",
		text + "<div id=comments><form>" + paragraphOf(4) + "</form></div>": "made of.",
	} {
		if body := string(convert(t, source).Body); !strings.HasSuffix(body, want+"\n") {
			t.Errorf("got %q, want it to end in %q", body, want)
		}
	}
}

func TestNextPage(t *testing.T) {
	c := must(markdown.New(markdown.Options{}))(t)
	for _, tc := range []struct{ page, link, want string }{
		{page: "/post/", link: `<a href="/post/2/">2</a>`, want: "/post/2/"},
		{page: "/blog/page/2/", link: `<a href="/blog/">Newer</a><a href="/blog/page/3/">Older</a>`, want: "/blog/page/3/"},
		{page: "/shop?sort=new", link: `<a href="?page=20">20</a><a href="?page=2&sort=new">»</a>`, want: "/shop?page=2&sort=new"},
		{page: "/threads/why.7/", link: `<a href="page-2">Next</a>`, want: "/threads/why.7/page-2"},
		{page: "/items", link: `<a href="/items/2">Another item</a>`},
		{page: "/post/", link: `<a href="/other/page/2/">2</a>`},
		{page: "/post/", link: `<a href="https://other.example/post/2/">2</a>`},
	} {
		page := pageOf("<main><p>Text</p><nav>" + tc.link + "</nav></main>")
		page.URL = must(url.Parse("https://site.example" + tc.page))(t)
		want := "Text\n"
		if tc.want != "" {
			want += "\n[Next page](https://site.example" + tc.want + ")\n"
		}
		if got := string(must(c.Convert(page))(t).Body); got != want {
			t.Errorf("%s on %s: got %q, want %q", tc.link, tc.page, got, want)
		}
	}
}

func TestPageThatIsElsewhereOrGone(t *testing.T) {
	const (
		redirects = "This page redirects to [https://site.example/sign-in](https://site.example/sign-in)"
		gone      = "There is no page at this address."
		waiting   = `<main><!--$?--><template id="B:0"></template><p>Loading, one moment</p><!--/$--></main>`
	)
	refresh := func(content string) string { return `<meta http-equiv=Refresh content="` + content + `">` }
	runBodyCases(t, markdown.Options{}, []bodyCase{
		{name: "stub", html: refresh("0; URL='/sign-in'"), want: redirects},
		{name: "with text", html: refresh("5;url=/sign-in") + "<h1>Bye</h1><p>Soon</p>", want: "# Bye\n\n" + redirects + "\n\nSoon"},
		{name: "streamed redirect", html: waiting + refresh("1;url=/sign-in") + `<script>$RX("B:0","NEXT_REDIRECT;replace;/sign-in;307;")</script>`, want: redirects},
		{name: "reload", html: refresh("5") + "Text", want: "Text"},
		{name: "end of a session", html: refresh("1800;url=/sign-in") + "Text", want: "Text"},
		{name: "without scripts", html: "<noscript>" + refresh("0;url=/sign-in") + "</noscript>Text", want: "Text"},
		{name: "to a script", html: refresh("0;url=javascript:x()") + "Text", want: "Text"},
		{name: "not found, late", html: waiting + `<script>$RX=function(){};$RX("B:0","NEXT_HTTP_ERROR_FALLBACK;404")</script>`, want: gone},
		{name: "not found, early", html: `<!--$!--><template data-dgst="NEXT_NOT_FOUND"></template>Loading<!--/$-->`, want: gone},
		{name: "another error", html: `<!--$!--><template data-dgst="BAILOUT_TO_CLIENT_SIDE_RENDERING"></template>Text<!--/$-->`, want: "Text"},
	})
}
