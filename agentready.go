// Package agentready makes any site behind Caddy usable by AI agents: pages as
// Markdown, Link headers, robots.txt signals, discovery manifests and a score.
//
// Importing it registers the agent_ready directive, so that xcaddy finds the
// module at the root of the repository.
package agentready

import _ "example.org/agentready/caddymodule" // registers the Caddy modules
