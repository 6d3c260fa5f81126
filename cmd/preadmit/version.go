package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func newVersionCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the Kubernetes versions that it knows",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			targets := analysis.KubernetesVersions()
			newest := targets[len(targets)-1]
			if format == "json" {
				return report.JSON(cmd.OutOrStdout(), map[string]any{"version": version(), "kubernetes": newest, "targets": targets})
			}
			p := report.NewPrinter(cmd.OutOrStdout())
			p.Printf("preadmit %s, %s/%s\nevaluates as Kubernetes %s; checks for %s to %s\n",
				version(), runtime.GOOS, runtime.GOARCH, newest, targets[0], newest)
			return p.Err()
		},
	}
	addFormatFlag(cmd, &format)
	return cmd
}
