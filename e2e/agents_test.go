package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// callTool calls one of the built-in server's tools, as the oldest clients do: with no handshake.
func (v visitor) callTool(tool, arguments string, headers ...string) *reply {
	v.t.Helper()
	return v.send(http.MethodPost, "/_agent/mcp",
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+`}}`,
		append([]string{"Content-Type: application/json", "Accept: application/json, text/event-stream"}, headers...)...,
	).want(http.StatusOK, "application/json")
}

func TestWhoCame(t *testing.T) {
	t.Parallel()
	const claude, gpt = "User-Agent: Claude-User (claude-code/2.1.238)", "User-Agent: Mozilla/5.0 (compatible; GPTBot/1.2)"
	heavy := page("Guide", "Short."+strings.Repeat("<span></span>", 400))
	s := startSite(t, startOrigin(t, routes{"/guide": serveHTML(heavy), "/AGENTS.md": serveHTML(heavy), "/nope": http.NotFound}), proxied(""))
	s.awaitCrawl(t)

	markdown := s.get("/guide", asMarkdown, claude)
	s.get("/llms.txt", claude)
	s.callTool("search", `{"query":"welcome"}`, claude)
	s.get("/_agent/pages", claude)
	s.get("/guide", asBrowser, gpt)
	s.get("/robots.txt", gpt)
	s.get("/guide.md", "User-Agent: Made-up/1")
	s.get("/guide", asBrowser)
	for _, path := range []string{"/llms-full.txt", "/llms-full.txt", "/AGENTS.md", "/.well-known/agent-card.json", "/nope"} {
		s.get(path, claude)
	}
	s.reload(t, siteBlock(proxied("")))
	s.score(t, "") // its own look at each path is not a want

	var answer struct {
		Sites []struct {
			Agents []struct {
				Agent           string
				Requests, Tools map[string]int
				TokensSaved     int `json:"tokens_saved"`
			}
			Missing map[string]int
		}
	}
	status := s.admin.get("/agent-ready/sites")
	if err := json.Unmarshal([]byte(status.body), &answer); err != nil {
		t.Fatal(err)
	}
	sent, _ := strconv.Atoi(markdown.field("X-Markdown-Tokens"))
	replaced, _ := strconv.Atoi(markdown.field("X-Original-Tokens"))
	want := map[string]map[string]int{
		"Claude-User": {"markdown": 1, "manifest": 1, "search": 1, "list_pages": 1, "saved": replaced - sent},
		"GPTBot":      {"html": 1, "robots": 1, "saved": 0},
		"other":       {"markdown": 1, "saved": replaced - sent},
	}
	for _, row := range answer.Sites[0].Agents {
		got := map[string]int{"saved": row.TokensSaved}
		maps.Copy(got, row.Requests)
		maps.Copy(got, row.Tools)
		if row.Agent != "agentready" && !maps.Equal(got, want[row.Agent]) {
			t.Errorf("%s asked for %v, want %v", row.Agent, got, want[row.Agent])
		}
		delete(want, row.Agent)
	}
	missing := map[string]int{"/llms-full.txt": 2, "/AGENTS.md": 1, "/.well-known/agent-card.json": 1}
	if len(want) > 0 || !maps.Equal(answer.Sites[0].Missing, missing) {
		status.errorf("want the agents %v too, and the missing paths %v", want, missing)
	}
	s.awaitMetric(t, 1, "agent_requests_total", `agent="GPTBot"`, `kind="html"`, `verified="false"`)
	s.awaitMetric(t, 1, "tool_calls_total", `agent="Claude-User"`, `tool="search"`)
	s.awaitMetric(t, float64(replaced-sent), "tokens_saved_total", `agent="Claude-User"`)
	s.awaitMetric(t, 2, "missing_requests_total", `path="/llms-full.txt"`)
}
