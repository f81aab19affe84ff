package robots_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"example.org/agentready/internal/robots"
)

func TestAllowed(t *testing.T) {
	const all = "User-agent: *\n"
	for _, tc := range []struct {
		name, file   string
		open, closed []string
	}{
		{name: "empty", open: []string{"/", "/a"}},
		{name: "prefix", file: all + "Disallow: /a", open: []string{"/", "/A"}, closed: []string{"/a", "/ab?c"}},
		{name: "empty rule", file: all + "Disallow:", open: []string{"/"}},
		{name: "robots.txt is always open", file: all + "Disallow: /", open: []string{"/robots.txt"}, closed: []string{"", "/"}},
		{name: "longest wins", file: all + "Allow: /a/b\nDisallow: /a", open: []string{"/a/b"}, closed: []string{"/a/c"}},
		{name: "tie goes to allow", file: all + "Allow: /a\nDisallow: /a", open: []string{"/a"}},
		{name: "wildcard and end", file: all + "Disallow: /*.php$", open: []string{"/a.php?x"}, closed: []string{"/a.php.php"}},
		{name: "named group replaces *", file: all + "Disallow: /a\nUser-agent: gptbot/1.2\nDisallow: /b", open: []string{"/a"}, closed: []string{"/b"}},
		{name: "whole token", file: "User-agent: GPT\nUser-agent: GPTBot-2\nDisallow: /", open: []string{"/"}},
		{name: "groups merge", file: all + "Disallow: /a\n" + all + "Disallow: /b", closed: []string{"/a", "/b"}},
		{name: "only rules end a list of agents", file: "User-agent: GPTBot\nCrawl-delay: 1\n\nUser-agent: b\nDisallow: /", closed: []string{"/"}},
		{name: "stray rules", file: "Disallow: /\n" + all, open: []string{"/"}},
		{name: "typos", file: "user agent : * # all\nDISALOW /a # no", closed: []string{"/a"}},
		{name: "escapes", file: all + "Disallow: /é\nDisallow: /%7ea\nDisallow: /x%2fy\nDisallow: /%2A", open: []string{"/x/y", "/b"}, closed: []string{"/%c3%a9", "/~a", "/x%2Fy", "/*"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			file := robots.Parse([]byte(tc.file))
			for _, path := range slices.Concat(tc.open, tc.closed) {
				if got := file.Allowed("GPTBot", path); got != slices.Contains(tc.open, path) {
					t.Errorf("Allowed(%q) = %v", path, got)
				}
			}
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "User-agent: *\nCrawl-delay: 0.5\nContent-signal: /blog/ Search = yes,ai-train=no\nDisallow: /a\nSitemap: https://example.com/s.xml\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, "\ufeff" + clean, utf16, strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
	} {
		file := robots.Parse([]byte(text))
		group := file.For("any")
		if group.Allowed("/a") || group.CrawlDelay != time.Second/2 || len(file.Lines) != 5 ||
			group.Signals[0].String() != "/blog/ search=yes, ai-train=no" ||
			!slices.Equal(file.Sitemaps, []string{"https://example.com/s.xml"}) {
			t.Errorf("Parse(%q) = %+v", text, file)
		}
	}
}

func TestWildcardGroupDoesNotOptOutOfTraining(t *testing.T) {
	if !robots.Parse([]byte("User-agent: *\nDisallow: /")).Allowed(robots.TrainingOptOut, "/") {
		t.Error("the * group applied")
	}
}

func TestWhollyBlocked(t *testing.T) {
	for rules, want := range map[string]bool{
		"Disallow: /": true, "Disallow: *": true, "Disallow: /*$": true, "Disallow: /*\nAllow: /": true,
		"Disallow: /$": false, "Disallow:": false, "Disallow: /\nAllow: /": false, "Disallow: /\nAllow: /a": false,
	} {
		if got := robots.Parse([]byte("User-agent: *\n" + rules)).For("*").WhollyBlocked(); got != want {
			t.Errorf("%q: got %v", rules, got)
		}
	}
}

func TestSignalAt(t *testing.T) {
	signals := []robots.Signal{robots.ParseSignal("/blog/ ai-train=yes"), robots.ParseSignal("search=yes, ai-train=no")}
	for path, want := range map[string]string{"/": "search=yes, ai-train=no", "/blog/a": "ai-train=yes, search=yes"} {
		if got := robots.SignalAt(signals, path).String(); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestAICrawlersHaveUsableTokens(t *testing.T) {
	seen := map[string]bool{}
	for _, crawler := range robots.AICrawlers {
		token := robots.Token(crawler.Token)
		if !strings.EqualFold(token, crawler.Token) || seen[token] {
			t.Errorf("%s is listed twice, or is read as %q", crawler.Token, token)
		}
		seen[token] = true
	}
}

func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nContent-Signal: /a search=yes\nDisallow: /*a*b$\nAllow: /%41\n", "/xaab")
	f.Fuzz(func(t *testing.T, text, path string) {
		path = robots.NormalizePath(path)
		if again := robots.NormalizePath(path); again != path {
			t.Fatalf("normalizing %q again gives %q", path, again)
		}
		for _, group := range robots.Parse([]byte(text)).Groups {
			if header := robots.SignalAt(group.Signals, path).String(); strings.ContainsAny(header, "\r\n\x00") {
				t.Errorf("signal %q is no header value", header)
			}
			for _, rule := range group.Rules {
				expr, err := regexp.Compile("^" + strings.NewReplacer(`\*`, ".*", `\$`, "$").Replace(regexp.QuoteMeta(rule.Pattern)))
				if err == nil && rule.Matches(path) != expr.MatchString(path) {
					t.Errorf("%q on %q: got %v", rule.Pattern, path, rule.Matches(path))
				}
			}
		}
	})
}
