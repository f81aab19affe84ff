package extract

import (
	"strconv"
	"strings"
)

// These are the distances in pixels past which a box has left the page: to
// the left or the top, and in the ways by which wide layouts also place boxes.
const (
	offScreen    = 999
	farOffScreen = 9000
)

// styleHiding returns the ways in which a style leaves nothing to see. An
// element that a script fades in as it scrolls into view is not hidden.
func styleHiding(style string) (how hintFlags) {
	var none, invisible, transparent, flat, padded, clipped, gone, insists, moves, small bool
	var text, ground string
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
			transparent = pixels(value) < 0.05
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
			text = value
		case "background", "background-color":
			ground = value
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
	if how == 0 && text != "" && ground != "" && isSameColor(text, ground) && !strings.Contains(style, "background-image") {
		return camouflaged
	}
	return how
}

func isSameColor(a, b string) bool {
	spell := func(color string) string {
		switch color = strings.ReplaceAll(color, " ", ""); color {
		case "white", "#fff", "rgb(255,255,255)":
			return "#ffffff"
		case "black", "#000", "rgb(0,0,0)":
			return "#000000"
		}
		return color
	}
	a = spell(a)
	return a == spell(b) && (a[0] == '#' || strings.HasPrefix(a, "rgb("))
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
