package main

import (
	"context"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) close() *cobra.Command {
	var note, recipient string
	cmd := &cobra.Command{
		Use:   "close ID",
		Short: "Answer or cancel an entry without running it",
		Long: `Close an entry with a note. A recipient closes its own part, and anyone else all that has not
passed. It also lifts the entry's hold on release binaries.`,
		Example: `  runner close 'socket fix' --note 'Superseded by the rewrite'
  runner close 'flash the stick' --to operator --note 'Booted fine'`,
		Args: oneArg, ValidArgsFunction: a.completeEntries,
		Run: a.does(terminal.Routes, func(ctx context.Context, args []string) runner.Result {
			return runner.Close(ctx, a.options, args[0], note, recipient)
		}),
	}
	a.pushFlags(cmd)
	cmd.Flags().StringVar(&note, "note", "", "the answer, or why it is cancelled, as `TEXT` (required)")
	cmd.Flags().StringVar(&recipient, "to", "", "close only the part of the recipient `WHO`")
	_ = cmd.RegisterFlagCompletionFunc("to", a.completeAgents)
	return cmd
}
