package cli

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"example.org/agentready/internal/dnsaid"
)

func dnsCommand() *cobra.Command {
	var mcp bool
	cmd := &cobra.Command{
		Use:   "dns <host>",
		Short: "Prints the DNS records by which agents find a site",
		Long: `Prints the DNS-AID records to publish for a site, as lines of a zone file.
It sends no query: scan or score checks the records once they are published.`,
		Example: "  caddy agent-ready dns example.com",
		Args:    oneArgument("the site's host name, such as example.com"),
		RunE: func(cmd *cobra.Command, args []string) error {
			address := strings.TrimSpace(args[0])
			if !strings.Contains(address, "://") {
				address = "https://" + address
			}
			site, err := url.Parse(address)
			if err != nil {
				return fmt.Errorf("%q is not a host name", args[0])
			}
			records, err := dnsaid.Records(site, mcp)
			if err != nil {
				return err
			}
			if mcp {
				records += "; Leave out the _mcp record if the site has no MCP server, as under mcp off.\n"
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s; %s\n; %s\n", records, dnsaid.TypeNote, dnsaid.SigningStep)
			return err
		},
	}
	cmd.Flags().BoolVar(&mcp, "mcp", true, "Include the record for the site's MCP server")
	return cmd
}
