package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

type lintFlags struct {
	workspace            workspaceFlags
	format               string
	noTests, strict, fix bool
}

func newLintCommand() *cobra.Command {
	var flags lintFlags
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Report every diagnostic that the editor shows, failing tests included",
		Example: `  preadmit lint                              everything under this folder
  preadmit lint policies/ --strict           fail on warnings too
  preadmit lint --kubernetes-version 1.31    for an older cluster
  preadmit lint --format github              as annotations in GitHub Actions
  kustomize build | preadmit lint -`,
		RunE: flags.run,
	}
	flags.workspace.add(cmd)
	addFormatFlag(cmd, &flags.format, "github", "sarif")
	cmd.Flags().BoolVar(&flags.noTests, "no-tests", false, "do not run tests")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "exit with 1 on warnings too")
	cmd.Flags().BoolVar(&flags.fix, "fix", false, "apply the fixes that need no choice, then report what is left")
	return cmd
}

func (f *lintFlags) run(cmd *cobra.Command, args []string) error {
	ctx, notices := cmd.Context(), report.NewPrinter(cmd.ErrOrStderr())
	if f.fix && slices.Contains(args, "-") {
		return errors.New("--fix cannot write to standard input: name a file")
	}
	snapshot, paths, err := f.workspace.open(cmd, args)
	if err != nil {
		return err
	}
	var files []string
	for _, path := range paths {
		found, err := snapshot.Files(ctx, path)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(found, snapshot.Concerns) {
			notices.Printf("preadmit: nothing to check in %s: no admission policy, binding, CRD or test file, or all are excluded\n", report.Path(path))
		}
		files = append(files, found...)
	}
	slices.Sort(files)
	files = slices.Compact(files)
	if f.fix {
		if err := fixFiles(ctx, snapshot, files, notices); err != nil {
			return err
		}
		snapshot = snapshot.Refresh()
	}
	diagnostics, err := snapshot.Lint(ctx, files, analysis.LintOptions{NoTests: f.noTests})
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(path string) bool { return !snapshot.Concerns(path) })
	if err := f.write(cmd.OutOrStdout(), diagnostics, len(files)); err != nil {
		return err
	}
	if slices.ContainsFunc(diagnostics, func(d analysis.Diagnostic) bool {
		return d.Severity == analysis.Error || f.strict && d.Severity == analysis.Warning
	}) {
		return errFindings
	}
	return nil
}

func fixFiles(ctx context.Context, snapshot *analysis.Snapshot, paths []string, notices *report.Printer) error {
	for _, path := range paths {
		file, err := snapshot.File(path)
		if err != nil {
			continue // the report says why it cannot be read
		}
		text, count, err := snapshot.Fixed(ctx, path)
		if err != nil {
			return err
		}
		if count > 0 {
			if err := rewrite(file, text); err != nil {
				return err
			}
			notices.Printf("%s: fixed %s\n", report.Path(path), report.Count(count, "mistake"))
		}
	}
	return nil
}

func (f *lintFlags) write(out io.Writer, diagnostics []analysis.Diagnostic, files int) error {
	switch f.format {
	case "json":
		return report.DiagnosticsJSON(out, diagnostics)
	case "github":
		return report.GitHub(out, diagnostics)
	case "sarif":
		return report.SARIF(out, diagnostics, version())
	}
	p := report.NewPrinter(out)
	counts := map[analysis.Severity]int{}
	for _, d := range diagnostics {
		p.Diagnostic(d)
		p.Printf("\n")
		counts[d.Severity]++
	}
	totals := []string{report.Count(counts[analysis.Error], "error"), report.Count(counts[analysis.Warning], "warning")}
	if notes := counts[analysis.Info] + counts[analysis.Hint]; notes > 0 {
		totals = append(totals, report.Count(notes, "note"))
	}
	p.Printf("%s in %s\n", strings.Join(totals, ", "), report.Count(files, "file"))
	return p.Err()
}
