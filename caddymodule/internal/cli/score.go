package cli

import (
	"errors"
	"net/url"

	"github.com/spf13/cobra"

	"example.org/agentready/selfcheck"
)

func scoreCommand() *cobra.Command {
	var site, via string
	var admin adminFlags
	var output reportFlags
	cmd := &cobra.Command{
		Use:   "score",
		Short: "Scores the sites of the running server",
		Long: `Has the running server scan each site that uses agent_ready, through its admin
API, and prints the reports. Fixes are lines for your Caddyfile or DNS zone.

` + exitStatusHelp,
		Example: `  caddy agent-ready score
  caddy agent-ready score --site example.com --via public --min-score 70
  caddy agent-ready score --format html > report.html`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			format, err := output.validate()
			if err != nil {
				return err
			}
			status := newStatusLine(cmd.ErrOrStderr())
			status.show("Scanning")
			var summary selfcheck.Summary
			err = admin.get(cmd.Context(), "/agent-ready/score", url.Values{"site": {site}, "via": {via}}, &summary)
			status.show("")
			if err != nil {
				return err
			}
			if len(summary.Sites) == 0 {
				return errors.New("no site of the running server uses agent_ready")
			}
			if err := summary.Write(cmd.OutOrStdout(), format); err != nil {
				return err
			}
			return output.verdict(cmd, summary.Sites...)
		},
	}
	flags := cmd.Flags()
	output.register(cmd)
	flags.StringVar(&site, "site", "", "Score only this site")
	flags.StringVar(&via, "via", "local", "Way to the site: local, public (through DNS and any CDN) or origin (without the module)")
	admin.register(cmd)
	return cmd
}
