package caddymodule

import (
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"example.org/agentready/internal/product"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "agent-ready",
		Short: "Shows how a site looks to AI agents",
		CobraFunc: func(cmd *cobra.Command) {
			cmd.Version = product.Version()
			cmd.AddCommand(scoreCommand(), scanCommand(), convertCommand(), dnsCommand())
		},
	})
}
