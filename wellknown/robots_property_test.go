package wellknown_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.org/agentready/internal/twin"
	"example.org/agentready/wellknown"
)

// The judge is RFC 9309 written afresh with regular expressions, sharing no
// code with the parser and the matcher that the merge uses.
type judge []judgeRule

type judgeRule struct {
	allow  bool
	length int
	expr   *regexp.Regexp
}

var (
	judgeLine  = regexp.MustCompile(`(?im)^[ \t]*(user-agent|allow|disallow)[ \t]*:[ \t]*([^#\s]*)`)
	judgeExprs = map[string]*regexp.Regexp{}
)

func newJudge(file, crawler string) judge {
	byAgent := map[string]judge{}
	var agents []string
	inRules := false
	for _, line := range judgeLine.FindAllStringSubmatch(strings.ReplaceAll(file, "\r", "\n"), -1) {
		key, value := strings.ToLower(line[1]), line[2]
		if key == "user-agent" {
			if inRules {
				agents, inRules = nil, false
			}
			agent, _, _ := strings.Cut(strings.ToLower(value), "/")
			agents = append(agents, agent)
			if byAgent[agent] == nil {
				byAgent[agent] = judge{}
			}
			continue
		}
		if inRules = true; value == "" {
			continue
		}
		if judgeExprs[value] == nil {
			judgeExprs[value] = regexp.MustCompile("^" + strings.NewReplacer(`\*`, ".*", `\$`, "$").Replace(regexp.QuoteMeta(value)))
		}
		for _, agent := range agents {
			byAgent[agent] = append(byAgent[agent], judgeRule{allow: key == "allow", length: len(value), expr: judgeExprs[value]})
		}
	}
	if rules, named := byAgent[strings.ToLower(crawler)]; named {
		return rules
	}
	return byAgent["*"]
}

func (j judge) open(url string) bool {
	open, longest := true, -1
	for _, rule := range j {
		if (rule.length > longest || rule.length == longest && rule.allow) && rule.expr.MatchString(url) {
			open, longest = rule.allow, rule.length
		}
	}
	return open
}

type dice struct{ *rand.Rand }

func (g dice) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g dice) page() string {
	return g.pick("/", "/", "/a/", "/a/", "/pub/", "/a/pub/") + g.pick("", "", "a", "x", "index", "img") + g.pick("", "", "", ".html", ".html", ".php")
}

func (g dice) query() string { return g.pick("", "", "", "?", "?x", "?a=x.html", "?f=a.md") }

// pattern damages a URL, so that rules often match pages, twins and each other.
func (g dice) pattern() string {
	url := g.page()
	if g.IntN(4) == 0 {
		url = twin.Of(url)
	}
	url += g.query()
	if g.IntN(2) == 0 {
		url = url[:1+g.IntN(len(url))]
	}
	for range g.IntN(3) {
		from := g.IntN(len(url) + 1)
		url = url[:from] + "*" + url[from+g.IntN(len(url)-from+1):]
	}
	return url + g.pick("", "", "$")
}

func (g dice) file() string {
	var lines []string
	for range g.IntN(4) {
		for range g.IntN(3) {
			lines = append(lines, "User-agent: "+g.pick("*", "*", "GPTBot", "gptbot/1.0", "CCBot", "Other"))
		}
		lines = append(lines, g.pick("", "# note", "Crawl-delay: 1", "Content-Signal: ai-train=yes", "Disallow:"))
		for range g.IntN(7) {
			lines = append(lines, g.pick("Allow: ", "Disallow: ", "disallow:")+g.pattern())
		}
	}
	return strings.Join(lines, g.pick("\n", "\r\n", "\r"))
}

// checkPromise reports how many twins were rightly open, and how many of those the merge closed.
func checkPromise(t *testing.T, g dice, origin string) (open, lost int) {
	t.Helper()
	disallow := [][]string{nil, nil, {"GPTBot"}, {"GPTBot", "CCBot"}}[g.IntN(4)]
	policy, err := wellknown.NewRobotsPolicy([][]string{nil, {"ai-train=no"}, {"off"}}[g.IntN(3)], disallow)
	if err != nil {
		t.Fatal(err)
	}
	merged := string(policy.Merge([]byte(origin), wellknown.RobotsOptions{Twins: true}).Document.Bytes())
	for _, crawler := range []string{"GPTBot", "CCBot", "Other", "Unnamed"} {
		before, after := newJudge(origin, crawler), newJudge(merged, crawler)
		for range 60 {
			page, query := g.page(), g.query()
			path := g.pick(page, page+"x", twin.Of(page), twin.Of(page), strings.TrimSuffix(page, ".html")+".md", page+"index.html.md", page+".mdx")
			want := before.open(path+query) && !slices.Contains(disallow, crawler)
			for _, source := range twin.Pages(path) {
				want = want && before.open(source+query)
			}
			got := after.open(path + query)
			mayClose := strings.HasSuffix(path, ".md") || strings.HasSuffix(query, ".md")
			if got && !want || !got && want && !mayClose {
				t.Fatalf("%s for %s: open = %v\n--- origin\n%s\n--- merged\n%s", path+query, crawler, got, strings.ReplaceAll(origin, "\r", "\n"), merged)
			}
			if want && path == twin.Of(page) {
				open++
				if !got {
					lost++
				}
			}
		}
	}
	return open, lost
}

func TestMergeKeepsAccessAndClosesTwins(t *testing.T) {
	g := dice{rand.New(rand.NewPCG(9309, 1))}
	open, lost := 0, 0
	for range 3000 {
		o, l := checkPromise(t, g, g.file())
		open, lost = open+o, lost+l
	}
	summary := fmt.Sprintf("%d of %d twins whose pages are all open were closed", lost, open)
	if t.Log(summary); lost*200 > open {
		t.Error("that is over 0.5%")
	}
}

func FuzzMergeKeepsAccessAndClosesTwins(f *testing.F) {
	f.Add(uint64(1))
	f.Fuzz(func(t *testing.T, seed uint64) {
		g := dice{rand.New(rand.NewPCG(seed, 2))}
		clear(judgeExprs)
		checkPromise(t, g, g.file())
	})
}
