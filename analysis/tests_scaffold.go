package analysis

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/mutate"
	"github.com/preadmit/preadmit/analysis/internal/scaffold"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// Scaffold makes a test file for the policies, CRDs or ManifestWorks of a file, or the kinds of a Go file, and writes nothing.
// The test is for output, which is a folder if it ends in a separator, or if that is empty for the usual place.
// It returns the path. If a file is there already, the error is fs.ErrExist.
func (s *Snapshot) Scaffold(ctx context.Context, policyPath, output string) (path, text string, err error) {
	added, err := s.FirstCases(ctx, policyPath, GenerateOptions{Output: output})
	if added == nil {
		return "", "", err
	}
	return added.Path, added.Text, err
}

// GenerateOptions say where generated cases go, and who is told how far the search has got.
type GenerateOptions struct {
	// Output is as for Scaffold.
	Output string
	// Progress is called with a word for the stage of the work, one call at a time. It may be nil.
	Progress func(stage string, done, total int)
}

// FirstCases is Scaffold, and also tells what the cases leave untested. With fs.ErrExist it gives only the path.
func (s *Snapshot) FirstCases(ctx context.Context, policyPath string, options GenerateOptions) (added *AddedCases, err error) {
	defer reportPanic(policyPath, &err)
	in, err := s.scaffoldInput(policyPath, options.Output)
	if err != nil {
		return nil, err
	}
	if path, err := scaffold.Place(in); err == nil && s.workspace.Exists(path) {
		return &AddedCases{Path: path}, fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	if format := scaffold.OwnFormat(in); format != nil {
		return ownCases(ctx, in, format, nil, nil)
	}
	path, text, unmet, err := scaffold.Test(ctx, in, options.Progress)
	if err != nil {
		return nil, err
	}
	added = newTestFile(path, text)
	added.Unmet = describeGoals(unmet)
	return added, nil
}

func describeGoals(goals []scaffold.Goal) (described []Related) {
	for _, goal := range goals {
		message := fmt.Sprintf("`%s` is %t", explain.Source(goal.Expression, goal.Node), goal.Outcome)
		if goal.Node == goal.Expression.Root && goal.Expression.IsMutation() {
			message = "the mutation changes the object"
		}
		described = append(described, Related{Location: goal.Expression.Location(goal.Node.Span), Message: message})
	}
	return described
}

func (s *Snapshot) scaffoldInput(policyPath, output string) (scaffold.Input, error) {
	view := s.workspace.View(policyPath)
	file, err := view.Read(policyPath)
	if err != nil {
		return scaffold.Input{}, err
	}
	var crds []*source.Document
	for _, c := range generated.CopiesFor(view, file) {
		crds = append(crds, c.Doc)
	}
	return scaffold.Input{
		Generated:      crds,
		Environment:    s.testEnvironment(view, ""),
		File:           file,
		Output:         output,
		Workspace:      s.workspace,
		World:          lookup.From(file, view),
		Kustomizations: func() []string { return s.workspace.KustomizationsOf(policyPath) },
	}, nil
}

// AddedCases is a test file with more cases. Nothing has been written.
type AddedCases struct {
	Path string
	// Old is the file as it was read, or nil if there is none yet.
	Old *File
	// Text is the whole new file, and Count how many cases it gains.
	Text  string
	Count int
	// Unmet are the goals of coverage for which no request was found.
	Unmet []Related
}

// MissingCases adds to the test file of a policy or a CRD only what its tests lack. That file is the output,
// or else the one in the usual place, or else the first that tests the policy. If there is none it makes one.
func (s *Snapshot) MissingCases(ctx context.Context, policyPath string, options GenerateOptions) (added *AddedCases, err error) {
	defer reportPanic(policyPath, &err)
	if in, err := s.scaffoldInput(policyPath, options.Output); err == nil && scaffold.OwnFormat(in) != nil {
		return s.missingOwnCases(ctx, in)
	}
	tests, err := s.existingTest(ctx, policyPath, options.Output)
	if err != nil {
		return nil, err
	} else if tests == nil {
		return s.FirstCases(ctx, policyPath, options)
	}
	if failing := tests.failing; failing != nil {
		return nil, fixFirst(failing)
	}
	plan, err := tests.Lacking(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	added, err = tests.with(ctx, plan.Examples, "")
	added.Unmet = describeGoals(plan.Unmet)
	return added, err
}

func fixFirst(failing *TestResult) error {
	return fmt.Errorf("%s: the case %q does not pass, so it is not known what the tests lack: fix it first", failing.Label, failing.Name)
}

func newTestFile(path, text string) *AddedCases {
	return &AddedCases{Path: path, Text: text, Count: len(source.NewFile(path, text).Documents()[0].Root.Get("cases").Items())}
}

type existingTest struct {
	*scaffold.Existing
	file    *File
	failing *TestResult // the first case of any test of the policy that does not pass, or nil
}

func (t *existingTest) with(ctx context.Context, examples []*search.Example, remark string) (added *AddedCases, err error) {
	added = &AddedCases{Path: t.file.Path, Old: t.file, Text: t.file.Text, Count: len(examples)}
	if len(examples) > 0 {
		added.Text, err = t.Append(ctx, examples, remark)
	}
	return added, err
}

// existingTest runs the tests of a file, and opens the one that is to get more cases. It gives nil if there is none.
func (s *Snapshot) existingTest(ctx context.Context, policyPath, output string) (*existingTest, error) {
	in, err := s.scaffoldInput(policyPath, output)
	if err != nil {
		return nil, err
	}
	runs, usual, isThere, err := s.runTestsOf(ctx, in)
	if err != nil {
		return nil, err
	}
	cases, err := passingCases(ctx, runs)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if isThere && run.Path != usual {
			break
		} else if len(run.Problems) > 0 && (isThere || len(runs) == 1) && !lacksOnlyCases(run) {
			return nil, fmt.Errorf("%s: %s", run.Problems[0].Location, run.Problems[0].Message)
		}
		for _, loaded := range slices.Backward(run.suites) {
			if loaded.Open == nil {
				continue
			}
			existing, err := scaffold.Reopen(ctx, loaded, cases, in)
			if err != nil {
				return nil, fmt.Errorf("%s cannot run: %w", run.Path, err)
			} else if len(existing.Subjects) > 0 {
				return &existingTest{existing, loaded.Doc.File, firstFailing(runs)}, nil
			}
		}
	}
	if isThere {
		return nil, errors.New(usual + " is no AdmissionTest of this file, so no case can be added to it")
	}
	return nil, nil
}

// runTestsOf runs the tests of a file, first the one in the place for a new one if that is there. If the place was asked for
// and is free, none is to get more cases, and none is run.
func (s *Snapshot) runTestsOf(ctx context.Context, in scaffold.Input) (runs []*TestRun, place string, isThere bool, err error) {
	if place, err = scaffold.Place(in); err != nil {
		return nil, "", false, err
	}
	paths, err := s.TestsFor(ctx, in.File.Path)
	if err != nil {
		return nil, "", false, err
	}
	if isThere = s.workspace.Exists(place); isThere {
		paths = slices.Insert(slices.DeleteFunc(paths, func(path string) bool { return path == place }), 0, place)
	} else if in.Output != "" {
		return nil, place, false, nil
	}
	runs, err = s.RunTests(ctx, paths, TestOptions{OmitObjects: true})
	return runs, place, isThere, err
}

func lacksOnlyCases(run *TestRun) bool {
	return len(run.Problems) == 1 && slices.ContainsFunc(run.suites, func(loaded *suite.Suite) bool { return loaded.LacksOnlyCases })
}

func firstFailing(runs []*TestRun) *TestResult {
	for _, run := range runs {
		if i := slices.IndexFunc(run.Results, func(result TestResult) bool { return result.Status != TestPassed }); i >= 0 {
			return &run.Results[i]
		}
	}
	return nil
}

func passingCases(ctx context.Context, runs []*TestRun) ([]*mutate.Case, error) {
	return mutate.CasesOf(ctx, resultsOf(runs))
}

func resultsOf(runs []*TestRun) (results []*suite.Result) {
	for _, run := range runs {
		for _, result := range run.Results {
			results = append(results, result.result)
		}
	}
	return results
}
