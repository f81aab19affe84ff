package markdown

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// Decision is one choice that the converter made about a part of the page.
type Decision struct {
	// Kept is true for what was chosen as content, and false for what was dropped.
	Kept bool
	// Selector is CSS that matches the part, for use in Options.
	Selector string
	Reason   string
	// Words counts the part's text, and Sample is how it starts.
	Words  int
	Sample string
}

// Explain is Convert that also returns its decisions, in the order made. They come with an error too.
func (c *Converter) Explain(page Page) (*Document, []Decision, error) {
	const sampleLength = 60
	var decisions []Decision
	doc, err := c.convert(page, func(n *dom.Node, kept bool, reason string) {
		text := n.Text()
		if text == "" && !kept && !n.Dropped {
			return
		}
		decisions = append(decisions, Decision{
			Kept: kept, Selector: selectorFor(n), Reason: reason,
			Words: len(strings.Fields(text)), Sample: dom.Shorten(text, sampleLength),
		})
	})
	return doc, decisions, err
}

// selectorFor names an element by its id or first classes, or else by the way to it from an ancestor that has some.
func selectorFor(n *dom.Node) string {
	const mostClasses, mostSteps = 2, 4
	var steps []string
	for ; n != nil && len(steps) < mostSteps; n = n.Parent {
		step := n.Name
		if !isIdentifier(step) {
			step = "*"
		}
		names := slices.DeleteFunc(strings.Fields(n.Class), func(class string) bool { return !isIdentifier(class) })
		switch {
		case isIdentifier(n.ID):
			step += "#" + n.ID
		case len(names) > 0:
			step += "." + strings.Join(names[:min(len(names), mostClasses)], ".")
		case isIdentifier(n.Role):
			step += "[role=" + n.Role + "]"
		}
		if steps = append(steps, step); len(step) > len(n.Name) || n.Tag == atom.Body || n.Tag == atom.Main {
			break
		}
	}
	slices.Reverse(steps)
	return strings.Join(steps, " > ")
}

// isIdentifier reports whether CSS can spell name without escapes.
func isIdentifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789-") == ""
}
