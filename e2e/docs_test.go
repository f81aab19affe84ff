package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func manual(t testing.TB) []string {
	t.Helper()
	pages, err := filepath.Glob("../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(pages, "../README.md", "../CHANGELOG.md")
}

var fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// filesInTheManual are those that its Caddyfiles name.
var filesInTheManual = map[string]string{
	"docs/index.md":   "# Home\n",
	"agent-card.json": agentCard,
	"llms.txt":        "# Shop\n\n- [Home](https://example.com/)\n",
}

func enclose(opening, block string) string {
	return opening + " {\n\t" + strings.ReplaceAll(strings.TrimSpace(block), "\n", "\n\t") + "\n}\n"
}

func TestEveryCaddyfileInTheManualLoads(t *testing.T) {
	t.Parallel()
	// A load finds the browser and does not start it.
	programs := t.TempDir()
	if err := os.WriteFile(filepath.Join(programs, "chromium"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	loaded := 0
	for _, name := range manual(t) {
		for _, block := range fencedBlock.FindAllStringSubmatch(readFile(t, name), -1) {
			language, text := block[1], block[2]
			if language != "caddyfile" {
				if language == "" && strings.Contains(text, "agent_ready") && !strings.Contains(text, "<") && strings.Contains(text, "{\n") {
					t.Errorf("%s has a Caddyfile that is not marked as one:\n%s", name, text)
				}
				continue
			}
			loaded++
			// An excerpt is put in the blocks that it belongs in.
			switch first, _, _ := strings.Cut(text, " "); first {
			case "web_bot_auth", "markdown", "selfcheck":
				text = enclose("example.com", enclose("agent_ready", text))
			case "agent_ready":
				text = enclose("example.com", text)
			}
			t.Run(filepath.Base(name), func(t *testing.T) {
				t.Parallel()
				s := prepareCaddy(t, setup{files: filesInTheManual})
				writeFiles(t, s.dir, map[string]string{"Caddyfile": text})
				validate := s.command("validate")
				validate.Env = append(validate.Env, "PATH="+programs)
				if printed, err := validate.CombinedOutput(); err != nil || strings.Contains(string(printed), "not formatted") {
					t.Errorf("%s\n%s", text, printed)
				}
			})
		}
	}
	if loaded == 0 {
		t.Error("no Caddyfile was found")
	}
}

var (
	relativeLink = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]+))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
	inlineCode   = regexp.MustCompile("`[^`\n]*`")
)

func TestLinksInTheManualResolve(t *testing.T) {
	for _, name := range manual(t) {
		prose := inlineCode.ReplaceAllString(fencedBlock.ReplaceAllString(readFile(t, name), ""), "")
		for _, link := range relativeLink.FindAllStringSubmatch(prose, -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			found := exists(target)
			if found && link[2] != "" {
				found = false
				for _, title := range heading.FindAllStringSubmatch(readFile(t, target), -1) {
					found = found || strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == link[2]
				}
			}
			if !found {
				t.Errorf("%s: %s leads nowhere", name, link[0])
			}
		}
	}
}

// The README's first screen, on free ports.
func TestExample(t *testing.T) {
	t.Parallel()
	s := prepareCaddy(t, setup{})
	if err := os.CopyFS(filepath.Join(s.dir, "examples"), os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	writeFiles(t, s.dir, map[string]string{
		s.configFile(): strings.NewReplacer("8080", s.port, "8081", freePort(t)).Replace(readFile(t, "../examples/Caddyfile")),
	})
	s.start(t)
	s.awaitCrawl(t)
	site := s.at("http://localhost:" + s.port)
	site.get("/prices", asMarkdown).markdown().has("| City | €4 | €15 | €60 |")
	site.get("/llms.txt").want(http.StatusOK, "text/plain").has("# Riverside Cycles")
	wantScore(t, s.score(t, "").Sites[0], site.base, 11, 14)
}
