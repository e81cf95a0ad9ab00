package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) init() *cobra.Command {
	var force bool
	var board string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write the project's config",
		Long: `Write .agent-runner.toml, with the current commit as history, a roster drafted from the entries,
and a gate if the project has none. Entries that exist now are closed, and listed. Nothing is committed.

With --board, the handoff file moves to a branch of its own, and entries run in the runner's own trees.
Use it when main takes pull requests only, or when a checkout holds unfinished work.`,
		Example: "  runner init --board handoffs\n  runner init --dry-run",
	}
	cmd.Run = a.does(terminal.Init, func(ctx context.Context, _ []string) runner.Result {
		if cmd.Flags().Changed("board") {
			return runner.InitBoard(ctx, a.options, board, force)
		}
		return runner.Init(ctx, a.options, force)
	})
	cmd.Flags().StringVar(&board, "board", "", "publish the handoff file on the branch `NAME`, or bring that up to date")
	a.dryRunFlag(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "move a history that is set already")
	return cmd
}
