package dom

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// isNeverRead reports whether a tag can be left out with no effect on the conversion.
func (s *scanner) isNeverRead(t tag) bool {
	switch t.atom {
	case atom.Select:
		if s.options = MaxOptions + 1; NamesVariants(string(s.value("name"))) {
			s.options = maxElements
		}
	case atom.Option:
		if !t.closing {
			s.options--
		}
		return s.options < 0
	case atom.Form:
		// What a form posts unseen may be a secret, so it only matters that there is some.
		if s.hiddenFields = maxElements; bytes.EqualFold(s.value("method"), []byte("post")) {
			s.hiddenFields = 1
		}
	case atom.Source:
		// Only the first of an element's sources is used.
		return s.sourceEnd > 0 && len(s.out) <= s.sourceEnd+len("\n")
	case atom.Link:
		rel := bytes.TrimSpace(s.value("rel"))
		return s.value("itemprop") == nil && !bytes.EqualFold(rel, []byte("canonical")) && !bytes.EqualFold(rel, []byte("next"))
	case atom.Input:
		if bytes.EqualFold(s.value("type"), []byte("hidden")) {
			s.hiddenFields--
			return s.hiddenFields < 0
		}
	}
	return false
}

// track follows the little of the parser's state that white space and the limits depend on.
func (s *scanner) track(t tag, serial int) {
	switch {
	case !isFormatting(t.atom) && (t.closing || isBlock(t.atom)):
		s.formatting.due = true
	case t.closing:
		s.formatting.end(t.atom)
	default:
		s.reopened += s.formatting.reopen()
		if isFormatting(t.atom) {
			s.formatting.start(unclosed{tag: t.atom, serial: serial, cost: 1 + s.sets[serial].size/bytesPerNode})
		}
	}
	switch t.atom {
	case atom.P, atom.Br:
		// An end tag without a start makes an element too.
		if t.closing && (t.atom != atom.P || !s.inParagraph) {
			s.elements++
		}
		s.inParagraph = t.atom == atom.P && !t.closing || t.atom == atom.Br && s.inParagraph
	case atom.Pre, atom.Code, atom.Listing:
		if t.closing {
			s.preformatted = max(0, s.preformatted-1)
		} else {
			s.preformatted++
		}
	case atom.Template:
		if t.closing {
			s.openTemplates = max(0, s.openTemplates-1)
		} else {
			s.openTemplates++
		}
	case atom.Main:
		if t.closing {
			s.mains = max(0, s.mains-1)
		} else {
			s.mains++
		}
	case atom.Table, atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot, atom.Td, atom.Th, atom.Caption:
		switch {
		case t.atom == atom.Table && !t.closing:
			s.tables++
		case s.tables == 0:
			// The parser ignores these outside a table.
			return
		case t.atom == atom.Table:
			s.tables--
		}
		if !s.betweenCells && (t.atom != atom.Table || t.closing) {
			s.formatting.endCell()
		}
		isCell := t.atom == atom.Td || t.atom == atom.Th || t.atom == atom.Caption
		if isCell && !t.closing {
			s.formatting.startCell()
		}
		s.betweenCells = isCell == t.closing || t.closing && t.atom != atom.Table
	}
}
