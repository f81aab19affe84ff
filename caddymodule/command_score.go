package caddymodule

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"example.org/agentready/selfcheck"
)

func scoreCommand() *cobra.Command {
	var address, config, adapter, site, via string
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
			admin, err := caddycmd.DetermineAdminAPIAddress(address, nil, config, adapter)
			if err != nil {
				return fmt.Errorf("finding the admin API: %w", err)
			}
			query := url.Values{"via": {via}}
			if site != "" {
				query.Set("site", site)
			}
			status := newStatusLine(cmd.ErrOrStderr())
			status.show("Scanning")
			summary, err := askForScore(admin, query)
			status.show("")
			if err != nil {
				return err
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
	flags.StringVar(&address, "address", "", "Address of the admin API, if not the default")
	flags.StringVarP(&config, "config", "c", "", "Configuration file from which to read the admin API's address")
	flags.StringVarP(&adapter, "adapter", "a", "", "Name of the adapter for --config")
	return cmd
}

func askForScore(admin string, query url.Values) (*selfcheck.Summary, error) {
	resp, err := caddycmd.AdminAPIRequest(admin, http.MethodGet, "/agent-ready/score?"+query.Encode(), nil, nil)
	if err != nil {
		return nil, explainAdminError(admin, err)
	}
	defer resp.Body.Close()
	summary := new(selfcheck.Summary)
	if err := json.NewDecoder(resp.Body).Decode(summary); err != nil {
		return nil, fmt.Errorf("reading the answer of %s: %w", admin, err)
	}
	if len(summary.Sites) == 0 {
		return nil, errors.New("no site of the running server uses agent_ready")
	}
	return summary, nil
}

// explainAdminError goes by the text, since AdminAPIRequest wraps nothing.
func explainAdminError(admin string, err error) error {
	_, body, _ := strings.Cut(err.Error(), "{")
	var refusal struct{ Error string }
	if json.Unmarshal([]byte("{"+body), &refusal) == nil && refusal.Error != "" {
		return errors.New(refusal.Error)
	}
	return fmt.Errorf("no Caddy with this module answers at %s; start it, or say where it is with --address or --config: %w", admin, err)
}
