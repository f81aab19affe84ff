package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

const (
	// maxSpan is the most columns that one cell may cover.
	maxSpan = 50
	// maxRepeated is the longest cell that is repeated in each place it spans.
	maxRepeated = 200
	// placeSize is what a place in the grid takes in memory, besides its text.
	placeSize = 16
)

func (w *writer) table(n *dom.Node) {
	rows := tableRows(n)
	if len(rows) == 2 && len(rows[0]) == 1 && isCodeTable(rows[1:]) {
		// The first row names the file.
		w.block(rows[0][0])
		rows = rows[1:]
	}
	switch {
	case isCodeTable(rows):
		if pre := rows[0][1].FindTag(atom.Pre); pre != nil && len(rows) == 1 {
			w.codeBlock(pre)
			return
		}
		for _, row := range rows {
			row[0].Remove()
		}
		w.codeBlock(n)
	case n.HasClass("diff") && len(rows) == 1 && len(rows[0]) == 1:
		w.codeBlock(n)
	case w.flat == "" && isLayout(n, rows):
		w.block(n)
	default:
		for child := range n.Elements() {
			if child.Tag == atom.Caption {
				w.label(child)
			}
		}
		if w.flush(); w.flat != "" {
			w.flatTable(rows)
		} else {
			w.paragraph(w.joinGrid(w.grid(rows)))
		}
	}
}

func tableRows(n *dom.Node) (rows [][]*dom.Node) {
	var footer [][]*dom.Node
	for child := range n.Elements() {
		switch child.Tag {
		case atom.Thead, atom.Tbody:
			rows = append(rows, tableRows(child)...)
		case atom.Tfoot:
			footer = append(footer, tableRows(child)...)
		case atom.Tr:
			var row []*dom.Node
			for cell := range child.Elements() {
				if cell.Tag == atom.Td || cell.Tag == atom.Th {
					row = append(row, cell)
				}
			}
			if row != nil {
				rows = append(rows, row)
			}
		}
	}
	return append(rows, footer...)
}

// isLayout reports whether a table arranges a page instead of relating data.
func isLayout(n *dom.Node, rows [][]*dom.Node) bool {
	if n.Role == "presentation" || n.Role == "none" || len(rows) == 0 {
		return true
	}
	const article = 1000
	wide, headed, structured := 0, false, false
	for _, row := range rows {
		if len(row) > 1 {
			wide++
		}
		for _, cell := range row {
			headed = headed || cell.Tag == atom.Th || cell.Parent.Parent.Tag == atom.Thead
			structured = structured || cell.Size.Text > article && 2*cell.Size.Text > n.Size.Text ||
				cell.Find(func(d *dom.Node) bool { return d.Tag == atom.Table || d.Tag == atom.H1 || d.Tag == atom.H2 }) != nil
		}
	}
	if headed {
		return len(rows) == 1 && wide == 0
	}
	if len(rows) == 1 {
		structured = structured || 2*n.Size.Link > n.Size.Text || rows[0][0].Parent.Find(func(d *dom.Node) bool { return d.IsBlock() && d.Tag != atom.Td }) != nil
	}
	return wide == 0 || structured
}

// flatTable writes a table inside a cell, a row to a line.
func (w *writer) flatTable(rows [][]*dom.Node) {
	for _, row := range rows {
		w.flush()
		for i, cell := range row {
			if i > 0 {
				w.text(" / ")
			}
			w.children(cell)
		}
	}
	w.flush()
}

// grid returns each row's cells as Markdown, with a spanning cell in every place it covers.
func (w *writer) grid(rows [][]*dom.Node) (grid [][]string) {
	type spanning struct {
		text string
		rows int
	}
	var above []spanning
	headers := 0
	// What the grid takes is given back, since its text is charged again as a block.
	defer func(room int) {
		if w.room >= 0 {
			w.room = room
		}
	}(w.room)
	var row []string
	for _, cells := range rows {
		row = row[:0]
		added := 0
		inherit := func() {
			for len(row) < len(above) && above[len(row)].rows > 0 {
				above[len(row)].rows--
				row = append(row, above[len(row)].text)
			}
		}
		for _, cell := range cells {
			inherit()
			text, repeat := w.cell(cell), ""
			if len(text) <= maxRepeated {
				repeat = text
			}
			columns := span(cell, "colspan", maxSpan)
			if w.room -= len(text) + (columns-1)*placeSize; w.room < 0 {
				return nil
			}
			added += columns
			for i := range columns {
				if len(above) == len(row) {
					above = append(above, spanning{})
					w.room -= 2 * placeSize
				}
				above[len(row)] = spanning{repeat, span(cell, "rowspan", len(rows)) - 1}
				// A cell that is a whole row is a subheading, which reads best once.
				if i > 0 && len(cells) == 1 {
					text = ""
				} else if i > 0 {
					text = repeat
				}
				row = append(row, text)
			}
		}
		for inherit(); len(row) < len(above); inherit() {
			row = append(row, "")
		}
		if w.room -= (len(row) - added) * placeSize; w.room < 0 {
			return nil
		}
		if !slices.ContainsFunc(row, func(text string) bool { return text != "" }) && (len(grid) > 0 || cells[0].Tag != atom.Th) {
			continue
		}
		if len(grid) == 1 && headers == 1 && cells[0].Parent.Parent.Tag == atom.Thead {
			grid[0] = mergeHeaders(grid[0], slices.Clone(row))
			continue
		}
		if grid = append(grid, slices.Clone(row)); cells[0].Parent.Parent.Tag == atom.Thead {
			headers++
		}
	}
	return grid
}

// mergeHeaders joins two header rows, since Markdown has only one.
func mergeHeaders(upper, lower []string) []string {
	for i, text := range upper {
		if text != lower[i] && len(text) <= maxRepeated {
			lower[i] = strings.TrimSpace(text + " " + lower[i])
		} else if text != lower[i] {
			lower[i] = text
		}
	}
	return lower
}

func span(cell *dom.Node, key string, limit int) int {
	if value := cell.Attr(key); value != "" {
		count, _ := strconv.Atoi(value)
		return max(1, min(count, limit))
	}
	return 1
}

func (w *writer) cell(n *dom.Node) string {
	outer := w.style
	if n.Parent.Parent.Tag == atom.Thead {
		w.style |= inHeading
	}
	markdown, _ := w.oneLine(cellBreak, func() {
		w.children(n)
		if w.line.hasText() {
			return
		}
		// The name of an icon may be on a wrapper or on the cell itself.
		if named := n.Find(func(d *dom.Node) bool { return iconName(d) != "" }); named != nil {
			w.icon(named)
		} else {
			w.icon(n)
		}
		if drawn := cmp.Or(n.Find(func(d *dom.Node) bool { return iconSign(d) != "" }), n); !w.line.hasText() {
			w.text(iconSign(drawn))
		}
		if !w.line.hasText() && n.Tag != atom.Th && n.Role != "columnheader" {
			w.unnamedIcon(n)
		}
	})
	w.style = outer
	return strings.ReplaceAll(markdown, "|", `\|`)
}

// joinGrid writes a table without padding, and without columns that are empty throughout.
func (w *writer) joinGrid(grid [][]string) string {
	var filled []bool
	size := 0
	for _, row := range grid {
		for i, text := range row {
			if i == len(filled) {
				filled = append(filled, false)
			}
			filled[i] = filled[i] || text != ""
			size += len(text)
		}
	}
	if size == 0 {
		return ""
	}
	if size += 3 * len(filled) * len(grid); size > w.room {
		w.room = -1
		return ""
	}
	var out strings.Builder
	out.Grow(size + 6*len(filled) + 2*len(grid))
	for r, row := range grid {
		columns := 0
		for i := range filled {
			if !filled[i] {
				continue
			}
			columns++
			out.WriteString("| ")
			if i < len(row) && row[i] != "" {
				out.WriteString(row[i])
				out.WriteByte(' ')
			}
		}
		out.WriteString("|\n")
		if r == 0 {
			out.WriteString(strings.Repeat("| --- ", columns) + "|\n")
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}
