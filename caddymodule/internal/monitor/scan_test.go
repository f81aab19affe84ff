package monitor

import (
	"strings"
	"testing"

	"example.org/agentready/selfcheck"
)

func TestCompareShowsWhatTheModuleAdded(t *testing.T) {
	const pass, fail = selfcheck.Pass, selfcheck.Fail
	without := &selfcheck.Report{Score: new(33), Passed: 1, Counted: 3, Checks: []selfcheck.Check{
		{ID: "sitemap", Status: fail}, {ID: "auth-md", Status: pass}, {ID: "webmcp", Status: fail, Fix: "Write a script."},
	}}
	compare(without, &selfcheck.Report{Score: new(34), Checks: []selfcheck.Check{
		{ID: "sitemap", Status: pass}, {ID: "auth-md", Status: fail}, {ID: "webmcp", Status: fail, Fix: "Add the option."},
	}})
	var out strings.Builder
	if err := without.Write(&out, selfcheck.Markdown); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"With it the score is 34. It adds sitemap. It loses auth-md.", "Add the option."} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
