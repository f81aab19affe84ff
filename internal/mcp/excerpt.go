package mcp

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/search"
)

const (
	// An outline has at most maxOutline lines, and about maxOutlineBytes: a fifth of a part.
	maxOutline      = 100
	maxOutlineBytes = partBytes / 5
)

// excerpt returns what one call gives of a page: a part if it has a number, else the section that the
// fragment names, else the first part. With a section comes its fragment. call words the call for a part, or for the page.
func excerpt(reading *crawl.Reading, number int, call func(part int) string) (text, fragment string, err error) {
	doc := reading.Document
	parts := splitParts(doc.Body)
	if number < 0 || number > len(parts) {
		return "", "", badRequest("There is no part %d of that page. Its parts are numbered from 1 to %d.", number, len(parts))
	}
	var out strings.Builder
	out.Write(doc.Markdown[:len(doc.Markdown)-len(doc.Body)])
	first := max(number, 1) - 1
	last, start := first, parts[first].start

	if number == 0 && reading.Fragment != "" {
		switch section, found := search.FindSection(doc, reading.Fragment); {
		case !found:
			out.WriteString("[The page has no such section, so this is from its top.]\n\n")
		case section.Start == 0 && section.End == len(doc.Body):
			fragment = reading.Fragment
		case section.End-section.Start <= partBytes:
			fmt.Fprintf(&out, "%s\n[The section ends here. For the whole page, call %s.]\n", section.Markdown(doc), call(0))
			return out.String(), reading.Fragment, nil
		default:
			first = slices.IndexFunc(parts, func(p part) bool { return section.Start < p.end })
			last, start, fragment = first, section.Start, reading.Fragment
			if parts[first].end-start < partBytes/4 { // too little to be worth a call
				last++
			}
		}
	}
	if len(parts) == 1 {
		out.Write(doc.Body)
		return out.String(), fragment, nil
	}

	if number <= 1 {
		writeOutline(&out, doc)
	}
	where := ""
	if start > parts[first].start {
		where = ", from the section asked for"
	}
	if first == last {
		fmt.Fprintf(&out, "[Part %d of %d%s.]\n\n", first+1, len(parts), where)
	} else {
		fmt.Fprintf(&out, "[Parts %d and %d of %d%s.]\n\n", first+1, last+1, len(parts), where)
	}
	if start == parts[first].start && first > 0 && parts[first-1].openFence != "" {
		out.WriteString(parts[first-1].openFence + "\n")
	}
	out.Write(bytes.TrimRight(doc.Body[start:parts[last].end], "\n"))
	if fence := parts[last].openFence; fence != "" {
		out.WriteString("\n" + fence)
	}
	if last+1 < len(parts) {
		fmt.Fprintf(&out, "\n\n[The page goes on. Call %s.]", call(last+2))
	}
	return out.String() + "\n", fragment, nil
}

func writeOutline(out *strings.Builder, doc *markdown.Document) {
	outline := search.Outline(doc, maxOutline)
	if len(outline) < 2 {
		return
	}
	out.WriteString("[Outline. Add a #fragment to the page's address to read that section alone.]\n\n")
	end := out.Len() + maxOutlineBytes
	for _, section := range outline {
		if out.Len() > end {
			out.WriteString("- …\n")
			break
		}
		fmt.Fprintf(out, "%s- %s %s\n", strings.Repeat("  ", section.Depth), section.Heading, escapeFragment(section.Fragment))
	}
	out.WriteString("\n")
}
