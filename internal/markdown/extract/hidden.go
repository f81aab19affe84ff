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
	switch h := e.hint(n); {
	case h.flags&hiddenByAttribute != 0:
		return "hidden attribute"
	case h.flags&hiddenByStyle != 0:
		return "hidden by inline style"
	case h.flags&hiddenByClass != 0:
		return "hidden by class"
	case h.flags&forScreenReaders != 0:
		return "for screen readers only"
	case h.flags&price != 0 && isIdlePricePart(n):
		return "hidden by class"
	case n.Tag == atom.Dialog && !n.Has("open"):
		return "closed dialog"
	}
	return ""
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

// attributeFlags reads the attributes that hide an element.
func attributeFlags(a *dom.Attrs) (flags hintFlags) {
	if value, ok := a.Lookup("hidden"); ok && !strings.EqualFold(value, "until-found") {
		flags |= hiddenByAttribute
	}
	if a.Has("popover") {
		flags |= hiddenByAttribute
	}
	style := a.Style
	if a.Has("alt") {
		// Next.js gives every image this colour, which hides only its alt text while it loads.
		style = strings.Replace(style, "color:transparent", "", 1)
	}
	if style != "" && styleHides(style, a.Has("data-w-id")) {
		flags |= hiddenByStyle
	}
	return flags
}

// classFlags reads a well-known class that hides or shows an element.
func classFlags(class string) hintFlags {
	switch class {
	case "hidden", "hide", "d-none", "is-hidden", "u-hidden", "invisible", "display-none", "w-condition-invisible", "aok-hidden",
		"tw-hidden", "uk-hidden", "!hidden":
		return hiddenByClass
	case "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "u-visually-hidden",
		"element-invisible", "show-for-sr", "is-sr-only", "u-sr-only", "a-offscreen", "offscreen", "u-srOnly", "hidden-visually", "assistive-text",
		"govuk-visually-hidden", "usa-sr-only", "tw-sr-only", "elementor-screen-only":
		return forScreenReaders
	case "md:hidden", "lg:hidden", "d-md-none", "d-lg-none", "elementor-hidden-desktop":
		return forPhones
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

// styleHides reports whether an inline style leaves nothing to see. An
// element that a script fades in as it scrolls into view is not hidden.
func styleHides(style string, animated bool) bool {
	var none, invisible, transparent, flat, padded, clipped, gone, insists bool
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
			animated = true
		case "transition", "will-change", "animation":
			animated = true
		case "font-size":
			gone = gone || pixels(value) <= 1
		case "font":
			gone = gone || strings.HasPrefix(value, "0/") || strings.HasPrefix(value, "0 ")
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
	return none || invisible || gone || flat && clipped && !padded || transparent && !animated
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
