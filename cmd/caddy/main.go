// Command caddy is standard Caddy with the agent_ready module built in.
package main

import (
	_ "time/tzdata"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "example.org/agentready"
)

func main() {
	caddycmd.Main()
}
