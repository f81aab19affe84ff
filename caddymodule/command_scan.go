package caddymodule

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.org/agentready/selfcheck"
)

func scanCommand() *cobra.Command {
	var scanner selfcheck.Scanner
	var output reportFlags
	cmd := &cobra.Command{
		Use:   "scan <url>",
		Short: "Scores any site and says what to change",
		Long: `Scans a site as an anonymous visitor and reports how ready it is for AI agents.
No server needs to be running. A bare host name is tried over HTTPS, then HTTP.

` + exitStatusHelp,
		Example: `  caddy agent-ready scan example.com
  caddy agent-ready scan http://localhost:8080 --min-score 70
  caddy agent-ready scan example.com --format html > report.html`,
		Args: oneArgument("the site to scan, such as example.com"),
		RunE: func(cmd *cobra.Command, args []string) error {
			format, err := output.validate()
			if err != nil {
				return err
			}
			if scanner.Pages == 0 {
				return errors.New("--pages must be at least 1")
			}
			status := newStatusLine(cmd.ErrOrStderr())
			status.show("Scanning " + args[0])
			scanner.Progress = func(done, total int, id string) {
				status.show(fmt.Sprintf("Checked %d of %d: %s", done, total, id))
			}
			report, err := scanner.Scan(cmd.Context(), args[0])
			status.show("")
			if err != nil {
				return err
			}
			if err := report.Write(cmd.OutOrStdout(), format); err != nil {
				return err
			}
			return output.verdict(cmd, report)
		},
	}
	flags := cmd.Flags()
	output.register(cmd)
	flags.StringVar(&scanner.Resolver, "resolver", "", "Validating resolver, as host:port or a DNS over HTTPS URL (default 1.1.1.1, then 8.8.8.8)")
	flags.StringVar(&scanner.Connect, "connect", "", "Connect to this host:port instead of the site's own address")
	flags.IntVar(&scanner.Pages, "pages", 5, "How many pages to sample")
	flags.DurationVar(&scanner.Timeout, "timeout", 0, "Deadline of the scan; each request gets a sixth of it (default 1m)")
	return cmd
}

// oneArgument says what is missing, where cobra.ExactArgs only counts.
func oneArgument(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one argument: %s", what)
		}
		return nil
	}
}

// A statusLine is one line that is rewritten on a terminal and absent elsewhere.
type statusLine struct{ io.Writer }

func newStatusLine(w io.Writer) statusLine {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return statusLine{w}
	}
	return statusLine{io.Discard}
}

func (s statusLine) show(text string) { fmt.Fprint(s, "\r\x1b[K"+text) }
