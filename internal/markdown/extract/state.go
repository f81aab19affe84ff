package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// State says whether a page shows its content without scripts.
type State int

// The states of a page.
const (
	Visible State = iota
	// Hidden is a page whose content is in the HTML, but hidden.
	Hidden
	// Shell is a page whose content is not in the HTML at all.
	Shell
)

const (
	// hiddenArticle is the least hidden text that may be the page's content,
	// if what shows is less than placeholder and a tenth of it.
	hiddenArticle = 200
	placeholder   = 120
)

// state judges the page by what shows outside its plain chrome.
func (e *extractor) state() State {
	var shown int32
	var sample strings.Builder
	media := false
	var visit func(n *dom.Node)
	visit = func(n *dom.Node) {
		for child := n.First; child != nil && shown < placeholder; child = child.Next {
			if child.IsText() {
				shown += child.Size.Text
				sample.WriteString(child.Data)
			} else if !e.isPlainChrome(child) {
				media = media || isMedia(child)
				visit(child)
			}
		}
	}
	visit(e.body)
	text := strings.ToLower(dom.OneLine(sample.String()))
	waiting := text == "" || strings.HasPrefix(text, "loading") && len(text) < placeholder/4 || strings.Contains(text, "enable javascript")
	switch {
	case shown >= placeholder:
		return Visible
	case e.hiddenText >= hiddenArticle && e.hiddenText > 10*shown, e.hiddenText > 0 && waiting && !media:
		return Hidden
	case !waiting || e.operatorDropped || !e.Scripted && !e.asksForScripts:
		return Visible
	case !media && (e.body.Size.Text == shown || e.asksForScripts || e.body.FindTag(atom.Main) != nil), e.body.Find(isEmptyMount) != nil:
		return Shell
	}
	return Visible
}

// isPlainChrome reports whether n is chrome by every sign, so that it cannot be all a page has to show.
func (e *extractor) isPlainChrome(n *dom.Node) bool {
	flags, links := e.hint(n).flags, 2*n.Size.Link > n.Size.Text
	if e.isFrame(n) {
		return links || n.Size.Text < 2*article
	}
	return (flags&furniture != 0 || flags&controls != 0 && links) && n.Size.Text < 2*article &&
		n.Find(func(d *dom.Node) bool { return d.Tag == atom.Main || d.HeadingLevel() > 0 }) == nil
}

// isEmptyMount reports whether n is where the common frameworks would draw an application.
func isEmptyMount(n *dom.Node) bool {
	switch n.ID {
	case "root", "app", "__next", "__nuxt":
		return n.Size.Text < placeholder/4
	}
	return n.Name == "app-root" && n.Size.Text < placeholder/4
}

func isMedia(n *dom.Node) bool {
	return n.Tag == atom.Img && n.Attr("width") != "1" || n.Tag == atom.Video || n.Tag == atom.Audio || n.Tag == atom.Iframe
}

func hasMedia(n *dom.Node) bool { return n.Find(isMedia) != nil }
