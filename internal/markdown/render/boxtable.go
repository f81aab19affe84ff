package render

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// ariaRows returns the cells of a table that is made of other elements with
// roles. It returns nil if n is none, or if some of its text is in no cell.
func ariaRows(n *dom.Node) (rows [][]*dom.Node) {
	if n.Role != "table" && n.Role != "grid" {
		return nil
	}
	var covered int32
	var visit func(n *dom.Node, inRow bool)
	visit = func(n *dom.Node, inRow bool) {
		for child := range n.Elements() {
			switch child.Role {
			case "table", "grid":
			case "row":
				rows = append(rows, nil)
				visit(child, true)
			case "cell", "gridcell", "columnheader", "rowheader":
				if inRow {
					rows[len(rows)-1] = append(rows[len(rows)-1], child)
					covered += child.Size.Text
				}
			default:
				visit(child, inRow)
			}
		}
	}
	visit(n, false)
	rows = slices.DeleteFunc(rows, func(row []*dom.Node) bool { return row == nil })
	if covered < n.Size.Text || len(rows) < 2 || len(rows[0]) < 2 || n.Role == "grid" && rows[0][0].Role != "columnheader" {
		return nil
	}
	return rows
}

// longestBoxCell is the most text of a box that counts as a cell without saying so.
const longestBoxCell = 60

// isBoxCell reports whether n holds one short line at most.
func isBoxCell(n *dom.Node) bool {
	return n.IsElement() && n.Size.Text <= longestBoxCell && n.HeadingLevel() == 0 && n.FindNear(func(d *dom.Node) bool {
		return d.HeadingLevel() > 0 || d.Tag == atom.Img || d.Tag == atom.Li || d.IsBlock() && d.Size.Text > 0 && d.Size.Text < n.Size.Text
	}) == nil
}

// boxCells returns the children of n, if they are all cells.
func boxCells(n *dom.Node) (cells []*dom.Node) {
	for child := n.First; child != nil; child = child.Next {
		if isBoxCell(child) {
			cells = append(cells, child)
		} else if child.IsElement() || child.HasWords() {
			return nil
		}
	}
	return cells
}

// isBoxRow reports whether a class lays n's children out as the columns of a row.
func isBoxRow(n *dom.Node) bool {
	return n.Tag == atom.Div && n.Size.Text > 0 && (strings.Contains(n.Class, "grid-cols-") || strings.Contains(n.Class, "table-row") || strings.HasSuffix(n.Class, "-row") && !n.HasClass("flex-row") ||
		strings.HasSuffix(n.Class, "_row") || n.HasClass("row", "tr") || strings.Contains(n.Style, "table-row"))
}

// boxRows returns the table that starts at first and is made of plain boxes, and the last box that it takes.
// It is a series of like rows, or one grid that states its columns.
func boxRows(first *dom.Node) (rows [][]*dom.Node, last *dom.Node) {
	if first.Class == "" && first.Style == "" || !isBoxRow(first) {
		return nil, nil
	}
	cells := boxCells(first)
	if len(cells) < 2 {
		return nil, nil
	}
	if columns := gridColumns(first); columns > 1 && len(cells) >= 3*columns && len(cells)%columns == 0 {
		// A list is set in a grid too, so it takes figures to make a table.
		rows = slices.Collect(slices.Chunk(cells, columns))
		if figures(rows) < len(cells)/3 || figures(rows[:1]) == columns {
			return nil, nil
		}
		return rows, first
	}
	// A series that is no table is looked at from its start only.
	if before := first.PrevElement(); before != nil && isBoxRow(before) && len(boxCells(before)) == len(cells) {
		return nil, nil
	}
	links := int32(0)
	for row := first; row != nil && isBoxRow(row); row = row.NextElement() {
		its := boxCells(row)
		if len(its) != len(cells) {
			break
		}
		rows, last, links = append(rows, its), row, links+row.Size.Links
		if row.Next != nil && row.Next.HasWords() {
			break
		}
	}
	if len(rows) < 2 || len(rows)*len(cells) < 6 || int(links) >= len(rows)*len(cells) {
		return nil, nil
	}
	return rows, last
}

// gridColumns returns the number in Tailwind's class for a grid, unless that depends on the screen's width.
func gridColumns(n *dom.Node) int {
	_, rest, _ := strings.Cut(n.Class, "grid-cols-")
	number, _, _ := strings.Cut(rest, " ")
	if columns, err := strconv.Atoi(number); err == nil && !strings.Contains(n.Class, ":grid-cols-") {
		return columns
	}
	return 0
}

// figures counts the cells that have a digit.
func figures(rows [][]*dom.Node) (count int) {
	for _, cell := range slices.Concat(rows...) {
		if strings.ContainsAny(cell.Text(), "0123456789") {
			count++
		}
	}
	return count
}
