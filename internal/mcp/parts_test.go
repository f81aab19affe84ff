package mcp

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPartsEndAtHeadingsOutsideCode(t *testing.T) {
	prose := strings.Repeat("Some words.\n\n", partBytes/20)
	code := "````sh\n" + strings.Repeat("```\n\n# comment\n", partBytes/10) + "````\n"
	body := prose + "## Next\n\n" + code + "\nThe end.\n"
	parts := splitParts([]byte(body))
	if len(parts) != 3 || parts[0] != (part{end: len(prose)}) || parts[1].openFence != "````" || parts[2].openFence != "" {
		t.Errorf("parts %+v", parts)
	}
}

func FuzzSplitParts(f *testing.F) {
	f.Add("日本語")
	f.Add("# a\n\n```\nb\n")
	f.Fuzz(func(t *testing.T, unit string) {
		body := strings.Repeat(unit, 3*partBytes/(len(unit)+1))
		end := 0
		for _, p := range splitParts([]byte(body)) {
			if p.start != end || p.end-p.start > partBytes || utf8.ValidString(body) && !utf8.ValidString(body[p.start:p.end]) {
				t.Fatalf("part %+v after %d", p, end)
			}
			end = p.end
		}
		if end != len(body) {
			t.Errorf("the parts end at %d of %d", end, len(body))
		}
	})
}
