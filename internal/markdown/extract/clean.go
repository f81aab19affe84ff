package extract

import (
	"regexp"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// longestIconName bounds the screen-reader text that may stand for an icon.
const longestIconName = 40

// clean removes from below n what is never content: controls, what people
// cannot see, and what the operator drops.
func (e *extractor) clean(n *dom.Node) {
	for child := n.First; child != nil; {
		next := child.Next
		if child.IsElement() {
			e.cleanElement(child)
		} else if !child.IsText() {
			child.Remove()
		}
		child = next
	}
}

func (e *extractor) cleanElement(n *dom.Node) {
	if n.Dropped {
		e.operatorDropped = true
		e.drop(n, "matches drop")
		return
	}
	switch n.Tag {
	case 0:
		standardize(n)
	case atom.Select:
		e.listOptions(n)
		e.keepValue(n)
		fallthrough
	case atom.Textarea:
		// The element stays, as a sign of what its form is for.
		n.First, n.Last = nil, nil
		return
	case atom.Input:
		if fieldType(n) == "hidden" {
			n.Remove()
			return
		}
		markUnavailable(n)
		e.keepValue(n)
		e.noteBuying(n, n.Attr("value"))
	case atom.Datalist, atom.Style, atom.Title, atom.Meta, atom.Link, atom.Noembed, atom.Noframes, atom.Canvas:
		n.Remove()
		return
	case atom.Template:
		if !n.Has("shadowrootmode") {
			n.Remove()
			return
		}
	case atom.Script:
		if n.First == nil {
			n.Remove()
		}
		return
	case atom.A:
		if isPermalink(n) {
			// The element stays, since it may carry the heading's id.
			n.First, n.Last = nil, nil
		} else if href := n.Attr("href"); href != "" && href[0] != '#' {
			first := n.FirstText()
			if first != nil && e.hint(n).flags&(button|buys) != 0 {
				e.noteBuying(n, first.Data)
			}
			defer e.noteOverlay(n, first)
		}
	case atom.Button:
		if e.listButtons(n) {
			return
		}
		if first := n.FirstText(); first != nil {
			e.noteBuying(n, first.Data)
		}
		if !e.Whole && !e.labelsContent(n) && !e.statesSomething(n) {
			e.hasButtons = e.hasButtons || n.FirstText() != nil
			n.Remove()
			return
		}
	}
	if e.markNote(n) {
		e.clean(n)
		return
	}
	if reason, how := e.hidingOf(n); reason != "" && !e.isOpenable(n) && !e.namesIcon(n) && (how&removed != 0 || !statesRating(n)) {
		e.noteFormerLabel(n)
		e.hide(n, reason, how)
		return
	}
	if e.isHoverBox(n) {
		e.drop(n, "shown on hover")
		return
	}
	if e.restoreTeX(n) {
		return
	}
	e.listSwatches(n)
	if n.First != nil && n.First == n.Last && n.First.IsText() {
		restate(n)
	}
	e.clean(n)
	if n.Tag == atom.Noscript {
		e.judgeNoscript(n)
	}
	markSoldOut(n)
}

// restate corrects the one run of text in n where people read something else.
func restate(n *dom.Node) {
	switch strings.TrimSpace(n.First.Data) {
	case "0":
		// A script counts up to the real figure.
		for _, key := range []string{"data-to-value", "data-to", "data-count", "data-target"} {
			if figure := n.Attr(key); figure != "" && len(figure) < label && strings.Trim(figure, "0123456789.,") == "" {
				n.First.Data = figure
				return
			}
		}
	case "+", "−":
		// The sign on an accordion's button.
		if n.Parent.Tag == atom.Button && n.Attr("aria-hidden") == "true" {
			n.First.Remove()
		}
	}
}

// isOpenable reports whether a hidden element is a panel that people open with a click.
func (e *extractor) isOpenable(n *dom.Node) bool {
	if e.hint(n).flags&forScreenReaders != 0 {
		return false
	}
	if e.openable[n] {
		return true
	}
	opener := n.PrevElement()
	if opener == nil || !n.IsBlock() {
		return false
	}
	// Docusaurus hides the inside of a details element, to slide it open.
	if opener.Tag == atom.Summary && n.First != nil && e.hint(n.First).flags&collapsible != 0 {
		return true
	}
	if opener.Has("aria-expanded") && !opener.Has("aria-controls") && opener.FirstText() != nil {
		return true
	}
	first := opener.FirstText()
	if first == nil {
		return false
	}
	asks := opener.Tag != atom.P && strings.HasSuffix(strings.TrimSpace(first.Data), "?")
	folds := (e.hint(n).flags|e.hint(opener).flags|e.hint(n.Parent).flags)&collapsible != 0
	if e.hint(n).flags&panel != 0 {
		return asks || folds
	}
	// Without a name of its own, it must be the only thing under its question or title.
	return opener.PrevElement() == nil && n.NextElement() == nil && (asks && (folds || opener.Tag == atom.Button) || folds && opener.HeadingLevel() > 1)
}

// namesIcon reports whether n is the screen-reader text of a cell that shows only an icon.
func (e *extractor) namesIcon(n *dom.Node) bool {
	if e.hint(n).flags&(forScreenReaders|removed|veiled) != forScreenReaders {
		return false
	}
	const reach = 4
	cell := n.Parent
	for i := 0; i < reach && cell.Parent != nil && cell.Tag != atom.Td && cell.Tag != atom.Th; i++ {
		cell = cell.Parent
	}
	if cell.Tag != atom.Td && cell.Tag != atom.Th || len(n.Text()) > longestIconName {
		return false
	}
	reached := false
	other := cell.FindNear(func(d *dom.Node) bool {
		reached = reached || d == n
		return d.IsText() && strings.TrimSpace(d.Data) != "" && !n.Contains(d) || d.Tag == atom.Svg && d.Has("aria-label")
	})
	return reached && other == nil
}

// judgeNoscript keeps what a page offers in place of scripts, unless it only asks for them.
func (e *extractor) judgeNoscript(n *dom.Node) {
	const notice = 300
	measure(n)
	if n.Size.Text == 0 {
		for child := range n.Elements() {
			if child.Tag == atom.Iframe {
				child.Remove()
			}
		}
		return
	}
	if n.First == n.Last && strings.HasPrefix(strings.TrimSpace(n.First.Data), "<") {
		// A page saved from a browser, as prerendering does, has this markup escaped.
		e.drop(n, "escaped markup")
		return
	}
	if n.Size.Text < notice {
		text := strings.ToLower(n.Text())
		if strings.Contains(text, "javascript") || strings.Contains(text, "browser") || strings.Contains(text, "enable js") {
			e.asksForScripts = true
			e.drop(n, "asks for scripts")
		}
	}
}

// rating matches the whole of a rating in words.
var rating = regexp.MustCompile(`^(?i:rated )?\d+([.,]\d+)? out of \d+( stars)?\.?$`)

// statesRating reports whether n spells out for screen readers the stars that others see.
func statesRating(n *dom.Node) bool {
	only := n.First
	return only != nil && only == n.Last && len(only.Data) < sentence && strings.Contains(only.Data, " out of ") && rating.MatchString(dom.OneLine(only.Data)) &&
		!strings.Contains(n.Parent.Attr("aria-label"), " out of ")
}
