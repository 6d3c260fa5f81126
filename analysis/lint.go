package analysis

import (
	"context"
	"slices"
)

// LintOptions says what Lint leaves out.
type LintOptions struct{ NoTests bool }

// Lint gives all that an editor shows in the files: Check, and the
// TestDiagnostics of the tests among them and of the tests that read them.
func (s *Snapshot) Lint(ctx context.Context, files []string, options LintOptions) ([]Diagnostic, error) {
	found := make([][]Diagnostic, len(files))
	err := eachFile(ctx, files, func(ctx context.Context, i int) (err error) {
		found[i], err = s.Check(ctx, files[i])
		return err
	})
	if err != nil || options.NoTests {
		return s.settle(slices.Concat(found...)), err
	}
	failures, err := s.lintTests(ctx, files)
	return s.settle(slices.Concat(append(found, failures)...)), err
}

func (s *Snapshot) lintTests(ctx context.Context, files []string) ([]Diagnostic, error) {
	linted := map[string]bool{}
	for _, path := range files {
		linted[path] = true
	}
	tests, err := s.TestFiles(ctx)
	if err != nil {
		return nil, err
	}
	tests = slices.Compact(slices.Sorted(slices.Values(slices.Concat(tests, files))))
	tests, err = filterFiles(ctx, tests, func(path string) bool {
		if linted[path] {
			return s.isTestFile(path)
		}
		run, _ := s.loadTests(path, "")
		return run != nil && slices.ContainsFunc(run.reads.Paths(), func(read string) bool { return linted[read] })
	})
	if err != nil {
		return nil, err
	}
	runs, err := s.RunTests(ctx, tests, TestOptions{Coverage: true, OmitObjects: true})
	if err != nil {
		return nil, err
	}
	failures, err := s.TestDiagnostics(ctx, runs)
	return slices.DeleteFunc(failures, func(d Diagnostic) bool { return !linted[d.Location.File.Path] }), err
}
