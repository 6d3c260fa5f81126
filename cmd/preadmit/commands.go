package main

import "github.com/spf13/cobra"

var commands = []func() *cobra.Command{
	newInitCommand,
	newLintCommand,
	newExplainCommand,
	newTestCommand,
	newVersionCommand,
}
