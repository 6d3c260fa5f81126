package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

type evalFlags struct {
	cluster        clusterFlags
	options        analysis.EvalOptions
	format, output string
	show           string
	strict         bool
}

// The values of --show.
const (
	showAll      = "all"
	showFindings = "findings"
	showSummary  = "summary"
)

func newEvalCommand() *cobra.Command {
	flags := evalFlags{show: showAll}
	cmd := &cobra.Command{
		Use:   "eval [-p PATH]... PATH...",
		Short: "Run manifests or an operator bundle through the policies, and print verdicts and mutations",
		Example: `  preadmit eval -p policies/ deploy/                      would these be admitted?
  helm template . | preadmit eval -p policies/ --pods -   and would their Pods start?
  preadmit eval -p policies/ --server full --pods deploy/  with PodSecurity, quotas and the other plugins
  preadmit eval -p policies/ --old live.yaml deploy/      as updates
  preadmit eval -p policies/ --show summary export.yaml   a whole cluster, by rule and workload
  preadmit eval -p policies/ -o yaml web.yaml             the object after mutation
  preadmit eval -p policies/ -n operators bundle/         will this operator install under OLM?`,
		RunE: flags.run,
	}
	flags.cluster.add(cmd)
	addServerFlag(cmd, &flags.options.Server)
	addFormatFlag(cmd, &flags.format)
	set, options := cmd.Flags(), &flags.options
	set.VarP(choice{&flags.output, []string{"yaml"}}, "output", "o",
		"with yaml, print the admitted objects after mutation, and the report on standard error")
	completeWith(cmd, "output", []string{"yaml"})
	shows := []string{showAll, showFindings, showSummary}
	set.Var(choice{&flags.show, shows}, "show",
		"which requests to list: all, findings (all but those admitted unchanged) or summary (only the full summary)")
	completeWith(cmd, "show", shows)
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

// An evalReport writes the report in one format.
type evalReport interface {
	// render is called on every core, and add then in the order of the requests.
	render(analysis.EvalRequest) ([]byte, error)
	add(phase string, rendered []byte) error
	finish(*analysis.Evaluation) error
}

// evalOutput is all that is written of one request.
type evalOutput struct {
	phase            string
	rendered, object []byte
	invalid          error
}

func (f *evalFlags) run(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	defer f.cluster.workspace.takeExports()()
	snapshot, err := f.cluster.open(cmd, paths, f.options.Old)
	if err != nil {
		return err
	}
	options, isJSON := f.options, f.format == "json"
	options.Cluster, options.Namespace = f.cluster.paths, f.cluster.namespace
	options.OmitObjects, options.OmitWhy = !isJSON || f.show == showSummary, isJSON || f.show == showSummary

	// A run that fails writes nothing, unless it has come a long way.
	objects, out := bufio.NewWriterSize(cmd.OutOrStdout(), spoolMemory), cmd.OutOrStdout()
	if f.output == "yaml" {
		out = cmd.ErrOrStderr()
	}
	buffered, lines := bufio.NewWriterSize(out, spoolMemory), &spool{}
	defer lines.close()
	var writer evalReport = &evalText{
		out: buffered, printer: report.NewPrinter(out).To(buffered), lines: lines, onlySummary: f.show == showSummary,
	}
	if isJSON {
		writer = newEvalJSON(buffered)
	}
	progress := newProgressLine(cmd.ErrOrStderr())
	writesMeanwhile := isJSON && report.IsTerminal(out) || f.output == "yaml" && report.IsTerminal(cmd.OutOrStdout())
	if report.IsTerminal(cmd.ErrOrStderr()) && !writesMeanwhile {
		options.Progress = progress.updateObjects
	}

	var invalid []error
	separator := ""
	evaluation, err := analysis.EvalEach(cmd.Context(), snapshot, paths, options,
		func(request analysis.EvalRequest) (evalOutput, error) { return f.prepare(writer, request) },
		func(output evalOutput) error {
			if output.invalid != nil && len(invalid) < mostInvalid {
				invalid = append(invalid, output.invalid)
			}
			if output.object != nil {
				if _, err := objects.Write(append([]byte(separator), output.object...)); err != nil {
					return err
				}
				separator = "---\n"
			}
			if output.rendered == nil {
				return nil
			}
			return writer.add(output.phase, output.rendered)
		})
	if progress.clear(); err != nil {
		return err
	}
	respellSummary(evaluation.Summary)
	if err := cmp.Or(objects.Flush(), writer.finish(evaluation), buffered.Flush()); err != nil {
		return err
	}
	return f.verdict(evaluation, invalid)
}

func (f *evalFlags) prepare(writer evalReport, request analysis.EvalRequest) (output evalOutput, err error) {
	if output.phase = request.Phase; request.Invalid != nil {
		output.invalid = errors.New(request.Invalid.Error()) // whose place would keep the object alive
	}
	if f.output == "yaml" && request.Allowed {
		if output.object, err = yaml.Marshal(request.Mutated); err != nil {
			return output, err
		}
	}
	if f.show == showAll || f.show == showFindings && !request.PlainlyAdmitted() {
		output.rendered, err = writer.render(request)
	}
	return output, err
}

// mostInvalid bounds the causes in the last error. The report has them all.
const mostInvalid = 100

func (f *evalFlags) verdict(evaluation *analysis.Evaluation, invalid []error) error {
	counts := evaluation.Counts
	if more := counts.Invalid - len(invalid); more > 0 {
		invalid = append(invalid, fmt.Errorf("and %d more", more))
	}
	if len(invalid) > 0 {
		return errors.Join(invalid...)
	}
	if counts.Refused > 0 || f.strict && counts.Warned > 0 ||
		slices.ContainsFunc(evaluation.Installs, func(install analysis.OperatorInstall) bool { return install.Failure != nil }) {
		return errFindings
	}
	return nil
}
