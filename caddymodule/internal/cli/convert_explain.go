package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"example.org/agentready/internal/markdown"
)

// writeDecisions lists what was kept, then what was dropped, the largest
// first. Elements with one selector and one reason share a row.
func writeDecisions(w io.Writer, decisions []markdown.Decision) {
	type row struct {
		markdown.Decision
		elements int
	}
	var rows []*row
	alike := map[[2]string]*row{}
	for _, d := range decisions {
		key := [2]string{d.Selector, d.Reason}
		if r := alike[key]; r != nil {
			r.Words += d.Words
			r.elements++
			continue
		}
		alike[key] = &row{d, 1}
		rows = append(rows, alike[key])
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(b.Words, a.Words) })

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\n\tWORDS\tSELECTOR\tWHY\tTEXT\n")
	for _, verdict := range []string{"kept", "dropped"} {
		for _, r := range rows {
			if r.Kept != (verdict == "kept") {
				continue
			}
			if r.elements > 1 {
				r.Reason += fmt.Sprintf(" (%d times)", r.elements)
			}
			fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\n", verdict, r.Words, r.Selector, r.Reason, r.Sample)
		}
	}
	_ = table.Flush()
}
