package extract

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// Images says which of the content's images stay.
type Images uint8

// The choices of images.
const (
	// TellingImages are those that tell a reader something.
	TellingImages Images = iota
	AllImages
	NoImages
)

const (
	// maxGallery is how many pictures in a row stay, with no text between them, unless they have captions.
	maxGallery = 3
	// maxPictures is how many stay on a page besides its figures.
	maxPictures = 8
	// counter is the text between the slides of a gallery, as in "10/10".
	counter = 5
	// smallImage is the side in pixels up to which an image is a badge or an avatar.
	smallImage = 100
)

const decorative = "decorative image"

// ornaments has the words of the file names of images that only decorate, or stand in for another.
var ornaments = []string{"spinner", "loading.", "loader.", "placeholder", "blank.", "spacer", "pixel.", "transparent.", "swatch", "/icon", "-icon", "_icon"}

// A picker goes through the images in page order.
type picker struct {
	*extractor
	// linked has the addresses that words link to, and seen those of the images kept.
	linked, seen map[string]bool
	pictured     map[*dom.Node]bool
	// inRow counts the images since the last text, and pictures those kept that are no figures.
	inRow, pictures int
	// cards counts those that have an image.
	cards   int
	lastAlt string
	// missed counts those dropped only for their number.
	missed int
}

// pickImages drops the images that would cost an agent more than they tell it.
func (e *extractor) pickImages(root *dom.Node) {
	if e.Images == AllImages || root.FindTag(atom.Img) == nil {
		return
	}
	p := picker{extractor: e, linked: map[string]bool{}, seen: map[string]bool{}, pictured: map[*dom.Node]bool{}}
	type placed struct {
		img, card *dom.Node
		afterText bool
	}
	var images []placed
	afterText := true
	for n := range root.Descendants() {
		switch {
		case n.Tag == atom.Img:
			images, afterText = append(images, placed{n, e.cardOf(n), afterText}), false
		case n.Tag == atom.A && n.Size.Text > 0:
			p.linked[n.Attr("href")] = true
		case n.IsText() && n.Size.Text > counter:
			afterText = true
		}
	}
	var last *dom.Node
	for _, each := range images {
		if card := each.card; card != nil && card != last {
			p.cards, last = p.cards+1, card
		}
	}
	for _, each := range images {
		if each.afterText {
			p.inRow = 0
		}
		if reason := p.objection(each.img, each.card); reason != "" {
			p.dropImage(each.img, reason)
		}
	}
	if p.missed >= maxGallery {
		e.omit("More images")
	}
}

// objection returns why an image goes, or "".
func (p *picker) objection(img, card *dom.Node) string {
	alt, source := altOf(img), img.ImageSource()
	inCell := img.Above(3, func(up *dom.Node) bool { return up.Tag == atom.Td && up.Size.Text == 0 || up.Role == "cell" }) != nil
	switch {
	case img.IsSymbol() || img.IsFormula() || img.IsTiny():
		// These are written as text, or not at all.
		return ""
	case p.Images == NoImages:
		return "images none"
	case source == "" || inCell:
		return ""
	}
	file, query, _ := strings.Cut(source, "?")
	name := strings.ToLower(file[max(0, strings.LastIndexByte(file, '/')):])
	if !strings.Contains(name, ".") || strings.HasSuffix(name, ".php") {
		// The query names the picture, and not only its size.
		file += query
	}
	captioned := img.Above(4, hasCaption) != nil
	figure := captioned || p.illustrates(img)
	switch {
	case p.seen[file] && (!figure || alt == p.lastAlt):
		return "repeated image"
	case captioned:
	case strings.Contains(img.Class, "avatar"), strings.Contains(img.Parent.Class, "avatar"), strings.Contains(file, "avatar"), isSmall(img) && !img.IsInSentence(),
		(!figure || len(alt) < label) && slices.ContainsFunc(ornaments, func(word string) bool { return strings.Contains(name, word) }):
		return decorative
	}
	if card != nil && !captioned && card.Size.Prose < article {
		figure = false
	}
	switch {
	case captioned:
	case figure && p.inRow < 2*maxGallery:
	case alt == "":
		return "image without a description"
	case alt == p.lastAlt:
		return "repeated image"
	case card != nil && p.pictured[card]:
		return "one more image on a card"
	case card != nil && p.cards > maxPictures && restates(alt, card):
		return "the card says as much"
	case p.inRow >= maxGallery || p.pictures >= maxPictures:
		if len(alt) > label/2 && card == nil && !p.Home {
			p.missed++
		}
		return "one image of many"
	default:
		p.pictured[card] = true
		p.pictures++
	}
	p.seen[file], p.lastAlt = true, alt
	p.inRow++
	return ""
}

// altOf returns an image's description, unless that is only a file's name or a word for "image".
func altOf(img *dom.Node) string {
	alt := dom.OneLine(img.Attr("alt"))
	switch lower := strings.ToLower(alt); strings.Trim(lower, "0123456789 ") {
	case "image", "img", "photo", "picture", "icon", "logo", "thumbnail", "banner", "alt", "null":
		return ""
	default:
		if ending := path.Ext(lower); ending == ".jpg" || ending == ".jpeg" || ending == ".png" || ending == ".gif" || ending == ".webp" {
			return ""
		}
	}
	return alt
}

func isSmall(img *dom.Node) bool {
	if !img.Has("width") {
		return false
	}
	width, err := strconv.Atoi(img.Attr("width"))
	height, _ := strconv.Atoi(img.Attr("height"))
	return err == nil && width > 1 && max(width, height) <= smallImage
}

func hasCaption(n *dom.Node) bool {
	if n.Tag != atom.Figure && !n.HasClass("figure", "wp-caption", "thumbinner", "imageblock") {
		return false
	}
	return n.Size.Text > 0 && n.Size.Link < n.Size.Text/2+1 && !hasHeading(n) && n.FindNear(hasPrice) == nil
}

// illustrates reports whether an image stands among the paragraphs of a text, or is all that its page shows.
func (p *picker) illustrates(img *dom.Node) bool {
	n := img
	for level := 0; level < cardReach && n.Parent != nil && n.Parent.Size.Text == 0; level++ {
		n = n.Parent
	}
	if n.Parent == nil || n.Parent.Size.Text == 0 || n.Parent.Tag == atom.P || n.IsInSentence() || p.Discussion && n.Parent.Size.Links < 2 {
		return true
	}
	isText := func(d *dom.Node) bool {
		return d != nil && (d.Tag == atom.P || d.Tag == atom.Pre || d.Tag == atom.Ol || d.Tag == atom.Ul || d.Tag == atom.Table || d.HasClass("paragraph", "para")) && d.Size.Text > d.Size.Link
	}
	if n.Parent.Size.Prose >= paragraph && len(img.Attr("alt")) > sentence {
		return true
	}
	before, after := n.PrevElement(), n.NextElement()
	for i := 0; i < maxGallery && before != nil && before.Size.Text == 0; i++ {
		before = before.PrevElement()
	}
	// A picture that heads a box with one paragraph is the box's emblem.
	return isText(before) || isText(after) && (before != nil || n.Parent.Size.Prose >= article) || before != nil && n.Parent.Size.Prose >= article && n.Parent.Size.Link < n.Parent.Size.Prose/2 && (isHeading(before) || n.Tag == atom.P || n.Tag == atom.Figure)
}

// restates reports whether most words of an image's description are in its card.
func restates(alt string, card *dom.Node) bool {
	text, words, found := strings.ToLower(card.Text()), 0, 0
	for word := range strings.FieldsSeq(strings.ToLower(alt)) {
		if words++; strings.Contains(text, word) {
			found++
		}
	}
	return 2*found >= words
}

// dropImage leaves the description where nothing else would say what a cell holds or where a link leads.
func (p *picker) dropImage(img *dom.Node, reason string) {
	alt := dom.Shorten(altOf(img), 2*sentence)
	a := img.Above(cardReach, isLink)
	switch {
	case a != nil && a.Size.Text == 0 && !p.linked[a.Attr("href")] && leavesPage(a) && !isImageFile(a.Attr("href")) && (!p.Discussion || reason != decorative):
		if alt == "" || socialSite.MatchString(a.Attr("href")) {
			p.overlays = append(p.overlays, overlay{link: a})
			break
		}
		p.linked[a.Attr("href")] = true
		img.Parent.Insert(dom.NewText(" "+alt+" "), img)
	case alt != "" && (img.IsInSentence() && p.Images == NoImages || img.Parent.Size.Text == 0 && img.Above(3, func(up *dom.Node) bool {
		return (up.Tag == atom.Td || up.Tag == atom.Th || isHeading(up)) && up.Size.Text == 0
	}) != nil):
		img.Parent.Insert(dom.NewText(" "+alt+" "), img)
	}
	p.drop(img, reason)
}

var socialSite = regexp.MustCompile(`^https://(www\.)?(facebook|twitter|x|instagram|linkedin|youtube|pinterest|tiktok)\.com/`)

func isImageFile(address string) bool {
	address, _, _ = strings.Cut(strings.ToLower(address), "?")
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg"}, path.Ext(address))
}
