package extract

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
	"example.org/agentready/internal/pagekind"
)

// Onward has the ways by which an agent can go on from a page. Sites put them in the chrome that is dropped.
type Onward struct {
	Breadcrumb []Link
	// Next is the address of the page that continues this one.
	Next string
	// Phones and Mails are links. ContactPage is the address of one about reaching the business.
	Phones, Mails []Link
	ContactPage   string
	// Address, Hours and Sections, the main menu, are gathered on the home page only.
	Address, Hours string
	Sections       []Link
	// Search and ContactForm each say in a line how to use a form.
	Search, ContactForm string
}

// A Link is a link's text, on one line, and its address as written. A breadcrumb's may have no address.
type Link struct{ Text, Href string }

const (
	maxContacts = 2
	maxCrumbs   = 8
	maxSections = 12
	// maxForms is how many of a page's forms are read.
	maxForms = 16
)

// A region is the part of the page that an element is in.
type region uint8

const (
	unknown region = iota
	// inFrame is the site's own header, footer or menu, and inText is where its authors and visitors write.
	inFrame
	inText
)

// gather finds the ways onward below n. It runs before anything is dropped, since a menu is often hidden until it is opened.
func (e *extractor) gather(n *dom.Node, in region) {
	for child := n.First; child != nil; child = child.Next {
		if child.First == nil && child.Tag != atom.A || child.Dropped || child.Tag == atom.Template {
			continue
		}
		h, its := e.hint(child), in
		switch {
		case in != unknown:
		case child.Tag == atom.Main || child.Tag == atom.Article || child.Role == "main" || h.flags&(comments|reviews|post) != 0:
			its = inText
		case child.Tag == atom.Header || child.Tag == atom.Footer || child.Tag == atom.Nav || child.Role == "banner" || child.Role == "contentinfo",
			(h.word == "footer" || h.word == "header" || h.word == "topbar" || h.word == "masthead") && child.FindTag(atom.Main) == nil:
			its = inFrame
		}
		switch {
		case child.Tag == atom.A:
			e.gatherLink(child, its)
			continue
		case child.Tag == atom.Form:
			e.gatherForm(child)
		case child.Tag == atom.Address && its == inFrame && e.Front && e.onward.Address == "" && e.isShown(child):
			e.clean(child)
			e.onward.Address = dom.Shorten(child.Text(), paragraph)
		case h.flags&crumbs != 0 && e.onward.Breadcrumb == nil && !e.Home && e.hiding(child) == "":
			e.gatherCrumbs(child)
		case e.Home && its != inText && e.onward.Sections == nil && (child.Tag == atom.Nav || child.Role == "navigation" || h.flags&navigation != 0 && h.word != "dropdown" && h.word != "pagination"):
			e.menus = append(e.menus, child)
		}
		e.gather(child, its)
	}
}

var (
	phoneNumber = regexp.MustCompile(`^\+?[\d ().‑–-]{5,24}$`)
	mailAddress = regexp.MustCompile(`^[\w.+-]{1,64}@[\w.-]{1,100}$`)
	contactPath = regexp.MustCompile(`(?i)(^|/)(contact(-?us|o|ez-nous)?|nous-contacter|kontakt)(/|\.html?|\.php)?$`)
)

func (e *extractor) gatherLink(a *dom.Node, in region) {
	href, o := a.Attr("href"), &e.onward
	if href == "" || href[0] == '#' {
		return
	}
	if e.saysNext(a) && e.staysOnSite(href) && (o.Next == "" || !e.declaredNext && a.Has("rel")) {
		o.Next, e.declaredNext = href, a.Has("rel")
	}
	if in != inFrame {
		return
	}
	// Only the number or the address is taken, so a link that is hidden brings no words with it.
	add := func(links []Link, form *regexp.Regexp, value string) []Link {
		value, _, _ = strings.Cut(value, "?")
		value, err := url.PathUnescape(strings.TrimPrefix(value, "//"))
		if value = strings.TrimSpace(value); err != nil || !form.MatchString(value) || len(links) == maxContacts ||
			slices.ContainsFunc(links, func(l Link) bool { return sameContact(l.Text, value) }) {
			return links
		}
		if text := a.Text(); form.MatchString(text) && sameContact(text, value) {
			value = text
		}
		return append(links, Link{value, href})
	}
	switch scheme, value, _ := strings.Cut(href, ":"); {
	case strings.EqualFold(scheme, "tel"):
		o.Phones = add(o.Phones, phoneNumber, value)
	case strings.EqualFold(scheme, "mailto"):
		href, _, _ = strings.Cut(href, "?")
		o.Mails = add(o.Mails, mailAddress, value)
	case o.ContactPage == "" && (strings.Contains(href, "ontact") || strings.Contains(href, "ontakt")) && contactPath.MatchString(href) && len(href) < paragraph:
		o.ContactPage = href
	}
}

// sameContact compares two mail addresses, or two numbers with or without their country's code.
func sameContact(a, b string) bool {
	if strings.Contains(a, "@") {
		return strings.EqualFold(a, b)
	}
	const ownDigits = 7
	end := func(number string) string {
		number = strings.Join(strings.FieldsFunc(number, func(r rune) bool { return !unicode.IsDigit(r) }), "")
		return number[max(0, len(number)-ownDigits):]
	}
	return end(a) == end(b)
}

// saysNext reports whether a link's relation or class says that it leads to the next page.
func (e *extractor) saysNext(a *dom.Node) bool {
	if rel := a.Attr("rel"); rel != "" && slices.Contains(strings.Fields(strings.ToLower(rel)), "next") {
		return true
	}
	if item := a.Parent; item.Tag == atom.Li && item.HasClass("next") && !isDisabled(item) && strings.Contains(item.Parent.Class, "pag") {
		return true
	}
	if !strings.Contains(a.Class, "next") || isDisabled(a) || !slices.ContainsFunc(strings.Fields(a.Class), func(class string) bool {
		return class == "next" || strings.HasSuffix(class, "-next") || strings.HasSuffix(class, "_next")
	}) {
		return false
	}
	// The word names new versions of things too, so it takes a second sign.
	words := strings.ToLower(a.Text() + a.Attr("aria-label") + a.Attr("title"))
	return strings.Contains(words, "next") || !strings.ContainsFunc(words, unicode.IsLetter) || strings.Contains(a.Class, "pag") || strings.Contains(a.Class, "footer")
}

func (e *extractor) staysOnSite(href string) bool {
	target, err := e.Base.Parse(href)
	return err == nil && len(href) < 2*article && (target.Host == e.Base.Host || e.Base.Host == "") && target.Opaque == "" &&
		(target.Path != e.Base.Path || target.RawQuery != e.Base.RawQuery)
}

func (e *extractor) leadsHome(href string) bool {
	target, err := e.Base.Parse(href)
	return err == nil && strings.Trim(target.Path, "/") == "" && target.RawQuery == ""
}

func (e *extractor) gatherForm(form *dom.Node) {
	if e.forms++; e.forms > maxForms {
		return
	}
	if e.onward.Search == "" {
		e.onward.Search = e.searchLine(form)
	}
	if e.onward.ContactForm == "" && !strings.Contains(form.Attr("action"), "feedback") {
		if e.onward.ContactForm = e.contactLine(form); e.onward.ContactForm != "" {
			e.contactForm = summarize(form, e.onward.ContactForm)
		}
	}
}

// linksIn returns the links below n that have a few words, each address once, as far as people can see them.
func (e *extractor) linksIn(n *dom.Node, links []Link, limit int, descend func(*dom.Node) bool) []Link {
	for child := range n.Elements() {
		if len(links) > limit || child.Dropped || e.hiding(child) != "" {
			continue
		}
		if child.Tag != atom.A {
			if descend(child) {
				links = e.linksIn(child, links, limit, descend)
			}
			continue
		}
		e.clean(child)
		text, href := child.Text(), child.Attr("href")
		if text != "" && len(text) <= 2*sentence && href != "" && href[0] != '#' && len(href) < article && !strings.HasPrefix(href, "javascript:") &&
			!slices.ContainsFunc(links, func(l Link) bool { return l.Href == href }) {
			links = append(links, Link{text, href})
		}
	}
	return links
}

func (e *extractor) gatherCrumbs(n *dom.Node) {
	if n.FindNear(func(d *dom.Node) bool {
		return d.Tag == atom.P && d.FindTag(atom.A) == nil || d.Tag == atom.Main || d.Tag == atom.Article
	}) != nil {
		// It is named after the breadcrumb that it holds, among other things.
		return
	}
	links := e.linksIn(n, nil, maxCrumbs, func(*dom.Node) bool { return true })
	// The page itself is no way onward.
	if last := len(links) - 1; last >= 0 && !e.staysOnSite(links[last].Href) {
		links = links[:last]
	}
	if len(links) > 0 && len(links) <= maxCrumbs && (len(links) > 1 || !e.leadsHome(links[0].Href)) {
		e.onward.Breadcrumb, e.crumbs = links, n
	}
}

// gatherSections takes the top level of the fullest of the first few menus.
func (e *extractor) gatherSections() {
	const mostMenus = 6
	for _, menu := range e.menus[:min(len(e.menus), mostMenus)] {
		if isUsersMenu(menu) {
			continue
		}
		links := e.linksIn(menu, nil, 3*maxSections, func(n *dom.Node) bool {
			return n.Tag != atom.Ul || n.Above(4, func(up *dom.Node) bool { return up.Tag == atom.Li && menu.Contains(up) }) == nil
		})
		links = slices.DeleteFunc(links, func(l Link) bool { return len(l.Text) > 2*label || !e.staysOnSite(l.Href) || pagekind.IsSignIn(l.Href) })
		if links = links[:min(len(links), maxSections)]; len(links) > max(1, len(e.onward.Sections)) {
			e.onward.Sections = links
		}
	}
}

var signOut = regexp.MustCompile(`(?i)(log|sign)[-_]?(out|off)\b`)

// isUsersMenu reports whether a menu is for whoever is signed in, as an editor's toolbar is.
func isUsersMenu(menu *dom.Node) bool {
	for n := range menu.Descendants() {
		if n.Tag == atom.A && signOut.MatchString(n.Attr("href")) {
			return true
		}
	}
	return false
}

// settleOnward leaves out what the content has already.
func (e *extractor) settleOnward(root *dom.Node) Onward {
	o := e.onward
	if e.contactForm != nil && root.Contains(e.contactForm) {
		o.ContactForm = ""
	}
	if e.crumbs != nil && root.Contains(e.crumbs) {
		o.Breadcrumb = nil
	}
	if len(o.Phones)+len(o.Mails)+len(o.Sections) == 0 {
		return o
	}
	unlinked := slices.Clone(o.Sections)
	for n := range root.Descendants() {
		if n.Tag == atom.A && n.Size.Text > 0 {
			href := n.Attr("href")
			has := func(l Link) bool { return l.Href == href }
			o.Phones, o.Mails, unlinked = slices.DeleteFunc(o.Phones, has), slices.DeleteFunc(o.Mails, has), slices.DeleteFunc(unlinked, has)
		}
	}
	if len(unlinked) == 0 {
		o.Sections = nil
	}
	return o
}

// IsPhoneNumber reports whether text is a telephone number and no more.
func IsPhoneNumber(text string) bool { return phoneNumber.MatchString(text) }

// IsMailAddress reports whether text is a mail address and no more.
func IsMailAddress(text string) bool { return mailAddress.MatchString(text) }
