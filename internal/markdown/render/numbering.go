package render

import (
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// A numbering counts the items of a list as a browser does.
type numbering struct {
	// kind is the type attribute's: "1", "a", "A", "i" or "I". It is empty for bullets.
	kind       string
	next, step int
	// isMarkdowns is set if Markdown's own numbers would be the same.
	isMarkdowns bool
	begun       bool
}

func numberingOf(list *dom.Node) numbering {
	c := numbering{kind: numberKind(list), next: 1, step: 1}
	if c.kind == "" {
		return c
	}
	var items []*dom.Node
	for item := range list.Elements() {
		if item.Tag == atom.Li {
			items = append(items, item)
		}
	}
	if list.Has("reversed") {
		c.next, c.step = len(items), -1
	}
	if start, err := strconv.Atoi(list.Attr("start")); err == nil {
		c.next = start
	}
	if len(items) > 0 {
		c.next = valueOf(items[0], c.next)
	}
	// CommonMark numbers have at most nine digits, and an item that is left out would renumber the rest.
	c.isMarkdowns = c.kind == "1" && c.step == 1 && c.next >= 0 && c.next < 1e8
	for i, item := range items {
		skipped := i > 0 && items[i-1].First == nil && item.First != nil && item.FindNear(func(d *dom.Node) bool { return d.Tag == atom.Div }) == nil
		c.isMarkdowns = c.isMarkdowns && valueOf(item, c.next+i) == c.next+i && !skipped
	}
	return c
}

func valueOf(item *dom.Node, otherwise int) int {
	if value := item.Attr("value"); value != "" {
		if number, err := strconv.Atoi(value); err == nil {
			return number
		}
	}
	return otherwise
}

// numberKind reads a list's style, its class and its type attribute, in that order.
func numberKind(list *dom.Node) string {
	names := list.Class
	if i := strings.LastIndex(list.Style, "list-style"); i >= 0 {
		names, _, _ = strings.Cut(list.Style[i:], ";")
	} else if list.Tag != atom.Ol {
		return ""
	}
	names = strings.ReplaceAll(names, "-", "")
	for _, style := range [...][2]string{
		{"loweralpha", "a"}, {"lowerlatin", "a"}, {"upperalpha", "A"}, {"upperlatin", "A"}, {"lowerroman", "i"}, {"upperroman", "I"}, {"decimal", "1"},
	} {
		if strings.Contains(names, style[0]) {
			return style[1]
		}
	}
	switch kind := list.Attr("type"); {
	case list.Tag != atom.Ol:
		return ""
	case kind == "a" || kind == "A" || kind == "i" || kind == "I":
		return kind
	}
	return "1"
}

// label returns the number or letter of the next item, or "" if it has a bullet.
func (c *numbering) label(item *dom.Node) string {
	if c.begun = c.begun || item.Tag == atom.Li || item.Tag == atom.Ul || item.Tag == atom.Ol; c.kind == "" || item.Tag != atom.Li {
		return ""
	}
	const lastRoman = 3999
	number := valueOf(item, c.next)
	c.next = number + c.step
	label := ""
	switch {
	case c.kind == "1" || number < 1 || number > lastRoman:
		return strconv.Itoa(number)
	case c.kind == "a" || c.kind == "A":
		for ; number > 0; number = (number - 1) / 26 {
			label = string(rune('a'+(number-1)%26)) + label
		}
	default:
		signs := strings.Fields("m cm d cd c xc l xl x ix v iv i")
		for i, value := range [...]int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
			label, number = label+strings.Repeat(signs[i], number/value), number%value
		}
	}
	if c.kind == "A" || c.kind == "I" {
		return strings.ToUpper(label)
	}
	return label
}
