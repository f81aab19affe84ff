package extract

import (
	"iter"
	"strings"

	"example.org/agentready/internal/markdown/dom"
)

// A hint is what an element's attributes say about it.
type hint struct {
	flags hintFlags
	// word is the word of the class or id that names chrome, and fromID says which of the two.
	word   string
	fromID bool
}

type hintFlags uint64

const (
	known hintFlags = 1 << iota
	hiddenByAttribute
	hiddenByStyle
	hiddenByClass
	// What is hidden is removed from the layout, veiled but in its place, or misplaced: shrunk or moved off the screen.
	removed
	veiled
	misplaced
	// unreadable text is hidden by its size or colour, which the elements inside may set again.
	unreadable
	// camouflaged text has the colour of its background, and nothing else hides it.
	camouflaged
	// animated elements are veiled only until they scroll into view.
	animated
	forScreenReaders
	forPhones
	// shownWide undoes a class that hides.
	shownWide
	slider
	collapsible
	panel
	articleBody
	button
	buys
	price
	productPrice
	// surelyFormer names the price before a sale, and former does if there is a lower one.
	surelyFormer
	former
	variant
	formula
	crumbs
	note
	// hover names what belongs to a box that appears under the pointer, and hoverBox the box itself.
	hover
	hoverBox
	// onHover elements say in a class that the pointer shows them.
	onHover
	// These are the parts of a discussion.
	post
	author
	date
	score
	accepted
	// quoted comments were chosen by the site itself.
	quoted
	// ambiguous names are those of controls, and also of things that sites write about.
	ambiguous
	// leadsOff has the names that mean chrome only if there are links to follow.
	leadsOff
	// navigation is made of links and labels, and consent is a banner however long its text.
	navigation
	consent

	// furniture is chrome whatever it holds.
	furniture
	// controls have no prose and no cards; what does only wraps them, or is named so by chance.
	controls
	// comments are content only in a discussion, and reviews anywhere but on a product's page.
	comments
	reviews
	// trimming is what a forum shows around each post, and profile the box about its author.
	trimming
	profile

	chrome = furniture | controls | comments | reviews | trimming | profile
)

// vocabulary has the words, and pairs of words, with which sites of all kinds name their parts.
var vocabulary = func() map[string]hintFlags {
	words := map[string]hintFlags{}
	for flag, list := range map[hintFlags]string{
		furniture: `footer printfooter navfooter navheader colophon copyright cookie cookies consent gdpr modal popup popover offcanvas lightbox notices megamenu
			newsletter advert advertisement adsbygoogle noprint minicart quickview
			related upsell upsells crosssell crosssells recentlyviewed recommendations
			authorbox authorbio aboutauthor authordetail authordetails authorcard authorprofile`,
		controls: `nav navi navbar navigation menu submenu mainmenu topmenu subnav breadcrumb breadcrumbs crumbs pagination pager pagenav prev next skip jumplink jumpto totop
			header masthead topbar sidebar announcement drawer dropdown toolbar toc ofcontents tableofcontents editsection editlink editthis
			share sharing sharedaddy social socials subscribe subscription signup login signin feedback tags wishlist
			ad ads sponsor sponsored promo filter filters facet facets sort sorting
			currencyswitcher currencyselector languageswitcher languageselector langswitcher countryselector localeswitcher
			recommended recommendation similar popular trending recent`,
		comments:     `comments comment commentlist commentsbox disqus respond`,
		reviews:      `reviews reviewlist`,
		trimming:     `signature avatar reactions likes reputation flair badges userextras usertitle userbanner userstats authorstats authorstatistics threadtools postbuttons lastedit actionbar actions postcontrols`,
		profile:      `postprofile userinfo`,
		leadsOff:     `related recommendations recommendation footer tags toc`,
		navigation:   `nav navi navbar navigation menu mainmenu topmenu toc dropdown pagination`,
		consent:      `cookie cookies consent gdpr`,
		button:       `btn button cta more readmore`,
		buys:         `tocart tobag tobasket buybox`,
		quoted:       `testimonial testimonials`,
		productPrice: `productprice pdpprice`,
		surelyFormer: `oldprice wasprice priceold pricewas compareprice pricecompare compareat`,
		variant:      `swatch swatches variant variants variation variations sizes sizeselector sizepicker sizeoption sizeoptions colorpicker coloroption coloroptions productoption productoptions`,
		crumbs:       `breadcrumb breadcrumbs crumbs ariane brotkrumen`,
		note:         `footnote sidenote marginnote`,
		hover:        `tooltip tooltiptext popup popover hovercard twoslashhover`,
		hoverBox:     `tooltiptext tooltipcontent tooltipbody tooltipbox tooltipinner tooltipbubble popupcontainer popupcontent popuptext popovercontent popoverbody hovercard`,
		animated:     `wow fade fadein animate animated animation reveal aos`,
		slider:       `slider carousel slideshow`,
		author:       `author username nickname fn hnuser creator`,
		date:         `date time timestamp relativetime datetime age`,
		score:        `votes votecount score upvotes points`,
		accepted:     `acceptedanswer bestanswer acceptedsolution`,
		price:        `price prices`,
		ambiguous:    `menu next prev social subscription ad ads promo sponsor feedback filter filters facet facets pagination announcement popular recommended recent trending`,
		collapsible:  `accordion faq faqs collapse collapsible toggle spoiler expander`,
		panel:        `content body panel answer collapse`,
		articleBody:  `entrycontent postcontent articlecontent articlebody postbody blogcontent`,
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] |= flag
		}
	}
	return words
}()

func (e *extractor) hint(n *dom.Node) *hint {
	h := &e.hints[n.Serial]
	if h.flags == 0 {
		*h = e.classHint(n.Class)
		h.flags |= known | attributeFlags(n.Attrs)
		h.read(n.Attr("data-testid"))
		if h.flags&animated != 0 && h.flags&(removed|misplaced) == 0 {
			h.flags &^= hiddenByStyle | hiddenByClass | veiled
		}
		if h.flags&chrome == 0 {
			h.read(n.ID)
			h.fromID = true
		}
		e.sells = e.sells || h.flags&buys != 0
	}
	return h
}

// classHint reads a list of classes once, however many elements have it.
func (e *extractor) classHint(classes string) hint {
	if classes == "" {
		return hint{}
	}
	h, ok := e.classHints[classes]
	if !ok {
		var visibility hintFlags
		for class := range classesIn(classes) {
			h.read(class)
			h.flags |= kindFlags(class)
			visibility |= classFlags(class)
		}
		if isTransparentForGood(classes) {
			visibility |= hiddenByClass | veiled
		}
		if visibility&shownWide == 0 {
			h.flags |= visibility
		} else {
			h.flags |= shownWide
		}
		e.classHints[classes] = h
	}
	return h
}

// read takes in the words of one name, written in kebab, snake or camel case.
func (h *hint) read(name string) {
	for i := range len(name) {
		switch c := name[i]; {
		case c == ':' || c == '[' || c == '/' || c == '.':
			// A utility class, or an id made from an address.
			return
		case c == '-' && i > 0 && name[i-1] == '-':
			// What follows is a variant of the thing, not the thing.
			h.read(name[:i-1])
			return
		}
	}
	var buffer [48]byte
	pair := buffer[:0]
	for i := 0; i < len(name); {
		start, previous := i, len(pair)
		for ; i < len(name) && isLetter(name[i]) && (i == start || name[i] >= 'a' || name[i-1] < 'a'); i++ {
			pair = append(pair, name[i]|0x20)
		}
		if i == start {
			i++
			continue
		}
		word := pair[previous:]
		switch string(word) {
		case "has", "no", "with", "without", "is", "not", "category", "tag", "bg", "hide", "show", "enable", "enabled":
			// These start a state or a taxonomy term: has-sidebar, category-social.
			return
		}
		if string(word) == "results" || string(pair) == "nextsteps" || string(pair) == "contentsidebar" {
			// What a filter lets through is content, and so is a box around content and sidebar.
			h.flags &^= controls
			return
		}
		// Letters after a digit are part of a hash, and so are two before one.
		if len(word) > 1 && (start == 0 || !isDigit(name[start-1])) && (len(word) > 2 || i == len(name) || !isDigit(name[i])) {
			h.add(word)
			if previous > 0 {
				h.add(pair)
			}
		}
		pair = append(pair[:0], word...)
	}
}

// lengths has, by first and last letter, a bit for the length of each word in vocabulary. It spares most look-ups.
var lengths = func() (bits [26][26]uint32) {
	for word := range vocabulary {
		bits[word[0]-'a'][word[len(word)-1]-'a'] |= 1 << len(word)
	}
	return bits
}()

func (h *hint) add(word []byte) {
	if lengths[word[0]-'a'][word[len(word)-1]-'a']&(1<<len(word)) == 0 {
		return
	}
	flags := vocabulary[string(word)]
	if flags&chrome != 0 && (h.word == "" || flags&furniture > h.flags&furniture || h.flags&chrome == comments) {
		h.word = string(word)
	}
	h.flags |= flags
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// classesIn is strings.FieldsSeq for HTML's white space, and several times faster.
func classesIn(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start, i := 0, 0; i <= len(list); i++ {
			if i < len(list) && list[i] > ' ' {
				continue
			}
			if i > start && !yield(list[start:i]) {
				return
			}
			start = i + 1
		}
	}
}
