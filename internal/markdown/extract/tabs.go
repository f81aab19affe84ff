package extract

import (
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// pairControls finds what people can open with a click, and moves the label of each tab to its panel.
func (e *extractor) pairControls(root *dom.Node) {
	var tabs, panels, strips []*dom.Node
	plain := e.plain
	for n := range root.Descendants() {
		if plain[n.Serial] {
			continue
		}
		switch kind := toggle(n); {
		case n.Role == "tabpanel":
			panels = append(panels, n)
		case n.Role == "tab" || kind == "tab" || kind == "pill":
			if len(tabs) == 0 || !tabs[len(tabs)-1].Contains(n) {
				tabs = append(tabs, n)
			}
		case n.Has("aria-expanded") || n.Has("aria-controls") || kind == "collapse":
			if target := e.controlled(n); target != nil && n.FirstText() != nil && e.isShown(n) {
				e.openable[target] = true
			}
		case n.Class != "" && n.HasClass("tabbed-labels", "tabs", "nav-tabs"):
			strips = append(strips, n)
		default:
			plain[n.Serial] = true
		}
	}
	e.pairTabs(tabs, panels)
	for _, strip := range strips {
		e.pairLabels(strip)
		e.pairLinks(strip)
	}
}

// toggle returns the kind of control that n is in Bootstrap's markup.
func toggle(n *dom.Node) string {
	if kind := n.Attr("data-bs-toggle"); kind != "" {
		return kind
	}
	return n.Attr("data-toggle")
}

// controlled returns the element that a control names, or nil.
func (e *extractor) controlled(control *dom.Node) *dom.Node {
	for _, key := range []string{"aria-controls", "data-bs-target", "data-target", "href"} {
		if id := strings.TrimPrefix(control.Attr(key), "#"); id != "" {
			// A page may give the panels of all its accordions the same few ids.
			if next := control.NextElement(); next != nil && next.ID == id {
				return next
			}
			if target := e.byID(id); target != nil && !target.Contains(control) {
				return target
			}
		}
	}
	return nil
}

// pairTabs pairs tabs with the panels they name, and the others by order within their nearest common element.
func (e *extractor) pairTabs(tabs, panels []*dom.Node) {
	if len(tabs) == 0 {
		return
	}
	labelled := map[string]*dom.Node{}
	for _, panel := range panels {
		labelled[panel.Attr("aria-labelledby")] = panel
	}
	delete(labelled, "")
	paired := map[*dom.Node]bool{}
	var unpaired []*dom.Node
	for _, tab := range tabs {
		panel := e.controlled(tab)
		if panel == nil {
			panel = labelled[tab.ID]
		}
		if panel == nil {
			unpaired = append(unpaired, tab)
		} else if !paired[panel] {
			paired[panel] = true
			e.moveLabel(tab, panel)
		}
	}
	if len(unpaired) == 0 {
		return
	}

	// A panel is filed under a few of its ancestors; a tab takes the next one filed under its nearest.
	const reach = 4
	below := map[*dom.Node][]*dom.Node{}
	for _, panel := range panels {
		for up, i := panel.Parent, 0; up != nil && i < reach && up.Role != "tabpanel" || i == 0 && up != nil; up, i = up.Parent, i+1 {
			below[up] = append(below[up], panel)
		}
	}
	for _, tab := range unpaired {
		up := tab.Parent
		for i := 0; up != nil && i < reach && below[up] == nil; i++ {
			up = up.Parent
		}
		queue := below[up]
		for len(queue) > 0 && paired[queue[0]] {
			queue = queue[1:]
		}
		if below[up] = queue; len(queue) > 0 {
			paired[queue[0]] = true
			e.moveLabel(tab, queue[0])
		} else if tab.Tag != atom.A && tab.HeadingLevel() == 0 && len(panels) > 0 {
			e.drop(tab, "a tab whose panel is not in the page")
		}
	}
}

// pairLabels handles tabs made of radio buttons: a strip of labels, then a box with as many panels.
func (e *extractor) pairLabels(strip *dom.Node) {
	box := strip.NextElement()
	if box == nil {
		return
	}
	var labels, panels []*dom.Node
	for n := range strip.Elements() {
		if n.Tag == atom.Label {
			labels = append(labels, n)
		}
	}
	for n := range box.Elements() {
		panels = append(panels, n)
	}
	if len(labels) == len(panels) {
		for i, label := range labels {
			e.moveLabel(label, panels[i])
		}
	}
}

// pairLinks handles tabs made of a list of links to their panels, with no roles.
func (e *extractor) pairLinks(strip *dom.Node) {
	for item := range strip.Elements() {
		if item.Tag != atom.Li {
			continue
		}
		for a := range item.Elements() {
			if strings.HasPrefix(a.Attr("href"), "#") {
				if panel := e.controlled(a); panel != nil && panel.IsBlock() && !e.openable[panel] {
					e.moveLabel(a, panel)
				}
			}
		}
	}
}

func (e *extractor) moveLabel(tab, panel *dom.Node) {
	if !e.isShown(tab) || panel.Parent == nil {
		return
	}
	e.openable[panel] = true
	e.clean(tab)
	name := tab.Text()
	if len(name) > 2*sentence || tab.Parent != nil && tab.Parent.HeadingLevel() > 0 {
		return
	}
	tab.Remove()
	if first := panel.FirstText(); first != nil && !tab.Dropped && !strings.EqualFold(dom.OneLine(first.Data), name) {
		if panel.Tag == atom.Div || panel.Tag == atom.Section {
			panel.Insert(dom.NewElement(atom.Summary, name), panel.First)
		} else {
			panel.Parent.Insert(dom.NewElement(atom.Summary, name), panel)
		}
	}
}
