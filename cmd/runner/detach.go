package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/detach"
	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

// detachable gives a command --detach, which runs its action in a process of its own.
func (a *app) detachable(cmd *cobra.Command, run *runner.RunOptions, work action) action {
	asked := cmd.Flags().Bool("detach", false, "go on in the background, also when the terminal closes")
	isChild := cmd.Flags().Bool(detach.ChildFlag, false, "")
	_ = cmd.Flags().MarkHidden(detach.ChildFlag)
	return func(ctx context.Context, args []string) runner.Result {
		switch {
		case *isChild:
			child := detach.NewChild()
			run.Locked, run.Claimed = child.Locked, child.Claimed
			a.options.Progress = terminal.NewProgress(child)
			a.printer = terminal.Printer{Out: child, Err: child}
			return child.Ended(work(ctx, args))
		case *asked:
			return detach.Start(ctx, cmd.Name(), os.Args[1:])
		}
		return work(ctx, args)
	}
}
