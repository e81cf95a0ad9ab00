package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check that this host can relay",
		Long: `Check the remote and its keys, identity, the board or the checkout, the gate, the agent to wake,
cron, and all that a relay would check of the entries that are due. Each finding comes with its fix.`,
		Example: "  runner doctor",
		Run: a.does(terminal.Findings, func(ctx context.Context, _ []string) runner.Result {
			result := runner.Doctor(ctx, a.options)
			if len(result.Findings) > 0 {
				result.Find(a.examineCron(ctx))
			}
			return result
		}),
	}
}
