package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) init() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write the project's config",
		Long: `Write .agent-runner.toml, with the current commit as history and a roster drafted from the
entries. Entries that exist now are closed, and listed. Nothing is committed.`,
		Example: "  runner init --dry-run\n  runner init",
		Run:     a.does(terminal.Init, func(ctx context.Context, _ []string) runner.Result { return runner.Init(ctx, a.options, force) }),
	}
	a.dryRunFlag(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "move a history that is set already")
	return cmd
}
