package dom

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// maxFormatting is the parser's limit on open elements.
const maxFormatting = 512

// A reopener follows the parser's list of the formatting elements that are left open (HTML, section 13.2.4.3).
// The parser copies them all into each new block, so a short page can ask for millions of elements.
type reopener struct {
	open []unclosed
	// cells has the length of open at the start of each cell that the scanner is in.
	cells []int
	// due is set by a tag that may have closed them.
	due bool
}

type unclosed struct {
	tag atom.Atom
	// cost is 1, and more for long attributes, which are read again for each copy.
	serial, cost int
}

func isFormatting(tag atom.Atom) bool {
	switch tag {
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}

// floor is where the elements of the current cell start in open.
func (f *reopener) floor() int {
	if len(f.cells) == 0 {
		return 0
	}
	return f.cells[len(f.cells)-1]
}

func (f *reopener) start(element unclosed) {
	if element.tag == atom.A {
		f.end(atom.A)
	}
	// The parser keeps at most three that are alike.
	alike := 0
	for _, other := range f.open[f.floor():] {
		if other == element {
			alike++
		}
	}
	if alike < 3 {
		f.open = append(f.open, element)
	}
}

func (f *reopener) end(tag atom.Atom) {
	for i := len(f.open) - 1; i >= f.floor(); i-- {
		if f.open[i].tag == tag {
			f.open = slices.Delete(f.open, i, i+1)
			return
		}
	}
}

func (f *reopener) startCell() { f.cells = append(f.cells, len(f.open)) }

func (f *reopener) endCell() {
	if len(f.cells) > 0 {
		f.open, f.cells = f.open[:f.floor()], f.cells[:len(f.cells)-1]
	}
}

// reopen returns the most that the parser may copy before the next text or inline element.
func (f *reopener) reopen() (cost int) {
	if f.due {
		for _, element := range f.open[f.floor():] {
			cost += element.cost
		}
	}
	f.due = false
	return cost
}
