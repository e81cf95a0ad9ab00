package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) push() *cobra.Command {
	var rebase bool
	cmd := &cobra.Command{
		Use:   "push",
		Short: "Push this branch, and confirm that it landed",
		Long: `Push this branch, retry a dropped connection, and confirm that the commits landed. If the remote
has changed only the handoff file, your commits are rebased onto it first.`,
		Example: "  runner push\n  runner push --rebase --retry-for 10m",
		Run:     a.does(terminal.Push, func(ctx context.Context, _ []string) runner.Result { return runner.Push(ctx, a.options, rebase) }),
	}
	a.pushFlags(cmd)
	rebaseFlag(cmd, &rebase)
	return cmd
}
