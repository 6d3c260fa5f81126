package analysis

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// lintTests runs the tests among the files, and those elsewhere that read anything in the scope.
func (s *Snapshot) lintTests(ctx context.Context, scope *lintScope, files []string) ([]*TestRun, []Diagnostic, error) {
	tests, err := s.TestFiles(ctx)
	if err != nil {
		return nil, nil, err
	}
	concerns := scope.concernsTest()
	tests, err = filterFiles(ctx, slices.Compact(slices.Sorted(slices.Values(slices.Concat(tests, files)))), func(path string) bool {
		if isTest := s.isTestFile(path); !isTest || scope.files[path] {
			return isTest
		}
		run, _ := s.loadTests(path, "")
		return run != nil && (concerns(run) || s.usesKustomize(run))
	})
	if err != nil {
		return nil, nil, err
	}
	runs, err := s.RunTests(ctx, tests, TestOptions{Coverage: true, OmitObjects: true})
	if err != nil {
		return nil, nil, err
	}
	runs = slices.DeleteFunc(runs, func(run *TestRun) bool { return !scope.files[run.Path] && !concerns(run) })
	found, err := s.testFindings(ctx, scope, runs)
	if err != nil {
		return nil, nil, err
	}
	unused, err := s.unusedTestIgnores(ctx, files, runs)
	return runs, append(found, unused...), err
}

// inputs lists the files that a run has read or looked for, and the folders that a program renders for it.
func (r *TestRun) inputs() []string {
	paths := r.reads.Paths()
	for _, loaded := range r.suites {
		paths = append(paths, loaded.Rendered...)
	}
	return paths
}

// usesKustomize reports whether a test may read bases that are known only once it has run.
func (s *Snapshot) usesKustomize(run *TestRun) bool {
	for _, loaded := range run.suites {
		if slices.ContainsFunc(loaded.Rendered, func(dir string) bool { return !s.workspace.Exists(filepath.Join(dir, "Chart.yaml")) }) {
			return true
		}
	}
	return false
}

// concernsTest gives a test of whether a test file reads anything in the scope.
func (l *lintScope) concernsTest() func(*TestRun) bool {
	above := map[string]bool{}
	for path := range l.paths {
		for ; !above[path]; path = filepath.Dir(path) {
			above[path] = true
		}
	}
	return func(run *TestRun) bool {
		for _, loaded := range run.suites {
			if slices.ContainsFunc(loaded.Rendered, func(dir string) bool { return above[dir] }) {
				return true
			}
		}
		if slices.ContainsFunc(run.inputs(), l.covers) {
			return true
		}
		return len(run.Policies) == 0 && slices.ContainsFunc(run.guessedInputs(), func(path string) bool {
			return above[path] || l.covers(path)
		})
	}
}

// testFindings gives the runs' diagnostics in the scope's files, and the failures of the tests that lie outside them.
func (s *Snapshot) testFindings(ctx context.Context, scope *lintScope, runs []*TestRun) ([]Diagnostic, error) {
	found, err := s.TestDiagnostics(ctx, runs)
	if err != nil {
		return nil, err
	}
	var outside []string
	shownOnRule := map[Location]bool{}
	for _, run := range runs {
		if scope.files[run.Path] {
			continue
		}
		outside = append(outside, run.Path)
		for _, result := range run.Results {
			if result.Status == TestFailed {
				rule := result.decidingRule()
				shownOnRule[result.Label] = rule.File != nil && scope.files[rule.File.Path]
			}
		}
	}
	problems, err := s.checkFiles(ctx, outside)
	isOutside := setOf(outside)
	return slices.DeleteFunc(append(found, problems...), func(d Diagnostic) bool {
		failed := d.Code == diag.TestFailed && !shownOnRule[d.Location] || d.Code == diag.YAMLSyntax || meansUnchecked(d)
		shown := scope.files[d.Location.File.Path] || isOutside[d.Location.File.Path] && failed
		return !shown
	}), err
}

// unusedTestIgnores is unusedIgnores for the codes that tests find, in the files whose every test could run.
func (s *Snapshot) unusedTestIgnores(ctx context.Context, files []string, runs []*TestRun) ([]Diagnostic, error) {
	ignores := map[*File][]source.Ignore{}
	for _, path := range files {
		if file, err := s.File(path); err == nil {
			if all := file.Ignores(); slices.ContainsFunc(all,
				func(ignore source.Ignore) bool { return diag.NeedsTests(Code(ignore.Code)) }) {
				ignores[file] = all
			}
		}
	}
	if len(ignores) == 0 {
		return nil, nil
	}
	found, err := s.untestedRules(ctx, runs)
	allRan := map[string]bool{}
	for _, run := range runs {
		found = append(found, run.diagnostics()...)
		ran := len(run.Problems) == 0 && !slices.ContainsFunc(run.Results, func(r TestResult) bool { return r.Status == TestInvalid })
		for _, path := range run.reads.Paths() {
			if before, known := allRan[path]; before || !known {
				allRan[path] = ran
			}
		}
	}
	byPath := map[string][]Diagnostic{}
	for _, d := range found {
		byPath[d.Location.File.Path] = append(byPath[d.Location.File.Path], d)
	}
	var unused []Diagnostic
	for file, all := range ignores {
		if allRan[file.Path] {
			unused = append(unused, s.unusedIgnores(file, all, byPath[file.Path], diag.NeedsTests)...)
		}
	}
	return unused, err
}
