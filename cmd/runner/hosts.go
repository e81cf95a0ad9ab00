package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) hosts() *cobra.Command {
	return &cobra.Command{
		Use:   "hosts",
		Short: "Show which agents' hosts are alive, and what they run",
		Long: `Show what each agent's host last said of itself: idle, running or blocked, and why. One that has
said nothing for half an hour is silent. Hosts report when the project has presence = true.`,
		Example: "  runner hosts",
		Run:     a.does(terminal.Hosts, func(ctx context.Context, _ []string) runner.Result { return runner.Hosts(ctx, a.options) }),
	}
}
