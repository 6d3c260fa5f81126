package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

type driftFlags struct {
	cluster clusterFlags
	options analysis.DriftOptions
	format  string
}

func newDriftCommand() *cobra.Command {
	var flags driftFlags
	cmd := &cobra.Command{
		Use:   "drift [-p PATH]... BUNDLE",
		Short: "Predict the drift that Fleet reports once policies have mutated a bundle",
		Example: `  preadmit drift -p policies/ bundle/                                 a bundle of raw manifests
  helm template . | preadmit drift -p policies/ --rendered - bundle/  a Helm or Kustomize bundle
  preadmit drift --live exported.yaml bundle/                         against objects from a cluster`,
		Args: cobra.MaximumNArgs(1),
		RunE: flags.run,
	}
	flags.cluster.add(cmd)
	addFormatFlag(cmd, &flags.format)
	set, options := cmd.Flags(), &flags.options
	set.StringArrayVar(&options.Rendered, "rendered", nil,
		"a `PATH` with the rendered manifests of a Helm or Kustomize bundle (repeatable)")
	set.StringArrayVar(&options.Live, "live", nil, "a `PATH` with objects exported from a cluster, to compare with instead (repeatable)")
	set.StringVar(&options.Target, "target", "", "the `name` of the entry of targetCustomizations to apply")
	set.StringVar(&options.AgentNamespace, "agent-namespace", "cattle-fleet-system", "the `namespace` in which Fleet's agent runs")
	return cmd
}

func (f *driftFlags) run(cmd *cobra.Command, bundle []string) error {
	if len(bundle) == 0 {
		bundle = []string{"."}
	}
	snapshot, err := f.cluster.open(cmd, bundle, f.options.Rendered, f.options.Live)
	if err != nil {
		return err
	}
	f.options.Cluster, f.options.Namespace = f.cluster.paths, f.cluster.namespace
	drift, err := snapshot.Drift(cmd.Context(), bundle[0], f.options)
	if err != nil {
		return err
	}
	if f.format == "json" {
		err = report.JSON(cmd.OutOrStdout(), drift)
	} else {
		err = printDrift(report.NewPrinter(cmd.OutOrStdout()), drift)
	}
	if err == nil && slices.ContainsFunc(drift.Objects, func(object analysis.DriftObject) bool { return object.State != "clean" }) {
		return errFindings
	}
	return err
}

func printDrift(p *report.Printer, drift *analysis.Drift) error {
	counts := map[string]int{}
	var entries []string
	for _, object := range drift.Objects {
		if err := printDriftObject(p, object); err != nil {
			return err
		}
		counts[object.State]++
		if object.Suggestion != nil {
			entries = append(entries, object.Suggestion.YAML())
		}
	}
	if entries != nil {
		p.Printf("\nThese entries in fleet.yaml fix the drift:\n\ndiff:\n  comparePatches:\n    %s\n",
			report.Indent(strings.TrimSuffix(strings.Join(entries, ""), "\n"), "    "))
	}
	p.Printf("\n")
	for _, note := range drift.Notes {
		p.Printf("%s %s\n", p.Paint(report.Dim, "note:"), note)
	}
	var totals []string
	for _, state := range []string{"clean", "modified", "missing", "not-owned", "denied"} {
		if counts[state] > 0 {
			totals = append(totals, fmt.Sprint(counts[state], " ", state))
		}
	}
	p.Printf("%s: %s\n", report.Count(len(drift.Objects), "object"), strings.Join(totals, ", "))
	return p.Err()
}

// printDriftObject begins with the line that Fleet has in a bundle's status.
func printDriftObject(p *report.Printer, object analysis.DriftObject) error {
	state, colour := object.State, report.Red
	switch state {
	case "clean":
		colour = report.Green
	case "not-owned":
		state = "is not owned by us"
	case "modified":
		patch, err := json.Marshal(object.Patch)
		if err != nil {
			return err
		}
		state += " " + string(patch)
	}
	group, _, _ := strings.Cut(object.APIVersion, "/")
	p.Printf("%s.%s %s %s\n", strings.ToLower(object.Kind), group, objectName(object.Namespace, object.Name), p.Paint(colour, state))
	line := func(label, text string) {
		if text != "" {
			p.Printf("    %s %s\n", p.Paint(report.Dim, label), report.Indent(text, "      "))
		}
	}
	if object.State != "clean" {
		line("at", report.Place(object.Location))
	}
	line("caused by", strings.Join(object.Policies, ", "))
	line("refusal:", object.Message)
	for _, note := range object.Notes {
		line("note:", note)
	}
	if object.Suggestion != nil {
		line("fix:", "the entry below, which stops Fleet from seeing any change to "+strings.Join(object.Suggestion.JSONPointers, " and "))
	}
	return nil
}
