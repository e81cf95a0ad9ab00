package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) lint() *cobra.Command {
	return &cobra.Command{
		Use:   "lint [FILE]",
		Short: "Check entries offline, and show how each step is read",
		Long: `Check the handoff file in the working tree, or FILE, and show how the steps of each open entry
are read. A problem in an open entry fails; one in an entry that has ended is a warning.`,
		Example: "  runner lint\n  runner lint draft.md",
		Args:    cobra.MaximumNArgs(1),
		Run: a.does(terminal.Lint, func(ctx context.Context, args []string) runner.Result {
			return runner.Lint(ctx, a.options, append(args, "")[0])
		}),
	}
}
