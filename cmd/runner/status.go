package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

func (a *app) status() *cobra.Command {
	var choice runner.StatusOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what needs me, what waits on whom, and what came back",
		Long: `Show where the entries stand on the remote: first what needs someone, and then the latest of the rest.
The checkout is not changed. Offline, it shows what was last seen, and says how old that is.`,
		Example: "  runner status\n  runner status --all --state failed\n  runner status --json --limit 10",
		Run: a.does(terminal.Status, func(ctx context.Context, _ []string) runner.Result {
			if choice != (runner.StatusOptions{}) {
				a.view = terminal.List
			}
			return runner.StatusOf(ctx, a.options, choice)
		}),
	}
	cmd.Flags().BoolVar(&choice.All, "all", false, "list everyone's entries; needs no --as")
	cmd.Flags().Func("state", "list only the entries in the state `S`, such as failed", func(word string) error {
		if choice.State = runner.State(strings.ToLower(word)); !slices.Contains(terminal.States, choice.State) {
			return fmt.Errorf("want one of %s", strings.Trim(fmt.Sprint(terminal.States), "[]"))
		}
		return nil
	})
	cmd.Flags().Func("limit", "list at most `N`: first those that need someone, then the latest", func(text string) (err error) {
		if choice.Limit, err = strconv.Atoi(text); err != nil || choice.Limit < 1 {
			return errors.New("want a number from 1")
		}
		return nil
	})
	return cmd
}
