package dom

import (
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// iconSize is the side in pixels up to which an image is an icon or a tracker.
const iconSize = 32

// IsTiny reports whether an image or a frame says that it is no larger than an icon.
func (n *Node) IsTiny() bool { return isTiny(n, "width") || isTiny(n, "height") }

func isTiny(n *Node, side string) bool {
	if !n.Has(side) {
		return false
	}
	pixels, err := strconv.Atoi(strings.TrimSuffix(n.Attr(side), "px"))
	// A lazy image may carry the size of its placeholder.
	return err == nil && pixels <= iconSize && (pixels > 1 || !n.Has("data-src") && !strings.HasPrefix(n.Attr("src"), "data:"))
}

// ImageSource returns an image's real address, which lazy loading keeps out of src.
func (n *Node) ImageSource() string {
	usable := func(address string) bool { return address != "" && !strings.HasPrefix(address, "data:") }
	for _, key := range []string{"data-src", "data-lazy-src", "data-original", "src"} {
		if address := n.Attr(key); usable(address) {
			if strings.Contains(address, "w, ") || strings.Contains(address, "x, ") {
				// Some lazy loaders take a list of sizes here.
				return largestCandidate(address)
			}
			return address
		}
	}
	candidates := []*Node{n}
	if n.Parent.Tag == atom.Picture {
		if source := n.Parent.FindNear(func(d *Node) bool { return d.Tag == atom.Source }); source != nil {
			candidates = append(candidates, source)
		}
	}
	for _, candidate := range candidates {
		for _, key := range []string{"data-srcset", "srcset"} {
			if address := largestCandidate(candidate.Attr(key)); usable(address) {
				return address
			}
		}
	}
	return ""
}

func largestCandidate(srcset string) (best string) {
	address, largest := "", 0.0
	for field := range strings.FieldsSeq(srcset) {
		descriptor, rest, _ := strings.Cut(field, ",")
		size, err := strconv.ParseFloat(strings.TrimRight(descriptor, "wx"), 64)
		if err != nil || address == "" {
			rest = strings.TrimSuffix(field, ",")
		} else if size > largest {
			best, largest = address, size
		}
		if address = rest; best == "" {
			best = address
		}
	}
	return best
}

// IsSymbol reports whether an image is an emoji, which its description spells.
func (n *Node) IsSymbol() bool {
	return n.HasClass("emoji", "twemoji", "wp-smiley", "smilie", "smilies")
}

// IsFormula reports whether an image's description is the TeX that it shows.
func (n *Node) IsFormula() bool {
	return n.Has("alt") && (n.HasClass("latex", "math", "tex", "ql-img-inline-formula", "mwe-math-fallback-image-inline") || n.Parent.HasClass("math"))
}
