package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/agentready/caddymodule/internal/monitor"
	"example.org/agentready/internal/botauth"
	"example.org/agentready/internal/scanhint"
	"example.org/agentready/selfcheck"
)

// scanFlags are the flags of the scan command.
type scanFlags struct {
	reportFlags
	scanner                      selfcheck.Scanner
	baseline                     string
	mcp                          bool
	signKey, signAgent, signForm string
}

func scanCommand() *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan <url>",
		Short: "Scores any site and says what to change",
		Long: `Scans a site as an anonymous visitor and reports how ready it is for AI agents.
No server needs to be running. A bare host name is tried over HTTPS, then HTTP.

` + exitStatusHelp + `
It is also 3 when something is worse than in --baseline.`,
		Example: `  caddy agent-ready scan example.com
  caddy agent-ready scan http://localhost:8080 --min-score 70
  caddy agent-ready scan example.com --format json > report.json
  caddy agent-ready scan example.com --baseline report.json
  caddy agent-ready scan https://example.com/mcp --mcp`,
		Args: oneArgument("the site to scan, such as example.com"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	f.register(cmd)
	flags.StringVar(&f.scanner.Resolver, "resolver", "", "Validating resolver, as host:port or a DNS over HTTPS URL (default 1.1.1.1, then 8.8.8.8)")
	flags.StringVar(&f.scanner.Connect, "connect", "", "Connect to this host:port instead of the site's own address")
	flags.IntVar(&f.scanner.Pages, "pages", 5, "How many pages to sample")
	flags.DurationVar(&f.scanner.Timeout, "timeout", 0, "Deadline of the scan; each request gets a sixth of it (default 1m)")
	flags.StringVar(&f.baseline, "baseline", "", "Say what changed since this report, saved with --format json, and exit with status 3 on a regression")
	flags.BoolVar(&f.mcp, "mcp", false, "The URL is an MCP endpoint: make the handshake and list its tools, and nothing else")
	flags.StringVar(&f.signKey, "sign-key", "", "Sign requests (Web Bot Auth) with the Ed25519 private key in this file, as PEM or a JWK")
	flags.StringVar(&f.signAgent, "sign-agent", "", "The origin that publishes that key's directory, such as https://example.com")
	flags.StringVar(&f.signForm, "sign-form", "", "Form of Signature-Agent: legacy (default), dictionary or directory_url")
	return cmd
}

func (f *scanFlags) run(cmd *cobra.Command, target string) error {
	format, err := f.validate()
	switch {
	case err != nil:
		return err
	case f.scanner.Pages == 0:
		return errors.New("--pages must be at least 1")
	case f.mcp && f.minScore > 0:
		return errors.New("an MCP endpoint has no score; leave out --min-score or --mcp")
	case f.baseline == "" && cmd.Flags().Changed("baseline"):
		return errors.New("--baseline is empty; give the file of a saved report")
	}
	if err := f.loadSigner(); err != nil {
		return err
	}
	var baseline *selfcheck.Report
	if f.baseline != "" {
		if baseline, err = readBaseline(f.baseline, target); err != nil {
			return err
		}
		if baseline.Scope != "" && !f.mcp {
			return fmt.Errorf("the baseline %s is of an MCP endpoint; add --mcp", f.baseline)
		}
	}

	status := newStatusLine(cmd.ErrOrStderr())
	status.show("Scanning " + selfcheck.Redact(target))
	ctx := scanhint.With(cmd.Context(), scanhint.Hints{Progress: func(done, total int, id string) {
		status.show(fmt.Sprintf("Checked %d of %d: %s", done, total, id))
	}})
	scan := f.scanner.Scan
	if f.mcp {
		scan = f.scanner.ScanMCP
	}
	report, err := scan(ctx, target)
	status.show("")
	if err != nil {
		return err
	}
	if baseline != nil {
		report.Baseline = monitor.Compare(baseline, report)
	}
	if err := report.Write(cmd.OutOrStdout(), format); err != nil {
		return err
	}
	return f.verdict(cmd, report)
}

func (f *scanFlags) loadSigner() error {
	if f.signKey == "" && f.signAgent == "" && f.signForm == "" {
		return nil
	}
	if f.signKey == "" || f.signAgent == "" {
		return errors.New("signing takes both --sign-key and --sign-agent")
	}
	key, err := botauth.LoadKey(f.signKey)
	if err != nil {
		return fmt.Errorf("--sign-key: %w", err)
	}
	form, err := botauth.ParseForm(f.signForm)
	if err != nil {
		return fmt.Errorf("--sign-form: %w", err)
	}
	signer, err := botauth.NewSigner(key, f.signAgent, form)
	if err != nil {
		return fmt.Errorf("--sign-agent: %w", err)
	}
	f.scanner.Sign = signer.Sign
	return nil
}
