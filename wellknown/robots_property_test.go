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
	allow bool
	// markdown says that the rule spells out ".md" in a path.
	markdown bool
	length   int
	expr     *regexp.Regexp
}

var (
	judgeLine     = regexp.MustCompile(`(?im)^[ \t]*(user-agent|allow|disallow)[ \t]*:[ \t]*([^#\s]*)`)
	judgeMarkdown = regexp.MustCompile(`^[^?]*\.md([*?$]|$)`)
	judgeExprs    = map[string]*regexp.Regexp{}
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
			byAgent[agent] = append(byAgent[agent], judgeRule{allow: key == "allow", markdown: judgeMarkdown.MatchString(value), length: len(value), expr: judgeExprs[value]})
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

// invites reports whether the owner has allowed a URL as Markdown.
func (j judge) invites(url string) bool {
	return slices.ContainsFunc(j, func(rule judgeRule) bool { return rule.allow && rule.markdown && rule.expr.MatchString(url) })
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
	result := policy.Merge([]byte(origin), wellknown.RobotsOptions{Twins: true})
	merged := string(result.Document.Bytes())
	for _, crawler := range []string{"GPTBot", "CCBot", "Other", "Unnamed"} {
		before, after := newJudge(origin, crawler), newJudge(merged, crawler)
		broken := func(url, promise string) {
			t.Helper()
			t.Fatalf("%s for %s: %s\n--- origin\n%s\n--- merged\n%s", url, crawler, promise, strings.ReplaceAll(origin, "\r", "\n"), merged)
		}
		for range 40 {
			path, query := g.page(), g.query()
			page, itsTwin := path+query, twin.Of(path)+query
			for _, url := range []string{page, itsTwin, g.pick(path+"x", path+".mdx", path+"index.html.md") + query} {
				was, is := before.open(url) && !slices.Contains(disallow, crawler), after.open(url)
				if mayClose := strings.Contains(url, ".md?") || strings.HasSuffix(url, ".md"); is && !was || was && !is && !mayClose {
					broken(url, "access changed")
				}
			}
			// The twin of /index is the folder's first, so the folder's Allow counts.
			owned := twin.Pages(twin.Of(path))[0] == path || !before.open(twin.Pages(twin.Of(path))[0]+query)
			if owned && !before.open(page) && after.open(itsTwin) && !before.invites(itsTwin) {
				broken(itsTwin, "the twin of a closed page is open")
			}
			if after.open(page) && !after.open(itsTwin) && !result.ClosesTwin(page) {
				broken(itsTwin, "a closed twin would be listed")
			}
			if after.open(page) && before.open(itsTwin) {
				open++
				if !after.open(itsTwin) {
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
	summary := fmt.Sprintf("%d of %d open twins of open pages were closed", lost, open)
	// Most are lost to a wildcard Allow that names part of "index.md", which these files are full of.
	if t.Log(summary); lost*1000 > open*15 {
		t.Error("that is over 1.5%")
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
