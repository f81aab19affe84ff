package extract

import (
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// These are the distances in pixels past which a box has left the page: to
// the left or the top, and in the ways by which wide layouts also place boxes.
const (
	offScreen    = 999
	farOffScreen = 9000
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
	case flags&hiddenByStyle != 0 && !e.setsItsOwnFont(n, flags):
		return "hidden by inline style", flags
	case flags&hiddenByClass != 0:
		return "hidden by class", flags
	case flags&forScreenReaders != 0:
		return "for screen readers only", flags
	case flags&price != 0 && isIdlePricePart(n):
		return "hidden by class", misplaced
	case n.Tag == atom.Dialog && !n.Has("open"):
		return "closed dialog", misplaced
	}
	if len(e.styled) > 0 && n.Serial != 0 {
		// Another rule may give the elements inside a size again, and a class for wide screens may show it.
		if how = e.styled[n]; how != 0 && flags&shownWide == 0 && (how != veiled || flags&animated == 0) && (how != unreadable || isPlainText(n)) {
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
	if strings.Contains(a.Attr("aria-label"), "readcrumb") || strings.HasSuffix(a.Attr("itemtype"), "BreadcrumbList") {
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

// styleHiding returns the ways in which a style leaves nothing to see. An
// element that a script fades in as it scrolls into view is not hidden.
func styleHiding(style string) (how hintFlags) {
	var none, invisible, transparent, flat, padded, clipped, gone, insists, moves, small bool
	for declaration := range strings.SplitSeq(withoutComments(strings.ToLower(style)), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		value, _, important := strings.Cut(value, "!")
		value = strings.TrimSpace(value)
		switch property = strings.TrimSpace(property); property {
		case "display":
			if important || !insists {
				none, insists = value == "none", important
			}
		case "content-visibility":
			gone = gone || value == "hidden"
		case "visibility":
			invisible = value == "hidden" || value == "collapse"
		case "opacity":
			transparent = pixels(value) < 0.01
		case "transform":
			_, shift, _ := strings.Cut(strings.TrimSuffix(value, ")"), "(")
			shift, _, _ = strings.Cut(shift, ",")
			// Sliders move their track too, but by less.
			gone = gone || value == "scale(0)" || strings.HasPrefix(value, "translate") && strings.HasSuffix(shift, "px") && pixels(shift) <= -farOffScreen
			moves = true
		case "transition", "will-change", "animation":
			moves = true
		case "font-size":
			small = pixels(value) <= 1
		case "font":
			small = strings.HasPrefix(value, "0/") || strings.HasPrefix(value, "0 ")
		case "color":
			gone = gone || isTransparent(value) && !strings.Contains(style, "background")
		case "left", "top", "right", "text-indent", "margin-left", "margin-top":
			gone = gone || pixels(value) <= -offScreen || property != "top" && property != "margin-top" && pixels(value) >= farOffScreen
		case "height", "max-height", "width", "max-width":
			flat = flat || pixels(value) <= 1
		case "padding-bottom", "padding-top":
			// A box of no height with padding keeps a video's proportions.
			padded = padded || strings.HasSuffix(value, "%")
		case "overflow":
			clipped = value == "hidden" || value == "clip"
		case "clip":
			gone = gone || strings.HasPrefix(value, "rect(") && strings.Trim(value, "rect(01px, )") == ""
		case "clip-path":
			gone = gone || value == "inset(50%)" || value == "inset(100%)"
		}
	}
	if none {
		how |= removed
	}
	if invisible || transparent && !moves {
		how |= veiled
	}
	if gone || flat && clipped && !padded {
		how |= misplaced
	}
	if small {
		how |= unreadable
	}
	return how
}

func isTransparent(color string) bool {
	color = strings.ReplaceAll(color, " ", "")
	return color == "transparent" || strings.HasSuffix(color, "/0)") || strings.Count(color, ",") == 3 && strings.HasSuffix(color, ",0)")
}

func withoutComments(style string) string {
	if !strings.Contains(style, "/*") {
		return style
	}
	var out strings.Builder
	for style != "" {
		before, rest, _ := strings.Cut(style, "/*")
		out.WriteString(before)
		_, style, _ = strings.Cut(rest, "*/")
	}
	return out.String()
}

// pixels returns roughly how long a CSS length is, or a large number for what is no length.
func pixels(value string) float64 {
	number := strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz%")
	length, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return offScreen
	}
	switch value[len(number):] {
	case "", "px", "pt":
		return length
	case "%":
		return 4 * length
	}
	return 16 * length
}
