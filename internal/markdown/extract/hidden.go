package extract

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// hiding returns how an element is hidden from people, or "".
func (e *extractor) hiding(n *dom.Node) string {
	reason, _ := e.hidingOf(n)
	return reason
}

// hidingOf is hiding that also returns the way: removed, veiled, misplaced or forScreenReaders.
func (e *extractor) hidingOf(n *dom.Node) (reason string, how hintFlags) {
	flags := e.hint(n).flags
	switch {
	case flags&hiddenByAttribute != 0:
		return "hidden attribute", flags
	case flags&hiddenByStyle != 0 && !e.setsItsOwnFont(n, flags) && (flags&camouflaged == 0 || isPlainText(n)):
		return "hidden by inline style", flags
	case flags&hiddenByClass != 0:
		return "hidden by class", flags
	case flags&forScreenReaders != 0:
		return "for screen readers only", flags
	case flags&price != 0 && isIdlePricePart(n), flags&score != 0 && isIdleScore(n):
		return "hidden by class", misplaced
	case n.Tag == atom.Dialog && !n.Has("open"):
		return "closed dialog", misplaced
	}
	if len(e.styled) > 0 {
		// Another rule may give the elements inside a size again, and a class for wide screens may show it.
		if how = e.styled[n]; how != 0 && flags&shownWide == 0 && (how != veiled || flags&animated == 0) && (how != unreadable && how != camouflaged || isPlainText(n)) {
			return "hidden by a style element", how
		}
	}
	return "", 0
}

// isPlainText reports whether n has words of its own or only paragraphs, and so is no row of boxes.
func isPlainText(n *dom.Node) bool {
	first := n.FirstText()
	return first != nil && first.Parent == n || n.FindNear(func(d *dom.Node) bool {
		return d.Class != "" || d.Style != "" || d.Tag == atom.Div || d.Tag == atom.Li || d.Tag == atom.A || d.Tag == atom.Span || d.Tag == atom.Img
	}) == nil
}

// setsItsOwnFont reports whether n has no size of text only to close the gaps between boxes that have their own.
func (e *extractor) setsItsOwnFont(n *dom.Node, flags hintFlags) bool {
	if flags&(removed|veiled|misplaced) != 0 {
		return false
	}
	if known, ok := e.resized[n]; ok {
		return known
	}
	sized := func(d *dom.Node) bool { return d != n && strings.Contains(d.Style, "font-size") && n.Contains(d) }
	first := n.FirstText()
	const reach = 8
	e.resized[n] = first != nil && n.Find(func(d *dom.Node) bool { return d.HasWords() && d.Above(reach, sized) == nil }) == nil
	return e.resized[n]
}

// isShown reports whether people can get to see n, as far as is known of what they can open.
func (e *extractor) isShown(n *dom.Node) bool {
	for ; n != nil && n != e.body; n = n.Parent {
		if e.hiding(n) != "" && !e.openable[n] && n.Role != "tabpanel" {
			return false
		}
	}
	return true
}

// attributeFlags reads the attributes other than names.
func attributeFlags(a *dom.Attrs) (flags hintFlags) {
	if value, ok := a.Lookup("hidden"); ok && !strings.EqualFold(value, "until-found") {
		flags |= hiddenByAttribute | removed
	}
	if a.Has("popover") {
		flags |= hiddenByAttribute | misplaced
	}
	if a.HasData() {
		if a.Has("data-w-id") || a.Has("data-aos") || a.Has("data-sal") || a.Has("data-animate") || a.Has("data-animation") {
			flags |= animated
		}
		if texOf(a) != "" {
			flags |= formula
		}
	}
	flags |= itemFlags(a.Attr("itemprop"))
	if name := a.Attr("aria-label"); strings.Contains(name, "readcrumb") || strings.HasSuffix(name, "riane") || strings.HasPrefix(name, "Brotkr") || strings.HasSuffix(a.Attr("itemtype"), "BreadcrumbList") {
		flags |= crumbs
	}
	style := a.Style
	if a.Has("alt") {
		// Next.js gives every image this colour, which hides only its alt text while it loads.
		style = strings.Replace(style, "color:transparent", "", 1)
	}
	if style != "" {
		if how := styleHiding(style); how != 0 {
			flags |= hiddenByStyle | how
		}
	}
	return flags
}

// classFlags reads a well-known class that hides or shows an element.
func classFlags(class string) hintFlags {
	switch class {
	case "hidden", "hide", "d-none", "is-hidden", "u-hidden", "display-none", "w-condition-invisible", "aok-hidden",
		"tw-hidden", "uk-hidden", "!hidden":
		return hiddenByClass | removed
	case "slick-cloned", "swiper-slide-duplicate", "splide__slide--clone":
		// A carousel that loops has these copies off the screen.
		return hiddenByClass | misplaced
	case "invisible":
		return hiddenByClass | veiled
	case "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only",
		"element-invisible", "show-for-sr", "a-offscreen", "offscreen", "u-srOnly", "hidden-visually", "assistive-text",
		"elementor-screen-only":
		return forScreenReaders
	case "md:hidden", "lg:hidden", "d-md-none", "d-lg-none", "elementor-hidden-desktop":
		return forPhones
	}
	if (strings.HasSuffix(class, "-sr-only") || strings.HasSuffix(class, "-visually-hidden")) && !strings.Contains(class, "not-") && !strings.Contains(class, ":") {
		return forScreenReaders
	}
	if showsOnWideScreens(class) {
		return shownWide
	}
	return 0
}

// isTransparentForGood reports whether a list of utility classes makes an element transparent, with none to fade it in.
func isTransparentForGood(classes string) bool {
	return strings.Contains(classes, "opacity-0") && slices.Contains(strings.Fields(classes), "opacity-0") &&
		!slices.ContainsFunc([]string{":opacity-", "transition", "duration-", "translate-"}, func(part string) bool { return strings.Contains(classes, part) })
}

// showsOnWideScreens reports whether a class of Tailwind or Bootstrap undoes "hidden" from some width on.
func showsOnWideScreens(class string) bool {
	width, display, ok := strings.Cut(class, ":")
	if rest, bootstrap := strings.CutPrefix(class, "d-"); bootstrap {
		width, display, ok = strings.Cut(rest, "-")
	}
	if !ok || width == "print" || width == "dark" || strings.Contains(width, "hover") || strings.Contains(width, "focus") {
		return false
	}
	switch strings.TrimPrefix(strings.TrimPrefix(display, "!"), "tw-") {
	case "block", "flex", "grid", "inline", "inline-block", "inline-flex", "table", "table-cell", "table-row", "contents", "visible", "not-sr-only":
		return true
	}
	return false
}
