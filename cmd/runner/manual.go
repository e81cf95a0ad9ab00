package main

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// manual is for packaging, so it is hidden.
func (a *app) manual() *cobra.Command {
	return &cobra.Command{
		Use: "manual DIR", Short: "Write the man pages", Example: "  runner manual man/", Hidden: true, Args: oneArg,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := os.MkdirAll(args[0], 0o755); err != nil {
				return err
			}
			root := cmd.Root()
			root.Long += "\n\n```\n" + exitCodes + "\n```"
			return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "runner " + describeBuild(), Manual: "User Commands"}, args[0])
		},
	}
}
