package main

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"agent-runner/runner"
)

// A release sets these with -ldflags. Otherwise they come from what the go command recorded.
var version, commit string

func describeBuild() string {
	name, revision, dirty := version, commit, ""
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Version != "(devel)" {
			name = cmp.Or(name, info.Main.Version)
		}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = cmp.Or(revision, setting.Value)
			} else if setting.Key == "vcs.modified" && setting.Value == "true" {
				dirty = ", modified"
			}
		}
	}
	return fmt.Sprintf("%s (commit %s%s)", cmp.Or(name, "devel"), cmp.Or(revision, "unknown"), dirty)
}

// addVersion gives the bare command its two jobs: the version, and help.
func (a *app) addVersion(root *cobra.Command) {
	asked := root.Flags().BoolP("version", "v", false, "print the version and commit")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case *asked && a.printer.JSON:
			a.result = new(runner.NewResult(runner.Idle, "runner "+describeBuild(), ""))
		case *asked:
			fmt.Println("runner " + describeBuild())
		case a.printer.JSON:
			a.result = new(runner.Failure("no command was given", "see runner --help"))
		default:
			return cmd.Help()
		}
		return nil
	}
}
