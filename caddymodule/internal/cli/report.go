package cli

import (
	"fmt"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.org/agentready/selfcheck"
)

// exitWorse is 3 because Caddy gives 1 and 2 other meanings.
const exitWorse = 3

const exitStatusHelp = "Exit status: 0 when done, 1 when there is no score, 3 when it is under --min-score."

// reportFlags are shared by the commands that print reports.
type reportFlags struct {
	format   string
	minScore int
}

func (f *reportFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.format, "format", "f", string(selfcheck.Text), "Format of the report: text, json, markdown or html")
	cmd.Flags().IntVar(&f.minScore, "min-score", 0, "Exit with status 3 if the score is lower")
}

// validate runs before the scan, so that a slip costs no wait.
func (f *reportFlags) validate() (selfcheck.Format, error) {
	if f.minScore < 0 || f.minScore > 100 {
		return "", fmt.Errorf("--min-score %d is not from 0 to 100", f.minScore)
	}
	return selfcheck.ParseFormat(f.format)
}

// verdict turns reports into the command's exit status.
func (f *reportFlags) verdict(cmd *cobra.Command, reports ...*selfcheck.Report) error {
	for _, r := range reports {
		if err := incomplete(r); err != nil {
			return err
		}
	}
	status := 0
	for _, r := range reports {
		if n := regressions(r); n > 0 {
			cmd.PrintErrf("%s is worse than its baseline: %s.\n", r.URL, english.Plural(n, "regression", ""))
			status = exitWorse
		}
		if r.Score != nil && *r.Score < f.minScore {
			cmd.PrintErrf("%s scores %d, under the minimum of %d.\n", r.URL, *r.Score, f.minScore)
			status = exitWorse
		}
	}
	// Only this wrapper can make the error that carries a status.
	cmd.SilenceErrors = true
	return caddycmd.WrapCommandFuncForCobra(func(caddycmd.Flags) (int, error) { return status, nil })(cmd, nil)
}

// incomplete says why a report gives no verdict, if it does not.
func incomplete(r *selfcheck.Report) error {
	live := r.Check("mcp-live")
	switch {
	case r.Scope == "" && r.Score == nil:
		return fmt.Errorf("no score for %s: %s", r.URL, r.Reason)
	case r.Scope != "" && live.Status != selfcheck.Pass && regressions(r) == 0:
		return fmt.Errorf("no tool list from %s: %s", r.URL, live.Summary)
	}
	return nil
}

func regressions(r *selfcheck.Report) (n int) {
	if r.Baseline == nil {
		return 0
	}
	for _, change := range r.Baseline.Changes {
		if change.Regression {
			n++
		}
	}
	return n
}
