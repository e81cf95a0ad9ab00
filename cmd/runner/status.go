package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) status() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show what is due for me, what waits on whom, and what came back",
		Long: `Show where the entries stand on the remote's tip, on one screen; --json lists them all. The
checkout is not changed. Offline, it shows the last tip that was seen, and says how old that is.`,
		Example: "  runner status\n  runner status --as codex --json",
		Run:     a.does(terminal.Status, func(ctx context.Context, _ []string) runner.Result { return runner.Status(ctx, a.options) }),
	}
}
