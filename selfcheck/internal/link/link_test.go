package link

import (
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for field, want := range map[string][]Link{
		`</a>; rel=x`: {{Target: "/a", Rels: []string{"x"}}},
		`</a,b;c> ;REL = "X  y";Type="Text/Plain"`: {{Target: "/a,b;c", Rels: []string{"x", "y"}}},
		`</a>; title="\", </b>; rel=y"; rel=x`:     {{Target: "/a", Rels: []string{"x"}}},
		`</a>; nopush; rel=x; rel=y,, </b>`:        {{Target: "/a", Rels: []string{"x"}}, {Target: "/b"}},
		`</a>; rel="x`:                             {{Target: "/a", Rels: []string{"x"}}},
		`/a; rel=x`:                                nil,
		`</a; rel=x`:                               nil,
	} {
		if got := Parse([]string{field}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", field, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`</a>; rel="x y"; title="\"", </b>; rel=z`)
	f.Fuzz(func(t *testing.T, field string) {
		for _, l := range Parse([]string{field}) {
			if !strings.Contains(field, "<"+l.Target+">") {
				t.Errorf("target %q is not in %q", l.Target, field)
			}
		}
	})
}
