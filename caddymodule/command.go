package caddymodule

import (
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "agent-ready",
		Short: "Shows how a site looks to AI agents",
		CobraFunc: func(cmd *cobra.Command) {
			cmd.AddCommand(scoreCommand(), scanCommand(), convertCommand(), dnsCommand())
		},
	})
}
