package e2e

import (
	"net/http"
	"testing"
)

const originRobots = "User-agent: *\nDisallow: /cart\n\nUser-agent: Bingbot\nDisallow: /drafts\nDisallow: /old.html\n"

func TestRobotsOfAnOriginThatIsDown(t *testing.T) {
	t.Parallel()
	s := startSite(t, nil, "agent_ready\nreverse_proxy 127.0.0.1:"+freePort(t))
	for _, path := range []string{"/robots.txt", "/", "/index.md", "/llms.txt", "/_agent/pages"} {
		s.get(path, asMarkdown).want(http.StatusBadGateway, "")
	}
}
