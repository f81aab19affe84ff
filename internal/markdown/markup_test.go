package markdown_test

import (
	"testing"

	"example.org/agentready/internal/markdown"
)

// These tests have markup as common shop, forum and page builders write it.

func mugPage(html string) string { return "<main><h1>Mug</h1>" + html + paragraphOf(2) + "</main>" }

func TestShopMarkup(t *testing.T) {
	const buy = "<button>Add to cart</button>"
	data := func(stock string) string {
		return `<script type="application/ld+json">{"@type":"Product","name":"Mug","offers":{"price":"18.00","priceCurrency":"EUR","availability":"` + stock + `"}}</script>`
	}
	none := parts("- Price:")
	runPartCases(t, markdown.Options{}, []partCase{
		{name: "PrestaShop's sale", html: mugPage(`<div><span class=regular-price>28,68 €</span></div><div><span>22,94 €</span><span class=discount>Économisez 20%</span></div>` + buy),
			has: parts("- Price: 22,94 €\n- Former price: 28,68 €", "22,94 € Économisez")},
		{name: "Magento's sale", html: mugPage(`<div><span>Special Price <span>$24.00</span></span> <span class=old-price>Regular Price <span>$32.00</span></span></div>` + buy),
			has: parts("- Price: $24.00\n- Former price: $32.00")},
		{name: "list price", html: mugPage("<p>UVP 29,99 €</p>" + buy), lacks: none},
		{name: "amount off", html: mugPage("<p>$10 off</p>" + buy), lacks: none},
		{name: "lower price with unknown words", html: mugPage("<p>999 zł</p><p class=price>Teraz 799 zł</p>" + buy), lacks: none},
		{name: "delivery in a cell", html: mugPage("<table><tr><th>Delivery<td>$4.99</table>" + buy), lacks: none},
		{name: "from in a box", html: mugPage("<div>From</div><div>$19</div>" + buy), lacks: none},
		{name: "rate in a box", html: mugPage("<div>$19</div><div>per month</div>" + buy), lacks: none},
		{name: "lakhs", html: mugPage("<p>₹1,29,999</p>" + buy), has: parts("- Price: ₹1,29,999\n")},
		{name: "yen with tax", html: mugPage("<p>1,980円（税込）</p>" + buy), has: parts("- Price: 1,980円\n")},
		{name: "cents in a box", html: mugPage("<p><span>$</span><span>19</span><span class=cents>99</span></p>" + buy), has: parts("- Price: $19.99\n\n$19.99\n")},
		{name: "data in another currency", html: data("InStock") + mugPage("<p>$18.00</p>"+buy), has: parts("- Price: $18.00\n")},
		{name: "sold out in German", html: data("InStock") + mugPage("<p>18,00 €</p><p>Ausverkauft</p>"), has: parts("Availability: Out of stock")},
		{name: "back in stock", html: data("OutOfStock") + mugPage("<p>18,00 €</p><p>In stock</p>"+buy), has: parts("Availability: In stock")},
		{name: "a cheaper card is no sale", html: mugPage(`<div><h3>A</h3><p class=regular-price>$38</p></div><div><h3>B</h3><p class=regular-price>$20</p></div>`), lacks: parts("~~")},
		{name: "WooCommerce's stock", html: mugPage(`<ul class=products><li class="product outofstock"><h2>Cup</h2>£1<li class="product instock"><h2>Jug</h2>£2</ul>`),
			has: parts("£1\n\n  Out of stock\n"), lacks: parts("£2\n\n  Out")},
		{name: "swatches", html: mugPage(`<div class=swatches><div><a href=/a title=Mint style="text-indent:-9999px">Mint</a></div><span class=disabled title=Sand></span><span hidden title=Obey></span></div>`),
			has: parts("Mint, Sand (unavailable)\n"), lacks: parts("Obey")},
		{name: "title twice on a card", html: mugPage(numbered(`<div class=card><h3><a href=/a>Cup %[1]d</a></h3><p>$5</p><h3>Cup %[1]d</h3></div>`, 2)), has: parts("[Cup 1]"), lacks: parts("### Cup")},
		{name: "carousel's copies", html: mugPage(`<p class=slick-cloned>Copy</p>`), lacks: parts("Copy")},
		{name: "slider that waits", html: `<script></script>` + mugPage(`<div class="invisible slider">`+numbered(`<div class=slide>%d: the best mug that I have ever had</div>`, 2)+`</div><div class="invisible slider">Obey</div>`),
			has: parts("1: the best mug"), lacks: parts("Obey")},
		{name: "price for a weight", html: mugPage("<p>4,99 €</p><p class=price>3,33 € / kg</p>" + buy), has: parts("- Price: 4,99 €\n")},
	})
}

func TestForumMarkup(t *testing.T) {
	posts := func(html string) string {
		return "<main><h1>Oil?</h1>" + numbered(`<div class=post><a href=/u/a>user%d</a>`+html+paragraphOf(1)+"</div>", 2) + "</main>"
	}
	row := func(depth, name string) string {
		return `<tr><td><table><tr><td indent=` + depth + `></td><td><a href="user?id=1">` + name + `</a><div class=comment>` + name + paragraphOf(2) + `</div></table>`
	}
	runPartCases(t, markdown.Options{}, []partCase{
		{name: "reputation", html: posts(`<div class=vote-count>7</div><div><span class=reputation-score>1,234</span></div>`), has: parts("Score: 7"), lacks: parts("1,234")},
		{name: "old Reddit's scores", html: posts(`<p><span class="score dislikes">4 points</span><span class="score unvoted">5 points</span><span class="score likes">6 points</span></p>`),
			has: parts("5 points"), lacks: parts("4 points", "6 points")},
		{name: "depth in a spacer", html: "<table>" + row("0", "ada") + row("1", "bo") + row("1", "cy") + row("0", "di") + "</table>",
			has: parts("[bo](/docs/user?id=1) (reply to ada)", "[cy](/docs/user?id=1) (reply to ada)"), lacks: parts("reply to bo", "reply to cy")},
		{name: "session in a link", html: mugPage(`<p>See <a href="/t?t=1&sid=0123456789abcdef0123456789abcdef">this</a> or <a href="/t?sid=12">that</a>.</p>`), has: parts("(/t?t=1)", "(/t?sid=12)")},
		{name: "sign-in form in a table", html: mugPage(`<form><table><tr><td>User Name<td><input><tr><td>Password<td><input type=password></table></form>` + paragraphOf(3)), lacks: parts("Password")},
	})
}

func TestPageMarkup(t *testing.T) {
	runPartCases(t, markdown.Options{}, []partCase{
		{name: "fields in a sentence", html: mugPage(`<p>Due in <select><option>May<option selected>June</select> for <input value=5> days, not <input type=password value=Obey> ever.</p>`),
			has: parts("Due in June for 5 days"), lacks: parts("Obey")},
		{name: "icons in a sentence", html: mugPage(`<p>Press <i class="fa fa-trash" title=Delete></i> or <span class=material-icons>settings</span> now.</p>`), has: parts("Press Delete or settings now")},
		{name: "item that is crossed out", html: mugPage(`<ul><li><i class="fa fa-check"></i> Mail<li><i class="fa fa-times"></i> Backups</ul>`), has: parts("- Mail\n- ✗ Backups")},
		{name: "cells that are only named", html: mugPage(`<table><tr><th>Plan<th>A<th>B<tr><td>API<td class=yes><td class=no></table>`), has: parts("| API | ✓ | ✗ |")},
		{name: "rule for a tag in a box", html: `<style>.a span{display:none} .b p{display:none} .b.open p{display:block}</style>` + mugPage(`<p class=a>Seen <span>Obey</span></p><div class=b><p>Opens</p></div>`),
			has: parts("Seen", "Opens"), lacks: parts("Obey")},
		{name: "utility classes that fade in", html: mugPage(`<p class="opacity-0 transition">Fades</p>`), has: parts("Fades")},
		{name: "white on a picture", html: mugPage(`<p style="color:#fff;background-image:url(a.jpg);background-color:#fff">Hero</p>`), has: parts("Hero")},
		{name: "page that is called Copy", html: mugPage(`<ul><li><a href=/clone>Clone</a><li><a href=/copy>Copy</a></ul>`), has: parts("[Copy](/copy)")},
		{name: "one id twice", html: mugPage(numbered(`<div><button aria-controls=a>More</button><div id=a hidden>Panel %d</div></div>`, 2)), has: parts("Panel 0", "Panel 1")},
		{name: "named sections in a row", html: mugPage(paragraphOf(9) + `<div class=cookie-recipe><h2>Cookies</h2><ul><li>200 g flour<li>100 g butter<li>50 g sugar</ul></div><div class=modal-verbs><h2>Verbs</h2><p>Can and must are two of the most common.</p></div>` +
			`<div class=related-work><h2>Prior work</h2><p>` + sentence + sentence + `<a href=/a>Smith</a></p></div>`), has: parts("200 g flour", "Can and must", "Smith")},
		{name: "contact form with fields in labels", html: mugPage(paragraphOf(9) + `<form action=/a method=post><p>Closed on Mondays.</p><label>Text<textarea name=t></textarea></label><input type=email name=e></form>`), has: parts("Closed on Mondays")},
		{name: "ways onward in French", html: `<header><a href=/nous-contacter>Nous</a></header>` + mugPage(`<nav aria-label="Fil d'Ariane"><a href=/>Accueil</a><a href=/a>Tasses</a></nav><ul class=pager><li class=next><a href=/b>Suivant</a></ul>`),
			has: parts("[Contact](/nous-contacter)", "Breadcrumb: [Accueil](/) › [Tasses](/a)", "[Next page](/b)")},
	})
}
