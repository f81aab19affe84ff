package site

import (
	"context"
	"net/http"
	"strings"

	"example.org/agentready/caddymodule/internal/usage"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/product"
	"example.org/agentready/negotiate"
)

func (s *Site) countToolCall(ctx context.Context, tool string) {
	s.config.Usage.ToolCall(callerOf(ctx).agent, tool)
}

func (s *Site) countAnswer(req *Request) {
	switch decision := &req.Decision; decision.Outcome {
	case negotiate.OutcomeMarkdown, outcomeRobots, outcomeManifest:
		s.config.Usage.Request(req.agent, string(decision.Outcome), decision.OriginalTokens-decision.Tokens)
	case negotiate.OutcomeHTML, negotiate.OutcomeFallback:
		// Of the clients that take HTML without a name, most are people.
		if req.agent.Name != usage.Other || req.agent.Verified || decision.Outcome == negotiate.OutcomeFallback {
			s.config.Usage.Request(req.agent, string(negotiate.OutcomeHTML), 0)
		}
	}
}

// looksUp reports whether an agent is looking for a discovery document. Our own scans look for all of them.
func (req *Request) looksUp() bool {
	return usage.IsDiscovery(req.URL.Path) && req.reads() && !strings.HasPrefix(req.HTTP.UserAgent(), product.Name+"/")
}

func (s *Site) countIfMissing(req *Request, status int, header http.Header) {
	if status == 0 || httpfield.IsMissing(status) || status == http.StatusOK && httpfield.IsHTML(header) {
		s.config.Usage.Missing(req.URL.Path)
	}
}
