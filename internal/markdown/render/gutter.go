package render

import (
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// isGutter reports whether an element holds line numbers.
func isGutter(n *dom.Node) bool {
	named := n.HasClass("lineno", "linenos", "linenodiv", "ln", "lnt", "gutter", "rouge-gutter", "line-number", "linenumber",
		"line-numbers-rows", "line-numbers-wrapper", "line-num", "hljs-ln-numbers", "blob-num", "crayon-nums")
	unselectable := n.First != nil && (n.HasClass("select-none") || strings.Contains(strings.ReplaceAll(n.Style, " ", ""), "user-select:none"))
	return (named || unselectable) && isNumbers(n)
}

// isNumbers reports whether n holds no text but digits.
func isNumbers(n *dom.Node) bool {
	return n.Find(func(d *dom.Node) bool { return d.IsText() && strings.Trim(d.Data, "0123456789 \t\n\u00a0") != "" }) == nil
}

// isCodeTable reports whether a table only sets line numbers beside code.
func isCodeTable(rows [][]*dom.Node) bool {
	coded := false
	for _, row := range rows {
		if len(row) != 2 || row[0].Tag == atom.Th && !isNumbers(row[0]) {
			return false
		}
		numbers := row[0]
		named := isGutter(numbers) || len(rows) == 1 && numbers.FindTag(atom.Pre) != nil
		if !isNumbers(numbers) || !named && (len(rows) == 1 || !isCodeCell(row[1])) {
			return false
		}
		coded = coded || named || row[1].Size.Text > 0
	}
	return coded
}

// isCodeCell reports whether a cell holds nothing but code.
func isCodeCell(cell *dom.Node) bool {
	return cell.Size.Text == 0 || strings.Contains(cell.Class, "code") || cell.FindNear(func(d *dom.Node) bool {
		return (d.Tag == atom.Code || d.Tag == atom.Pre) && d.Size.Text == cell.Size.Text
	}) != nil
}

// removeLineNumbers takes out the elements that number the lines of code, whatever they are called. They count
// up by one, each at the start of a line. Unlike numbers that are part of the code, some touch what follows.
func removeLineNumbers(block *dom.Node) {
	var numbers []*dom.Node
	atStart, touches, expected := true, false, 0
	var visit func(n *dom.Node) bool
	visit = func(n *dom.Node) bool {
		for child := n.First; child != nil; child = child.Next {
			if child.IsText() {
				first, _, _ := strings.Cut(child.Data, "\n")
				if atStart && strings.TrimSpace(first) != "" || strings.Contains(strings.TrimSpace(child.Data[len(first):]), "\n") {
					return false
				}
				atStart = atStart || len(first) < len(child.Data)
				continue
			}
			// The box beside a number holds that number's line.
			beside := len(numbers) > 0 && child.PrevElement() == numbers[len(numbers)-1]
			if beside && startsLine(child) {
				continue
			}
			atStart = atStart || child.Tag == atom.Br || startsLine(child)
			if only := child.First; atStart && only != nil && only == child.Last && only.IsText() && !startsLine(child) {
				number, err := strconv.Atoi(strings.TrimSpace(only.Data))
				if err != nil && only.HasWords() || err == nil && numbers != nil && number != expected {
					return false
				}
				if err == nil {
					numbers, expected, atStart = append(numbers, child), number+1, false
					touches = touches || child.Tag == atom.A || touchesCode(child.Next)
					continue
				}
			}
			if !visit(child) {
				return false
			}
		}
		return true
	}
	if visit(block) && touches && len(numbers) > 1 {
		for _, number := range numbers {
			number.Remove()
		}
	}
}

// touchesCode reports whether what follows a number is a box of its own, or starts with a letter.
func touchesCode(next *dom.Node) bool {
	for ; next != nil && !next.IsText(); next = next.First {
		if next.IsBlock() {
			return true
		}
	}
	return next != nil && next.Data != "" && isLetter(next.Data[0])
}
