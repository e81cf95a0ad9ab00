package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agent-runner/runner"
)

// Completion reads the checkout's own file, so that it never waits for the network.

func (a *app) completeEntries(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	entries := runner.Lint(cmd.Context(), a.options, "").Entries
	uses := map[string]int{}
	for _, e := range entries {
		first, _, _ := strings.Cut(e.ID, " ")
		uses[first]++
	}
	var ids []cobra.Completion
	for _, e := range entries {
		id, title, _ := strings.Cut(e.ID, " ")
		if uses[id] > 1 || !strings.Contains(id, ":") {
			id, title = e.ID, ""
		}
		ids = append(ids, cobra.CompletionWithDesc(id, strings.TrimSpace(string(e.State)+" "+title)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeAgents(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return slices.Sorted(slices.Values(runner.Lint(cmd.Context(), a.options, "").Agents)), cobra.ShellCompDirectiveNoFileComp
}
