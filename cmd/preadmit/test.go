package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/heapfloor"
	"github.com/preadmit/preadmit/internal/report"
)

type testFlags struct {
	workspace              workspaceFlags
	format, pattern        string
	verbose, update, watch bool
	apiserver              bool
	options                analysis.TestOptions
	cover                  coverageFlags
	mutation               mutationFlags
}

func newTestCommand() *cobra.Command {
	var flags testFlags
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run test files, and report each case",
		Long: `Run the tests at or under each PATH, with no cluster: AdmissionTest and ConditionTest files,
and the suites of kaptest, kyverno test and gator.

Exit status: 0, every case passed; 1, a case failed or is invalid; 2, there was no case to run.`,
		Example: `  preadmit test                          everything under this folder
  preadmit test -v --run 'too many'      some cases, and why each ends as it does
  preadmit test --update p.test.yaml     expect what happens now
  preadmit test --min-coverage 90        also list what no case exercises, and fail under 90%
  preadmit test --mutate                 also list the changes to the rules that no case catches
  preadmit test --watch                  run again on each change
  preadmit test --format junit > junit.xml`,
		RunE: flags.run,
	}
	flags.workspace.add(cmd)
	addFormatFlag(cmd, &flags.format, "junit")
	cmd.Flags().StringVar(&flags.pattern, "run", "", "run only the cases whose name matches this `regexp`")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "list and explain passing cases too")
	cmd.Flags().BoolVar(&flags.update, "update", false, "make each failing case expect what happened, keeping comments")
	cmd.Flags().BoolVar(&flags.watch, "watch", false, "stay, and run again the test files that a change affects")
	cmd.Flags().StringVar(&flags.options.Namespace, "namespace", "",
		"the `name` of the namespace for objects that give none (default \"default\")")
	cmd.Flags().DurationVar(&flags.options.Timeout, "timeout", 30*time.Second, "the time limit of one case")
	cmd.Flags().BoolVar(&flags.apiserver, "apiserver", false,
		"also send each case to a throwaway kube-apiserver from $KUBEBUILDER_ASSETS, and fail those that differ")
	flags.cover.add(cmd)
	flags.mutation.add(cmd)
	cmd.MarkFlagsMutuallyExclusive("update", "watch")
	cmd.MarkFlagsMutuallyExclusive("apiserver", "watch")
	return cmd
}

func (f *testFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.prepare(args); err != nil {
		return err
	}
	if !f.watch {
		heapfloor.Raise()
	}
	snapshot, paths, err := f.workspace.open(cmd, args)
	if err != nil {
		return err
	}
	files, err := findTestFiles(cmd.Context(), snapshot, paths)
	if err != nil {
		return err
	}
	if f.watch {
		return f.watchTests(cmd, snapshot, paths)
	}
	f.cover.paths = paths
	runs, err := f.runTests(cmd, snapshot, files)
	var unwritten error
	if err == nil && f.update {
		snapshot, unwritten = acceptResults(cmd, snapshot, runs)
		runs, err = f.runTests(cmd, snapshot, files)
	}
	if err == nil && f.apiserver {
		err = compareWithAPIServer(cmd, runs)
	}
	if err == nil {
		err = f.mutation.measure(cmd, snapshot, runs, paths)
	}
	if err != nil {
		return err
	}
	return cmp.Or(unwritten, f.report(cmd, runs))
}

// prepare checks the flags, and completes the options from them.
func (f *testFlags) prepare(args []string) error {
	switch {
	case (f.update || f.watch) && slices.Contains(args, "-"):
		return errors.New("--update and --watch cannot work on standard input: name a file")
	case f.options.Timeout <= 0:
		return errors.New("--timeout must be more than zero")
	}
	pattern, err := regexp.Compile(f.pattern)
	if err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	f.options.Match = func(_, name string) bool { return pattern.MatchString(name) }
	f.options.Explain, f.options.Coverage = f.verbose, f.cover.wanted()
	f.options.OmitObjects = f.format != "json" && !f.apiserver
	return nil
}

// findTestFiles searches folders, and insists that a file that is named is a test.
func findTestFiles(ctx context.Context, snapshot *analysis.Snapshot, paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		found, err := snapshot.TestFiles(ctx, path)
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(path); len(found) == 0 && (err != nil || !info.IsDir()) {
			if err := checkIsTest(ctx, snapshot, path); err != nil {
				return nil, err
			}
			found = []string{path} // excluded by the settings, but asked for by name
		}
		files = append(files, found...)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func checkIsTest(ctx context.Context, snapshot *analysis.Snapshot, path string) error {
	if tests, err := snapshot.Tests(ctx, path); err != nil || tests != nil {
		return err
	}
	file, err := snapshot.File(path)
	if err != nil {
		return err
	}
	for _, doc := range file.Documents() {
		if doc.Err != nil {
			return fmt.Errorf("%s: %s", report.Place(doc.Err.Location), doc.Err.Message)
		}
	}
	return fmt.Errorf("%s is not a test file: it has no `kind: AdmissionTest` or `kind: ConditionTest`, "+
		"and is no suite of kaptest, Kyverno or gator", report.Path(path))
}

func (f *testFlags) runTests(cmd *cobra.Command, snapshot *analysis.Snapshot, files []string) ([]*analysis.TestRun, error) {
	options := f.options
	if report.IsTerminal(cmd.ErrOrStderr()) {
		progress := newProgressLine(cmd.ErrOrStderr())
		defer progress.clear()
		options.Progress = progress.update
	}
	runs, err := snapshot.RunTests(cmd.Context(), files, options)
	if err != nil {
		return nil, err
	}
	return runs, f.cover.measure(cmd.Context(), snapshot, runs)
}

// report writes the results, and returns what they mean for the exit status.
func (f *testFlags) report(cmd *cobra.Command, runs []*analysis.TestRun) error {
	var err error
	switch out := cmd.OutOrStdout(); f.format {
	case "json":
		err = report.JSON(out, jsonTestReport{Cases: jsonCases(runs), Coverage: f.cover.json(), Mutation: f.mutation.json()})
	case "junit":
		err = writeJUnit(out, runs)
	default:
		p := report.NewPrinter(out)
		printTestRuns(p, runs, f.verbose)
		err = p.Err()
	}
	switch {
	case err != nil:
		return err
	case len(runs) == 0:
		return errors.New("no case to run: no test file was found; `preadmit init POLICY` writes one")
	case !slices.ContainsFunc(runs, func(run *analysis.TestRun) bool { return len(run.Cases) > 0 }):
		return errors.New("no case to run")
	case !slices.ContainsFunc(runs, func(run *analysis.TestRun) bool { return len(run.Results) > 0 }):
		return fmt.Errorf("no case to run: no name matches --run %s", f.pattern)
	}
	if err := cmp.Or(f.cover.report(cmd, f.format), f.mutation.report(cmd, f.format)); err != nil || tallyOf(runs...).allPassed() {
		return err
	}
	return errFindings
}

// acceptResults rewrites the expectations that failed, and returns a snapshot of the new texts.
// A file that cannot be written is an error, and keeps no other from being updated.
func acceptResults(cmd *cobra.Command, snapshot *analysis.Snapshot, runs []*analysis.TestRun) (*analysis.Snapshot, error) {
	notices := report.NewPrinter(cmd.ErrOrStderr())
	var unwritten []error
	for _, run := range runs {
		edits, accepted, refused := run.Accept()
		for _, refusal := range refused {
			notices.Printf("%s: not updated: %s\n", report.Place(refusal.Location), refusal.Message)
		}
		if accepted == 0 {
			continue
		}
		text := analysis.Apply(run.Label.File.Text, edits)
		if err := rewrite(run.Label.File, text); err != nil {
			unwritten = append(unwritten, err)
			continue
		}
		snapshot = snapshot.WithOverlay(run.Path, text)
		notices.Printf("%s: updated %s\n", report.Path(run.Path), report.Count(accepted, "case"))
	}
	return snapshot, errors.Join(unwritten...)
}
