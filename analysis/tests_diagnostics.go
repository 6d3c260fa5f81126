package analysis

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// testProblems finds what is wrong with a test file without running it. Broken YAML and duplicate keys have a code of their own.
func (s *Snapshot) testProblems(view *workspace.View, file *File) []Diagnostic {
	var found []Diagnostic
	for _, loaded := range s.testEnvironment(view, "").Load(file) {
		if loaded.Doc.Err != nil {
			continue
		}
		found = append(found, invalidTest(slices.DeleteFunc(loaded.Problems, func(problem suite.Failure) bool {
			return slices.ContainsFunc(loaded.Doc.Duplicates, func(twins source.Duplicate) bool {
				return twins.Second.Head() == problem.Location
			})
		}))...)
		for _, c := range loaded.Cases {
			found = append(found, invalidTest(c.Problems)...)
			// A rendered CRD may replace a written one, so only a run can tell.
			if c.Doubts != nil && loaded.Rendered == nil {
				found = append(found, doubtfulTest(c.Doubts())...)
			}
		}
	}
	// The cases that one entry stands for share its problems.
	return slices.CompactFunc(found, func(a, b Diagnostic) bool { return a.Location == b.Location && a.Message == b.Message })
}

func invalidTest(problems []suite.Failure) []Diagnostic {
	var found []Diagnostic
	for _, problem := range problems {
		d := diag.New(diag.InvalidTest, problem.Location, "%s", problem.Message)
		if problem.Unsupported {
			d = diag.New(diag.NotChecked, problem.Location, "%s", problem.Message).As(Info)
		}
		d.Related, d.Fixes = problem.Related, problem.Fixes
		found = append(found, d)
	}
	return found
}

func doubtfulTest(doubts []suite.Failure) []Diagnostic {
	found := invalidTest(doubts)
	for i := range found {
		found[i] = found[i].As(Warning)
	}
	return found
}

// TestDiagnostics gives what only running the tests could find: each failure on its case and in its policy's file.
// The runs may be of earlier snapshots. Their places are found again in this one's text, and left out where they are gone.
func (s *Snapshot) TestDiagnostics(ctx context.Context, runs []*TestRun) ([]Diagnostic, error) {
	found, err := s.untestedRules(ctx, runs)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, d := range run.diagnostics() {
			if d, ok := s.relocateDiagnostic(d); ok {
				found = append(found, d)
			}
		}
	}
	return s.settle(found), nil
}

func (r *TestRun) diagnostics() []Diagnostic {
	var found []Diagnostic
	var rules []Location
	failedAt := map[Location][]TestResult{}
	for _, result := range r.Results {
		for _, warning := range result.Warnings {
			found = append(found, diag.New(result.suite.WarningCode, result.Label, "%s", warning))
		}
		if result.suite.Rendered != nil { // else Check has said it
			found = append(found, doubtfulTest(result.result.Doubts)...)
		}
		switch {
		case result.Status == TestFailed:
			found = append(found, result.failedOnCase())
			if rule := result.decidingRule(); rule.File != nil && rule.File.Path != r.Path {
				if failedAt[rule] == nil {
					rules = append(rules, rule)
				}
				failedAt[rule] = append(failedAt[rule], result)
			}
		case len(result.suite.Problems)+len(result.result.Case.Problems) == 0: // else Check has said it
			found = append(found, invalidTest(result.result.Failures)...)
		}
	}
	for _, rule := range rules {
		found = append(found, failedOnRule(rule, failedAt[rule]))
	}
	return found
}

func (r *TestResult) failedOnCase() Diagnostic {
	var lines []string
	for _, failure := range r.Failures {
		lines = append(lines, failure.Message)
	}
	related := slices.Clone(r.Why)
	if heading, values := r.blame(); values != "" {
		related[0].Message, lines = heading, append(lines, values)
	}
	d := diag.New(diag.TestFailed, r.Label, "%s", strings.Join(lines, "\n"))
	d.Related = related
	return d.WithFix(r.acceptFix())
}

// blame splits the first of Why, if that is what is to blame. Not every editor shows related places, so its values go in messages.
func (r *TestResult) blame() (heading, values string) {
	if len(r.Why) > 0 && (r.Why[0].Location == r.result.Mark || r.Why[0].Location == r.Label) {
		heading, values, _ = strings.Cut(r.Why[0].Message, "\n")
	}
	return heading, values
}

func (r *TestResult) acceptFix() Fix {
	fix := Fix{Title: "Expect the actual result: " + r.Summary}
	if r.result.Accept != nil && !r.result.AcceptsSecrets {
		fix.Edits, _ = r.result.Accept() // with no edits, no fix is offered
	}
	return fix
}

// CurrentFixes gives the fixes of a diagnostic for this snapshot. For one on a failing case, which may be from an earlier run,
// it runs that case again.
func (s *Snapshot) CurrentFixes(ctx context.Context, d Diagnostic) ([]Fix, error) {
	if d.Code != diag.TestFailed {
		return d.Fixes, nil
	}
	tests, err := s.Tests(ctx, d.Location.File.Path)
	if tests == nil {
		return nil, err
	}
	isHere := func(c TestCase) bool { return c.Label.Span == d.Location.Span }
	runs, err := s.RunTests(ctx, []string{tests.Path}, TestOptions{OmitObjects: true, Match: func(_, name string) bool {
		return slices.ContainsFunc(tests.Cases, func(c TestCase) bool { return c.Name == name && isHere(c) })
	}})
	for _, run := range runs {
		for _, result := range run.Results {
			if result.Status == TestFailed && isHere(result.TestCase) {
				return result.failedOnCase().Fixes, nil
			}
		}
	}
	return nil, err
}

// decidingRule is where to show a failure among the policies: what is to blame, else the name of the one thing under test.
func (r *TestResult) decidingRule() Location {
	if r.result.Mark.File == nil && len(r.suite.Subjects) == 1 {
		return r.suite.Subjects[0].Nearest("metadata", "name").Head()
	}
	return r.result.Mark
}

// failedOnRule is one diagnostic for all the cases of a file that a rule makes fail.
func failedOnRule(rule Location, failed []TestResult) Diagnostic {
	first := failed[0]
	message := fmt.Sprintf("the case %q of %s fails: %s", first.Name, filepath.Base(first.Label.File.Path), first.Failures[0].Message)
	if len(failed) > 1 {
		message = fmt.Sprintf("%d cases of %s fail, first %q: %s",
			len(failed), filepath.Base(first.Label.File.Path), first.Name, first.Failures[0].Message)
	}
	if _, values := first.blame(); values != "" {
		message += "\n" + values
	}
	d := diag.New(diag.TestFailed, rule, "%s", message)
	const mostLinks = 10
	for _, result := range failed[:min(len(failed), mostLinks)] {
		d = d.WithRelated(result.Label, "%s", result.Name)
	}
	return d
}

func (s *Snapshot) relocateDiagnostic(d Diagnostic) (Diagnostic, bool) {
	at, ok := s.relocate(d.Location)
	if !ok {
		return d, false
	}
	if at.File.Text != d.Location.File.Text {
		d.Fixes = nil // their edits are for the old text
	}
	related := d.Related
	d.Location, d.Related = at, nil
	for _, link := range related {
		if at, ok := s.relocate(link.Location); ok {
			d.Related = append(d.Related, Related{Location: at, Message: link.Message})
		}
	}
	return d, true
}

// relocate also fails for what a program rendered, which is in no file.
func (s *Snapshot) relocate(from Location) (Location, bool) {
	file, err := s.workspace.Read(from.File.Path)
	if err != nil {
		return Location{}, false
	}
	return file.Relocate(from)
}
