package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

type evalFlags struct {
	cluster        clusterFlags
	options        analysis.EvalOptions
	format, output string
	strict         bool
}

func newEvalCommand() *cobra.Command {
	var flags evalFlags
	cmd := &cobra.Command{
		Use:   "eval [-p PATH]... PATH...",
		Short: "Admit manifests or an operator bundle, and print verdicts and mutations",
		Example: `  preadmit eval -p policies/ deploy/                      would these be admitted?
  helm template . | preadmit eval -p policies/ --pods -   and would their Pods start?
  preadmit eval -p policies/ --old live.yaml deploy/      as updates
  preadmit eval -p policies/ -o yaml web.yaml             the object after mutation
  preadmit eval -p policies/ -n operators bundle/         will this operator install under OLM?`,
		RunE: flags.run,
	}
	flags.cluster.add(cmd)
	addFormatFlag(cmd, &flags.format)
	set, options := cmd.Flags(), &flags.options
	set.VarP(choice{&flags.output, []string{"yaml"}}, "output", "o",
		"with yaml, print the admitted objects after mutation, and the report on standard error")
	completeWith(cmd, "output", []string{"yaml"})
	set.BoolVar(&flags.strict, "strict", false, "exit with 1 on warnings too")
	set.StringVar(&options.User, "as", "preadmit", "the `user` who sends the manifests")
	set.StringArrayVar(&options.Groups, "as-group", nil, "a `group` of that user (repeatable)")
	set.StringArrayVar(&options.Old, "old", nil, "a `PATH` with stored objects: a manifest of one of them is an update (repeatable)")
	set.BoolVar(&options.Pods, "pods", false, "also admit the Pod that each workload would create")
	set.StringVar(&options.Operator.OLMNamespace, "olm-namespace", "olm", "for a bundle: the `namespace` in which OLM runs")
	set.StringVar(&options.Operator.Replaces, "replaces", "", "for a bundle: the `CSV` that the catalog says it replaces")
	set.StringArrayVar(&options.Operator.Properties, "property", nil,
		"for a bundle: a property from the catalog, as `TYPE=JSON` (repeatable)")
	set.StringVar(&options.Operator.Catalog, "dependency-from", "",
		"for a bundle: install it as a dependency, from the catalog `NAMESPACE/NAME`")
	set.BoolVar(&options.Operator.Samples, "samples", false, "for a bundle: also admit the CSV's alm-examples")
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	snapshot, err := f.cluster.open(cmd, paths, f.options.Old)
	if err != nil {
		return err
	}
	f.options.Cluster, f.options.Namespace = f.cluster.paths, f.cluster.namespace
	evaluation, err := snapshot.Eval(cmd.Context(), paths, f.options)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if f.output == "yaml" {
		if err := writeMutated(out, evaluation.Requests); err != nil {
			return err
		}
		out = cmd.ErrOrStderr()
	}
	if f.format == "json" {
		err = report.JSON(out, evaluation)
	} else {
		err = printEvaluation(report.NewPrinter(out), evaluation)
	}
	if err != nil {
		return err
	}
	return f.verdict(evaluation)
}

func (f *evalFlags) verdict(evaluation *analysis.Evaluation) (verdict error) {
	var invalid []error
	for _, request := range evaluation.Requests {
		invalid = append(invalid, request.Invalid)
		if !request.Allowed || f.strict && len(request.Warnings) > 0 {
			verdict = errFindings
		}
	}
	for _, install := range evaluation.Installs {
		if install.Failure != nil {
			verdict = errFindings
		}
	}
	if err := errors.Join(invalid...); err != nil {
		return err
	}
	return verdict
}

func writeMutated(out io.Writer, requests []analysis.EvalRequest) error {
	var documents []string
	for _, request := range requests {
		if !request.Allowed {
			continue
		}
		document, err := yaml.Marshal(request.Mutated)
		if err != nil {
			return err
		}
		documents = append(documents, string(document))
	}
	_, err := io.WriteString(out, strings.Join(documents, "---\n"))
	return err
}

func printEvaluation(p *report.Printer, evaluation *analysis.Evaluation) error {
	var invalid, refused, warned, mutated int
	phase := ""
	for _, request := range evaluation.Requests {
		if request.Phase != phase {
			phase = request.Phase
			p.Printf("%s\n", p.Paint(report.Bold,
				map[string]string{"plan": "InstallPlan", "deployment": "Deployments", "pod": "Pods", "": "Manifests"}[phase]))
		}
		printRequest(p, request)
		if request.Invalid != nil {
			invalid++
		} else if !request.Allowed {
			refused++
		}
		warned += min(len(request.Warnings), 1)
		mutated += min(len(request.Mutations), 1)
	}
	for _, install := range evaluation.Installs {
		printInstall(p, install)
	}
	p.Printf("\n")
	for _, note := range evaluation.Notes {
		p.Printf("%s %s\n", p.Paint(report.Dim, "note:"), note)
	}
	total := len(evaluation.Requests)
	p.Printf("%s: %d admitted, %d refused, ", report.Count(total, "request"), total-refused-invalid, refused)
	if invalid > 0 {
		p.Printf("%d invalid, ", invalid)
	}
	p.Printf("%d mutated, %d with warnings\n", mutated, warned)
	return p.Err()
}

func printRequest(p *report.Printer, request analysis.EvalRequest) {
	const indent = "        "
	verdict, colour, details := request.Outcome, report.Yellow, []string{report.Place(request.Location)}
	switch {
	case request.Invalid != nil:
		verdict, colour = "invalid", report.Red
	case !request.Allowed:
		colour = report.Red
	case verdict == "skip":
		verdict, colour, details = "allow", report.Green, []string{"no policy ran"}
	case verdict == "allow":
		colour = report.Green
	case verdict == "error":
		details = append(details, "admitted all the same")
	}
	if request.Operation == "UPDATE" {
		details = append(details, "update")
	}
	if request.Derived && request.Phase == "" {
		details = append(details, "by the "+request.User[strings.LastIndex(request.User, ":")+1:])
	}
	p.Printf("%s %s %s %s\n", p.Paint(colour, fmt.Sprintf("%-7s", verdict)), request.Kind, objectName(request.Namespace, request.Name),
		p.Paint(report.Dim, "("+strings.Join(details, ", ")+")"))
	for i, mutation := range request.Mutations {
		if i == 0 || mutation.Policy != request.Mutations[i-1].Policy {
			p.Printf("%smutated by %s\n", indent, mutation.Policy)
		}
		for _, change := range mutation.Changes {
			p.Printf("%s  %s\n", indent,
				p.Paint(map[byte]report.Colour{'+': report.Green, '-': report.Red, '~': report.Yellow}[change[0]], change))
		}
	}
	for _, warning := range request.Warnings {
		p.Printf("%s%s %s\n", indent, p.Paint(report.Yellow, "warning:"), report.Indent(warning, indent))
	}
	if request.Message != "" {
		p.Printf("%s%s\n", indent, report.Indent(request.Message, indent))
	}
	for _, why := range request.Why {
		p.Printf("%s%s %s: %s\n", indent, p.Paint(report.Blue, "see"), report.Place(why.Location), report.Indent(why.Message, indent+"  "))
	}
}

func printInstall(p *report.Printer, install analysis.OperatorInstall) {
	if f := install.Failure; f == nil {
		p.Printf("\n%s\n", p.Paint(report.Green, install.CSV+" installs."))
	} else {
		p.Printf("\n%s It stops at %s %s (%s).\n%s\n",
			p.Paint(report.Red, install.CSV+" does not install."), f.Kind, f.Name, report.Place(f.Location), f.Consequence)
	}
	p.Printf("\nNot simulated:\n")
	for _, item := range install.NotSimulated {
		p.Printf("  - %s\n", item)
	}
}
