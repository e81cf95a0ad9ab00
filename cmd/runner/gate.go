package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) gate() *cobra.Command {
	var fresh bool
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Run the gate here, and print the baseline",
		Long: `Run fmt, clippy and test, or the configured stages, on the working tree as it is. Print the
commit, the number of tests that passed and the number of crates. It needs no remote.`,
		Example: "  runner gate\n  runner gate --fresh-gate --json",
		Run:     a.does(terminal.Gate, func(ctx context.Context, _ []string) runner.Result { return runner.Gate(ctx, a.options, fresh) }),
	}
	a.dryRunFlag(cmd)
	freshFlag(cmd, &fresh)
	return cmd
}
