package edition

import (
	"slices"
	"strings"
	"testing"
)

func TestOf(t *testing.T) {
	for _, tt := range []struct{ path, declared, language, version string }{
		{path: "/de/a", declared: "de-DE", language: "de"},
		{path: "/de/a", language: "de"},
		{path: "/book/pt_BR/a", declared: "en", language: "pt-BR"},
		{path: "/it/a", declared: "en", language: "en"},
		{path: "/hi-fi/a", declared: "en", language: "en"},
		{path: "/go/a"},
		{path: "/de"},
		{path: "/en/3.11/a", language: "en", version: "3.11"},
		{path: "/docs/15/a", version: "15"},
		{path: "/v2/", version: "v2"},
		{path: "/products/15/reviews"},
		{path: "/2026/05/a"},
		{path: "/releases/1.2"},
	} {
		if got := Of(tt.path, tt.declared); got.Language != tt.language || got.Version != tt.version {
			t.Errorf("%+v: got %+v", tt, got)
		}
	}
}

func TestVersionsSortNewestReleaseFirst(t *testing.T) {
	want := strings.Split(",stable,latest,v10,3.11,3.9,2.x,next", ",")
	if got := slices.SortedFunc(slices.Values(slices.Sorted(slices.Values(want))), CompareVersions); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
