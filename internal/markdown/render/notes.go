package render

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

var admonitionKinds = []string{"note", "tip", "hint", "important", "warning", "caution", "danger", "info"}

// admonitionKind reports whether a block is a call-out, and its kind if a class names one.
func admonitionKind(n *dom.Node) (kind string, ok bool) {
	if n.Tag == atom.Div && n.Class != "info" && slices.Contains(admonitionKinds, n.Class) {
		// DocBook has the kind as the only class.
		return n.Class, true
	}
	if n.Class == "" || !n.HasClass("admonition", "theme-admonition", "admonitionblock", "callout", "markdown-alert", "starlight-aside", "custom-block", "notecard") {
		return "", false
	}
	for class := range strings.FieldsSeq(n.Class) {
		for _, kind := range admonitionKinds {
			if class == kind || strings.HasSuffix(class, "-"+kind) {
				return kind, true
			}
		}
	}
	return "", true
}

func isAdmonitionTitle(n *dom.Node) bool {
	return n.Class != "" && (strings.HasPrefix(n.Class, "admonitionHeading") ||
		n.HasClass("admonition-title", "callout-title", "markdown-alert-title", "starlight-aside__title", "custom-block-title", "rubric"))
}

// admonition writes a call-out as a quote that opens with its title, or else its kind.
func (w *writer) admonition(n *dom.Node, kind string) {
	// Asciidoctor and DocBook lay it out as a table, whose last cell has the text.
	if table := n.First; table != nil && table == n.Last && table.Tag == atom.Table && kind != "" {
		if rows := tableRows(table); len(rows) > 0 && len(rows) <= 2 && len(rows[0]) == 2 {
			last := rows[len(rows)-1]
			if text := last[len(last)-1]; int(n.Size.Text-text.Size.Text) <= len(kind) {
				n = text
			}
		}
	}
	titled := false
	if first := n.FirstText(); first != nil {
		titled = strings.HasPrefix(strings.ToLower(strings.TrimSpace(first.Data)), kind)
		for up := first.Parent; up != n; up = up.Parent {
			titled = titled || isAdmonitionTitle(up) || up.Tag == atom.Summary || up.HeadingLevel() > 0
		}
	}
	w.within("blockquote", func() {
		if !titled && kind != "" {
			w.label(dom.NewElement(atom.P, strings.ToUpper(kind[:1])+kind[1:]))
		}
		w.children(n)
	})
}

// footnotes pairs a page's footnote references with their notes.
type footnotes struct {
	// labels has each reference and each note.
	labels map[*dom.Node]string
	// lists has the lists that hold notes, and returns the ids that a note may link back to.
	lists   map[*dom.Node]bool
	returns map[string]bool
	writing bool
	// count is how many have a label, and inline has those that stood in the text, the last to get one.
	count  int
	inline []*dom.Node
}

func findFootnotes(root *dom.Node) (f footnotes) {
	var references []*dom.Node
	for n := range root.Descendants() {
		if n.Tag == atom.A && isNoteReference(n) {
			references = append(references, n)
		}
	}
	if len(references) == 0 {
		return f
	}
	notes := map[string]*dom.Node{}
	for n := range root.Descendants() {
		if n.ID != "" && n.IsBlock() && (n.Tag == atom.Li || n.Role == "doc-footnote" || n.HasClass("footnote", "footnote-definition")) {
			// A note is written on one line, which code would not survive.
			if n.FindNear(func(d *dom.Node) bool { return d.Tag == atom.Pre }) == nil {
				notes["#"+n.ID] = n
			}
		}
	}
	f = footnotes{labels: map[*dom.Node]string{}, lists: map[*dom.Node]bool{}, returns: map[string]bool{}}
	for _, reference := range references {
		note := notes[reference.Attr("href")]
		if note == nil || note.Contains(reference) {
			continue
		}
		if f.labels[note] == "" {
			f.count++
			f.labels[note] = "[^" + strconv.Itoa(f.count) + "]"
		}
		f.labels[reference] = f.labels[note]
		// Asciidoctor puts brackets around the link.
		if before, after := reference.Prev, reference.Next; before != nil && after != nil && before.Data == "[" && after.Data == "]" {
			before.Data, after.Data = "", ""
		}
		f.lists[note.Parent] = true
		f.returns["#"+reference.ID], f.returns["#"+reference.Parent.ID] = true, true
	}
	return f
}

func isNoteReference(a *dom.Node) bool {
	return strings.HasPrefix(a.Attr("href"), "#") &&
		(a.Parent.Tag == atom.Sup || a.First != nil && a.First.Tag == atom.Sup || a.Role == "doc-noteref" ||
			a.Has("data-footnote-ref") || a.HasClass("footnote-ref", "footnote-reference"))
}

func (f *footnotes) isBacklink(a *dom.Node) bool {
	return f.writing && (f.returns[a.Attr("href")] || a.Role == "doc-backlink" || a.Has("data-footnote-backref"))
}

// footnote writes a reference or a note, in the form GitHub reads.
func (w *writer) footnote(n *dom.Node, label string) {
	if n.Tag == atom.A {
		w.line.add(run{kind: markup}, label)
		return
	}
	if w.flat != "" {
		w.block(n)
		return
	}
	w.notes.writing = true
	text, _ := w.oneLine(" ", func() {
		// Sphinx starts a note with its number and its links back.
		for child := range n.Elements() {
			if child.Tag == atom.A && w.notes.isBacklink(child) && child.Next != nil && child.Prev == nil {
				child.Next.Data = strings.TrimPrefix(child.Next.Data, ".")
			}
			if child.HasClass("label", "backrefs", "mw-cite-backlink", "footnote-definition-label") {
				child.Remove()
			}
		}
		w.children(n)
	})
	w.notes.writing = false
	w.paragraph(label + ": " + escapeLineStart(text))
}

// deferNote writes a reference in place of a note that stands in its sentence.
func (w *writer) deferNote(note *dom.Node) {
	w.notes.inline = append(w.notes.inline, note)
	w.line.add(run{kind: markup}, w.notes.inlineLabel(len(w.notes.inline)-1))
}

func (f *footnotes) inlineLabel(i int) string { return "[^" + strconv.Itoa(f.count+i+1) + "]" }

// inlineNotes writes the notes that deferNote took out of the text.
func (w *writer) inlineNotes() {
	for i, note := range w.notes.inline {
		w.footnote(note, w.notes.inlineLabel(i))
	}
}
