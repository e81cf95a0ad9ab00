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
		Long: `Check identity, roster, checkout, key and agent, host key, push access, toolchain and cron.
Each finding comes with its fix. Nothing is changed.`,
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
