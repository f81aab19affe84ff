package markdown

import (
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

const (
	// thinPage is the most text, in bytes, of a page whose list may be missing because scripts draw it.
	thinPage  = 1500
	maxListed = 200
)

// missingItems returns the list that a page's JSON-LD has and its content lacks, or nil.
func missingItems(scripts [][]byte, content *dom.Node) *dom.Node {
	if content.Size.Text > thinPage {
		return nil
	}
	var items []thing
	for t := range thingsIn(scripts, `"ItemList"`, `"hasPart"`) {
		if t.is("ItemList") {
			items = append(items, t.ItemListElement.all()...)
		}
		items = append(items, t.HasPart.all()...)
	}

	list, text, shown, missing := dom.NewElement(atom.Ul, ""), content.Text(), 0, 0
	for _, entry := range items[:min(len(items), maxListed)] {
		item := entry.Item.first()
		name := cmp.Or(entry.Name.String(), item.Name.String())
		if strings.Contains(text, name) {
			shown++
			continue
		}
		missing++
		line := dom.NewElement(atom.Li, "")
		line.Insert(dom.NewLink(name, cmp.Or(entry.URL.address(), item.URL.address())), nil)
		list.Insert(line, nil)
	}
	if missing <= shown {
		return nil
	}
	return list
}
