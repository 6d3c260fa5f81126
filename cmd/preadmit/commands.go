package main

import "github.com/spf13/cobra"

var commands = []func() *cobra.Command{
	newInitCommand,
	newDiffCommand,
	newDriftCommand,
	newEvalCommand,
	newLintCommand,
	newLSPCommand,
	newExplainCommand,
	newTestCommand,
	newVersionCommand,
}
