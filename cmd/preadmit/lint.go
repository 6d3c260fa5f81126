package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/newfile"
	"github.com/preadmit/preadmit/internal/report"
)

type lintFlags struct {
	workspace            workspaceFlags
	format               string
	options              analysis.LintOptions
	strict, fix, verbose bool
}

func newLintCommand() *cobra.Command {
	var flags lintFlags
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Check policies, CRDs and Go markers, and run their tests",
		Example: `  preadmit lint                              everything under this folder
  preadmit lint policies/ --strict           fail on warnings too
  preadmit lint --examples                   with a request that shows each finding
  preadmit lint --write-baseline             accept today's findings, and from now on report only new ones
  preadmit lint --kubernetes-version 1.31    for an older cluster
  preadmit lint --format github              as annotations in GitHub Actions
  kustomize build | preadmit lint -`,
		RunE: flags.run,
	}
	flags.workspace.add(cmd)
	addFormatFlag(cmd, &flags.format, "github", "sarif")
	cmd.Flags().BoolVar(&flags.options.NoTests, "no-tests", false, "do not run tests")
	cmd.Flags().BoolVar(&flags.options.Examples, "examples", false, "print an example request for each finding, as a test case")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "exit with 1 on warnings too")
	cmd.Flags().BoolVar(&flags.fix, "fix", false, "apply the fixes that need no choice, then report what is left")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "show every note, and every copy of a finding, in full")
	cmd.Flags().BoolVar(&flags.options.UpdateBaseline, "write-baseline", false, "record the errors and warnings in "+analysis.BaselineName)
	cmd.Flags().BoolVar(&flags.options.NoBaseline, "no-baseline", false, "also report what "+analysis.BaselineName+" records")
	cmd.MarkFlagsMutuallyExclusive("write-baseline", "no-baseline")
	return cmd
}

func (f *lintFlags) run(cmd *cobra.Command, args []string) error {
	ctx, notices := cmd.Context(), report.NewPrinter(cmd.ErrOrStderr())
	switch fromInput := slices.Contains(args, "-"); {
	case fromInput && f.fix:
		return errors.New("--fix cannot write to standard input: name a file")
	case fromInput && f.options.UpdateBaseline:
		return errors.New("--write-baseline cannot record standard input: save it, and name the file")
	}
	snapshot, paths, err := f.workspace.open(cmd, args)
	if err != nil {
		return err
	}
	unwritten := 0
	if f.fix {
		if unwritten, err = fixFiles(ctx, snapshot, paths, notices); err != nil {
			return err
		}
		snapshot = snapshot.Refresh()
	}
	result, err := snapshot.LintPaths(ctx, paths, f.options)
	if err != nil {
		return err
	}
	for _, path := range result.Idle {
		notices.Printf("preadmit: nothing to check in %s: no admission policy, binding, CRD, Go marker or test file, or all are excluded\n",
			report.Path(path))
	}
	if err := writeBaselines(result.Baselines, notices); err != nil {
		return err
	}
	if err := f.write(cmd.OutOrStdout(), result, notices); err != nil {
		return err
	}
	if unwritten > 0 {
		return fmt.Errorf("--fix could not write %s", report.Count(unwritten, "file"))
	}
	if slices.ContainsFunc(result.Findings, func(finding analysis.Finding) bool {
		return finding.Severity == analysis.Error || f.strict && finding.Severity == analysis.Warning
	}) {
		return errFindings
	}
	return nil
}

func writeBaselines(updates []analysis.BaselineUpdate, notices *report.Printer) error {
	var failures []error
	for _, update := range updates {
		if err := newfile.Put(update.Path, []byte(update.Text)); err != nil {
			failures = append(failures, fmt.Errorf("--write-baseline: %w", err))
		} else {
			notices.Printf("%s: recorded %s\n", report.Path(update.Path), report.Count(update.Findings, "finding"))
		}
	}
	return errors.Join(failures...)
}

func (f *lintFlags) write(out io.Writer, result *analysis.LintReport, notices *report.Printer) error {
	switch f.format {
	case "text":
		p := report.NewPrinter(out)
		f.printReport(p, result)
		return p.Err()
	case "json":
		return report.LintJSON(out, result)
	}
	printBaselined(notices, result) // these two formats have no place for it
	if f.format == "github" {
		return report.GitHub(out, result.Findings)
	}
	if surplus := len(result.Findings) - report.MostSARIFResults; surplus > 0 {
		notices.Printf("preadmit: the %d least severe findings are left out, since code scanning takes no more than %d\n",
			surplus, report.MostSARIFResults)
	}
	return report.SARIF(out, result.Findings, version())
}
