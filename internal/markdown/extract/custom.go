package extract

import (
	"cmp"
	"net/url"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// standardize turns a well-known custom element into the image or frame that its script would show.
func standardize(n *dom.Node) {
	player := func(prefix string) {
		if id := cmp.Or(n.Attr("videoid"), n.Attr("data-videoid")); id != "" {
			n.Become(atom.Video, prefix+url.QueryEscape(id))
		}
	}
	switch n.Name {
	case "amp-img", "amp-anim":
		n.Become(atom.Img, n.Attr("src"))
	case "amp-iframe":
		n.Become(atom.Iframe, n.Attr("src"))
	case "lite-youtube", "amp-youtube":
		player("https://www.youtube.com/watch?v=")
	case "lite-vimeo", "amp-vimeo":
		player("https://vimeo.com/")
	}
}
