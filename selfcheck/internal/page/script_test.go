package page_test

import (
	"testing"

	"example.org/agentready/selfcheck/internal/page"
)

var commented = map[string]string{
	"a; /* b */ c":            "a;   c",
	"a() // b\nc":             "a()  c",
	"/* a *//* b */c":         "  c",
	"a = b / c; /* it's */ d": "a = b / c;   d",
	"a = /[/']/; // b":        "a = /[/']/;  ",
	"a; /* never closed":      "a;  ",
}

func TestWithoutComments(t *testing.T) {
	for script, want := range commented {
		if got := page.WithoutComments(script); got != want {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
	}
	for _, script := range []string{`a("\" // b")`, "a(`\n// b`)", `a(/ \/* /)`, "a(`${b ? `https://c/*` : d}`)"} {
		if got := page.WithoutComments(script); got != script {
			t.Errorf("%q became %q", script, got)
		}
	}
}

func FuzzWithoutComments(f *testing.F) {
	for script := range commented {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if got := page.WithoutComments(script); len(got) > len(script) {
			t.Errorf("%q grew to %q", script, got)
		}
	})
}
