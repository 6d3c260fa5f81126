package analysis

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/marker"
)

// LintOptions says what Lint leaves out.
type LintOptions struct {
	NoTests bool
	// NoBaseline reports the recorded findings too.
	NoBaseline bool
	// UpdateBaseline fills in LintReport.Baselines, and reports as if they had been written.
	UpdateBaseline bool
	// Examples looks for a request that shows each finding.
	Examples bool
}

// LintReport is what came of linting some files and folders.
type LintReport struct {
	// Findings are in order of file and position.
	Findings []Finding
	// Files counts those that hold something of ours, and Baselined the findings that a baseline left out.
	Files, Baselined int
	// Tests counts the cases that were run, by how they ended.
	Tests map[TestStatus]int
	// Idle lists the paths with nothing of ours in them, and nothing that a test reads.
	Idle      []string
	Baselines []BaselineUpdate
}

// lintScope is what one run was asked to check.
type lintScope struct {
	LintOptions
	// paths were named, and files are ours at or under them.
	paths, files map[string]bool
	// probed are those of the files whose policies have been probed.
	probed map[string]bool
}

func newLintScope(paths, files []string, options LintOptions) *lintScope {
	return &lintScope{LintOptions: options, paths: setOf(paths), files: setOf(files), probed: map[string]bool{}}
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

func (l *lintScope) covers(path string) bool {
	return isUnder(path, func(dir string) bool { return l.paths[dir] })
}

// isUnder reports whether wanted accepts path or a folder above it.
func isUnder(path string, wanted func(string) bool) bool {
	for ; !wanted(path); path = filepath.Dir(path) {
		if filepath.Dir(path) == path {
			return false
		}
	}
	return true
}

// Lint gives all that an editor shows in the files: Check, ProbeDiagnostics, and the
// TestDiagnostics of the tests among them and of the tests that read them.
func (s *Snapshot) Lint(ctx context.Context, files []string, options LintOptions) ([]Diagnostic, error) {
	report, err := s.lint(ctx, files, files, options)
	if err != nil {
		return nil, err
	}
	var found []Diagnostic
	for _, finding := range report.Findings {
		found = append(found, finding.Diagnostic)
	}
	return found, nil
}

// LintPaths is Lint for files and folders, with all that a report needs.
func (s *Snapshot) LintPaths(ctx context.Context, paths []string, options LintOptions) (*LintReport, error) {
	files, err := s.Files(ctx, paths...)
	if err != nil {
		return nil, err
	}
	return s.lint(ctx, paths, files, options)
}

func (s *Snapshot) lint(ctx context.Context, paths, files []string, options LintOptions) (*LintReport, error) {
	scope, report := newLintScope(paths, files, options), &LintReport{Tests: map[TestStatus]int{}}
	found, err := s.checkFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	probed, err := s.probeFiles(ctx, scope, files)
	if err != nil {
		return nil, err
	}
	found = append(found, probed...)
	inUse := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !s.Concerns(path) })
	report.Files = len(inUse)
	if !options.NoTests {
		runs, failures, err := s.lintTests(ctx, scope, files)
		if err != nil {
			return nil, err
		}
		found = append(found, failures...)
		for _, run := range runs {
			inUse = append(inUse, run.inputs()...)
			for _, result := range run.Results {
				report.Tests[result.Status]++
			}
		}
	}
	found = s.settle(found)
	for _, d := range found {
		inUse = append(inUse, d.Location.File.Path)
	}
	report.Idle = pathsWithout(paths, inUse)
	if options.UpdateBaseline {
		if report.Baselines, err = s.recordFindings(scope, found); err != nil {
			return nil, err
		}
		for _, update := range report.Baselines {
			s = s.WithOverlay(update.Path, update.Text)
		}
	}
	report.Findings, report.Baselined = s.findings(scope, found)
	if options.Examples {
		err = s.addExamples(ctx, scope, report.Findings)
	}
	return report, err
}

func (s *Snapshot) checkFiles(ctx context.Context, files []string) ([]Diagnostic, error) {
	found := make([][]Diagnostic, len(files))
	err := eachFile(ctx, files, func(ctx context.Context, i int) (err error) {
		found[i], err = s.Check(ctx, files[i])
		return err
	})
	if err != nil || !slices.ContainsFunc(files, marker.IsGo) {
		return slices.Concat(found...), err
	}
	isListed := setOf(files)
	return s.withoutGenerated(ctx, slices.Concat(found...), func(path string) bool { return isListed[path] })
}

// pathsWithout lists the paths that have none of the files at or under them.
func pathsWithout(paths, files []string) []string {
	holders := map[string]bool{}
	for _, path := range files {
		for ; !holders[path]; path = filepath.Dir(path) {
			holders[path] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return holders[path] })
}
