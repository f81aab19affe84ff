package usage

import (
	"fmt"
	"strings"
	"testing"
)

func TestIdentify(t *testing.T) {
	const chrome = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36"
	for userAgent, want := range map[string]string{
		"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; ChatGPT-User/1.0; +https://openai.com/bot": "ChatGPT-User",
		"Claude-User (claude-code/2.1.238; +https://support.anthropic.com/)":                                        "Claude-User",
		"gptbot": "GPTBot", "NotGPTBot/1": Other, "Google-Extended": Other, chrome: Other, "": Other,
		strings.Repeat("x", 99) + "GPTBot": Other,
	} {
		if got := Identify("", userAgent); got != (Agent{Name: want}) {
			t.Errorf("%q is %+v, want %s", userAgent, got, want)
		}
	}
	if got := Identify("bot.example", "GPTBot"); got != (Agent{Name: "bot.example", Verified: true}) {
		t.Errorf("a verified agent is %+v", got)
	}
	if allocations := testing.AllocsPerRun(10, func() { Identify("", chrome) }); allocations > 0 {
		t.Errorf("a browser costs %v allocations", allocations)
	}
}

func TestTablesAreBounded(t *testing.T) {
	counter := New()
	for i := range 1000 {
		counter.Request(Agent{Name: fmt.Sprint("bot", i, ".example"), Verified: true}, "markdown", 2)
		counter.Missing(fmt.Sprint("/.well-known/guess", i))
	}
	counter.Missing("/llms-full.txt")

	counts, saved := counter.Counts(), uint64(0)
	for _, row := range counts.Agents {
		saved += row.TokensSaved
	}
	if len(counts.Agents) != maxVerified+1 || saved != 2000 {
		t.Errorf("%d agents saved %d tokens", len(counts.Agents), saved)
	}
	if len(counts.Missing) != maxUnlisted+2 || counts.Missing[Other] != 1000-maxUnlisted || counts.Missing["/llms-full.txt"] != 1 {
		t.Errorf("missing: %v", counts.Missing)
	}
}

func TestIsDiscovery(t *testing.T) {
	for path, want := range map[string]bool{
		"/llms.txt": true, "/.well-known/new-thing.json": true,
		"/guide": false, "/.well-known/acme-challenge/token": false, "/.well-known/shell.php": false, "/.well-known/\x1b[2J": false,
	} {
		if IsDiscovery(path) != want {
			t.Errorf("%q: want %v", path, want)
		}
	}
}
