package extract

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// leadsAway has how the headings of English sections start that promote other pages.
var leadsAway = []string{
	"related posts", "related articles", "related products", "related content", "related stories", "related topics", "related items", "related discussions",
	"you may also", "you might also", "you may like", "you might like", "recommended for", "similar ", "more from", "more like this",
	"recently viewed", "customers also", "customers who", "customers frequently", "consider these", "you might be interested", "you may be interested", "other products", "latest posts", "latest articles", "recent articles", "popular articles", "recommended articles", "more articles", "more stories",
	"create an account", "sign in to", "people also", "people who", "products related", "explore related", "frequently bought", "complete the look",
	"popular posts", "recent posts", "trending", "read next", "keep reading",
	"leave a reply", "leave a comment", "share this", "about the author", "subscribe to our", "sign up for our", "join our newsletter", "follow us",
	"on this page", "in this article",
}

var headsReviews = []string{"what our customers", "what our clients", "what customers", "ratings and reviews", "ratings & reviews", "reviews for this", "product reviews"}

// dropSections drops the sections whose headings say that they lead away.
func (e *extractor) dropSections(root *dom.Node) {
	var headings []*dom.Node
	for n := range root.Descendants() {
		if n.HeadingLevel() > 1 && n.Size.Text < sentence && n.Size.Text > 0 {
			headings = append(headings, n)
		}
	}
	for _, heading := range headings {
		phrase := e.leadingPhrase(strings.ToLower(heading.Text()))
		if phrase == "" || !root.Contains(heading) {
			continue
		}
		section, least := heading, heading.Size.Text+sentence/2
		for section.Parent != root && section.Size.Text < least && section.Parent.FirstText() == heading.FirstText() {
			section = section.Parent
		}
		// Words alone could open a section of an essay; one that promotes has links or no prose.
		promotes := section.Size.Prose == 0 && (section.Size.Links > 0 || section.FindTag(atom.Li) == nil) || share(section.Size.Link, section.Size.Text) > someLinks || phrase == "customer reviews" || phrase == "about the author"
		emptied := section.Size.Text == heading.Size.Text && section.NextElement() == nil && !hasTextBeside(section) && heading.Size.Links == 0
		if (section.Size.Text >= least || emptied) && promotes && !e.holdsHeading[section] && (share(weight(section.Size), weight(root.Size)) < half || phrase == "customer reviews" || e.Product) {
			if phrase == "customer reviews" && writtenText(section) >= sentence {
				e.omit("Customer reviews")
			}
			e.dropPart(section, `headed "`+phrase+`"`)
		}
	}
}

func (e *extractor) leadingPhrase(heading string) string {
	if (e.Product || e.sells) && strings.HasPrefix(heading, "customer reviews") ||
		e.Product && slices.ContainsFunc(headsReviews, func(phrase string) bool { return strings.HasPrefix(heading, phrase) }) {
		return "customer reviews"
	}
	for _, phrase := range leadsAway {
		if strings.HasPrefix(heading, phrase) && !e.Home {
			return strings.TrimSpace(phrase)
		}
	}
	return ""
}

// dropLinkLists drops boxes of links from a page that is about something else.
func (e *extractor) dropLinkLists(root *dom.Node) {
	if e.Home || !e.Product && (share(root.Size.Prose, root.Size.Text) < half || root.Size.Prose < article) {
		return
	}
	var proseSeen, textSeen int32
	var cuts []cut
	listing := e.isListingPage(root)
	var visit func(n *dom.Node)
	visit = func(n *dom.Node) {
		// Links beside paragraphs or under a heading are part of the text.
		inText := false
		for child := range n.Elements() {
			inText = inText || child.Tag == atom.P && child.Size.Text > child.Size.Link || child.HeadingLevel() > 0
		}
		inText = inText || n.Tag == atom.Li || n.Tag == atom.Dd || n.Tag == atom.Blockquote
		for child := range n.Elements() {
			switch {
			case child.Tag == atom.Table || child.Tag == atom.P || child.Tag == atom.Pre || child.Tag == atom.Dl || child.HeadingLevel() > 0 || child.Size.Links < 2:
				proseSeen, textSeen = proseSeen+child.Size.Prose, textSeen+child.Size.Text
			case !child.IsBlock() || share(child.Size.Link, child.Size.Text) < half || child.Size.Prose > 0 || e.holdsHeading[child]:
				visit(child)
			case child.Size.Text > 0 && child.Find(leavesPage) == nil:
				// Links within the page are its outline.
			case !e.Product && 2*proseSeen < root.Size.Prose && child.Size.Text > paragraph && hasMedia(child):
				// Cards above the text are a listing, and the text is about them.
			case textSeen < paragraph && share(child.Size.Text, root.Size.Text) >= half, e.isListing(child):
				// So is a page that opens with them, though it calls itself a product.
			case !e.Product && !hasMedia(child) && explainsItsLinks(child), listing && hasHeading(child):
			case child.Size.Text > 0 && !inText && child.Tag != atom.Li:
				cuts = append(cuts, cut{child, "only links"})
			}
		}
	}
	visit(root)
	e.dropWithinBudget(cuts)
}

// explainsItsLinks reports whether a box has words between its links or sentences in them, or
// is built like a section of text beside it, as a manual's "See also" is.
func explainsItsLinks(n *dom.Node) bool {
	if share(n.Size.Link, n.Size.Text) < most || n.Size.Link/n.Size.Links > sentence {
		return true
	}
	for _, other := range []*dom.Node{n.PrevElement(), n.NextElement()} {
		if other != nil && other.Tag == n.Tag && other.Class == n.Class && hasHeading(other) && hasHeading(n) {
			return true
		}
	}
	return false
}

func leavesPage(n *dom.Node) bool { return n.Tag == atom.A && !strings.HasPrefix(n.Attr("href"), "#") }

func staysOnPage(n *dom.Node) bool { return n.Tag == atom.A && strings.HasPrefix(n.Attr("href"), "#") }
