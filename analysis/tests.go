package analysis

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// Tests lists the cases of a test file, without running them. It gives nil for any other file.
func (s *Snapshot) Tests(ctx context.Context, path string) (*TestFile, error) {
	run, err := s.loadTests(path, "")
	if run == nil {
		return nil, err
	}
	return &run.TestFile, ctx.Err()
}

// TestFiles lists the test files at or under each path, or under the roots if none is given.
func (s *Snapshot) TestFiles(ctx context.Context, paths ...string) ([]string, error) {
	admission.Prepare()
	candidates, err := s.yamlFiles(ctx, paths...)
	if err != nil {
		return nil, err
	}
	return filterFiles(ctx, candidates, s.isTestFile)
}

// TestsFor lists the test files that a change to a file concerns: itself, and those that read it. It runs none.
func (s *Snapshot) TestsFor(ctx context.Context, path string) ([]string, error) {
	candidates, err := s.yamlFiles(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(candidates, path) || marker.IsGo(path) {
		// The file is outside the workspace, or is none of ours: its neighbours may still test it.
		neighbours, _ := s.yamlFiles(ctx, filepath.Dir(path))
		candidates = slices.Compact(slices.Sorted(slices.Values(append(candidates, neighbours...))))
	}
	return filterFiles(ctx, candidates, func(candidate string) bool {
		if !s.isTestFile(candidate) {
			return false
		}
		run, _ := s.loadTests(candidate, "")
		return run != nil && run.Uses(path)
	})
}

func mayBeTestKind(kind string) bool {
	return likeTestKinds.GetOrCompute(kind, func() bool {
		return kind == workspace.Kaptest || kind == workspace.Opaque || suite.ResemblesTestKind(kind) ||
			slices.ContainsFunc(hosts.TestFormats(), func(format suite.Format) bool { return format.Kind == kind && kind != "" })
	})
}

var likeTestKinds = cache.New[string, bool](1 << 12)

// isTestFile parses only files whose text has a test's kind in it.
func (s *Snapshot) isTestFile(path string) bool {
	if !slices.ContainsFunc(s.workspace.Kinds(path), mayBeTestKind) {
		return false
	}
	file, err := s.workspace.Read(path)
	// One that cannot be read must be reported, not passed over.
	return err != nil || slices.ContainsFunc(file.Documents(), isTestDocument)
}

func isTestDocument(doc *source.Document) bool {
	return suite.FormatOf(hosts.TestFormats(), doc) != nil
}

func filterFiles(ctx context.Context, paths []string, keep func(string) bool) ([]string, error) {
	kept := make([]string, len(paths))
	err := eachFile(ctx, paths, func(_ context.Context, i int) error {
		if keep(paths[i]) {
			kept[i] = paths[i]
		}
		return nil
	})
	return slices.DeleteFunc(kept, func(path string) bool { return path == "" }), err
}

// eachFile does some work for the index of each path, on every core, until the first error.
func eachFile(ctx context.Context, paths []string, work func(context.Context, int) error) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	indexes := make([]int, len(paths))
	for i := range indexes {
		indexes[i] = i
	}
	parallel.Map(running, indexes, func(i int) (err error) {
		defer func() {
			if err != nil {
				stop(err)
			}
		}()
		defer reportPanic(paths[i], &err)
		return work(running, i)
	})
	return cmp.Or(ctx.Err(), context.Cause(running))
}

// loadTests gives a run with no results yet, or nil if the file is no test.
func (s *Snapshot) loadTests(path, namespace string) (*TestRun, error) {
	view := s.workspace.View(path)
	run := &TestRun{TestFile: TestFile{Path: path}, reads: view.Record, options: s.options}
	file, err := view.Read(path)
	if unreadable, ok := errors.AsType[*workspace.ReadError](err); ok && s.isTestFile(path) {
		run.Label = unreadable.Location
		run.Problems = []TestFailure{{Location: unreadable.Location, Message: unreadable.Message}}
		return run, nil
	} else if err != nil {
		return nil, err
	}
	if run.suites = s.testEnvironment(view, namespace).Load(file); run.suites == nil {
		return nil, nil
	}
	run.targets = s.targets(view.Config())
	for _, loaded := range run.suites {
		run.describe(loaded)
		for _, subject := range loaded.Subjects {
			run.targets |= s.targets(view.ConfigOf(subject.Doc.File.Path))
		}
	}
	return run, nil
}

func (f *TestFile) describe(loaded *suite.Suite) {
	f.Problems = append(f.Problems, testFailures(loaded.Problems)...)
	if root := loaded.Doc.Root; f.Label.File == nil && root == nil {
		f.Label = loaded.Doc.Err.Location
	} else if f.Label.File == nil {
		f.Label = cmp.Or(root.Get("kind"), root).Head()
	}
	for _, c := range loaded.Cases {
		f.Cases = append(f.Cases, testCase(c))
	}
	for _, subject := range loaded.Subjects {
		policy := TestedPolicy{subject.Doc.File.Path, subject.Get("kind").Str(), subject.At("metadata", "name").Str()}
		f.Policies = append(f.Policies, policy)
		for _, root := range generated.RootFiles(subject) {
			policy.Path = root
			f.Policies = append(f.Policies, policy)
		}
	}
}

func testCase(c *suite.Case) TestCase {
	return TestCase{Name: c.Name, Location: Location{File: c.Node.Doc.File, Span: c.Node.Extent()}, Label: c.Label.Head()}
}

func testFailures(failures []suite.Failure) []TestFailure {
	var converted []TestFailure
	for _, failure := range failures {
		converted = append(converted, TestFailure{failure.Location, failure.Message, failure.Related, failure.Want, failure.Got})
	}
	return converted
}
