package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/scaffold"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/witness"
)

// Example is a request that was generated, and that the evaluator has run.
type Example struct {
	// Fields are those of a test case without `name` and `expect`. They are good only for encoding as JSON.
	Fields map[string]any
	// Case is the same as an item of `cases` in YAML, with a name, and expecting what happens now.
	Case string
}

// exampleOf makes one that runs in a test file which has only some documents.
func exampleOf(ctx context.Context, g *search.Generator, found *search.Example, has func(*source.Document) bool) *Example {
	return &Example{Fields: found.Standalone(has), Case: scaffold.CaseText(ctx, g, found)}
}

// CanShow reports whether a diagnostic is about some request, so that there may be an example of it.
func CanShow(d Diagnostic) bool { return witness.Applies(d) }

// addExamples gives the findings their examples, where one is found.
func (s *Snapshot) addExamples(ctx context.Context, scope *lintScope, findings []Finding) error {
	var paths []string
	for _, finding := range findings {
		if CanShow(finding.Diagnostic) {
			paths = append(paths, finding.Location.File.Path)
		}
	}
	paths = slices.Compact(paths)
	return eachFile(ctx, paths, func(ctx context.Context, i int) error {
		bench, err := s.bench(ctx, paths[i])
		if err != nil {
			return ctx.Err() // No request reaches what the server would not accept, and that has a finding of its own.
		}
		examined := func(doc *source.Document) bool {
			kind := doc.GroupKind()
			return doc.File.Path == paths[i] || marker.IsGo(paths[i]) && kind.IsCRD() ||
				scope.files[doc.File.Path] && (kind.Defines() || kind.IsBinding())
		}
		for j := range findings {
			if findings[j].Location.File.Path != paths[i] {
				continue
			}
			if found := witness.Find(ctx, bench.Generator, findings[j].Diagnostic); found != nil {
				findings[j].Example = exampleOf(ctx, bench.Generator, found, examined)
			}
		}
		return ctx.Err()
	})
}

func (s *Snapshot) bench(ctx context.Context, policyPath string) (*scaffold.Bench, error) {
	in, err := s.scaffoldInput(policyPath, "")
	if err != nil {
		return nil, err
	}
	return scaffold.Open(ctx, in)
}

// ExampleCase adds an example of a diagnostic to the test file of its policy, which it finds or makes as MissingCases does.
func (s *Snapshot) ExampleCase(ctx context.Context, d Diagnostic) (added *AddedCases, err error) {
	path := d.Location.File.Path
	defer reportPanic(path, &err)
	remark := fmt.Sprintf("Shows %s. It expects what happens now: make it expect what you mean.", d.Code)
	notFound := errors.New("no request was found that shows this")
	tests, err := s.existingTest(ctx, path, "")
	if err != nil {
		return nil, err
	} else if tests != nil {
		if found := witness.Find(ctx, tests.Generator, d); found != nil {
			return tests.with(ctx, []*search.Example{found}, remark)
		}
		return nil, notFound
	}
	bench, err := s.bench(ctx, path)
	if err != nil {
		return nil, err
	}
	if found := witness.Find(ctx, bench.Generator, d); found != nil {
		return newTestFile(bench.Path, bench.NewFile(ctx, []*search.Example{found}, remark)), nil
	}
	return nil, notFound
}
