package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/probe"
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
func CanShow(d Diagnostic) bool { return witness.Applies(d) || probe.Shows(d) }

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
		bench := sync.OnceValues(func() (*scaffold.Bench, error) { return s.bench(ctx, paths[i]) })
		probed := sync.OnceValue(func() []probe.Finding {
			_, found, _ := s.probe(ctx, paths[i]) // It has run before.
			return found
		})
		examined := func(doc *source.Document) bool {
			kind := doc.GroupKind()
			return doc.File.Path == paths[i] || marker.IsGo(paths[i]) && kind.IsCRD() ||
				scope.files[doc.File.Path] && (kind.Defines() || kind.IsBinding())
		}
		for j := range findings {
			switch d := findings[j].Diagnostic; {
			case d.Location.File.Path != paths[i]:
			case probe.Shows(d):
				findings[j].Example = probedExample(ctx, evidenceFor(probed(), d), examined)
			default:
				// No request reaches what the server would not accept, and that has a finding of its own.
				if bench, err := bench(); err == nil {
					if found := witness.Find(ctx, bench.Generator, d); found != nil {
						findings[j].Example = exampleOf(ctx, bench.Generator, found, examined)
					}
				}
			}
		}
		return ctx.Err()
	})
}

// probedExample is exampleOf for the evidence of a probe, which may be nil.
func probedExample(ctx context.Context, evidence *probe.Evidence, has func(*source.Document) bool) *Example {
	if evidence == nil {
		return nil
	}
	g, found := evidence.Standalone(ctx, has)
	if found == nil {
		return nil
	}
	example := &Example{Fields: found.Fields(), Case: scaffold.CaseText(ctx, g, found)}
	if server := evidence.Server(); server != "" {
		example.Case = fmt.Sprintf("# in a test file with `server: %s`\n%s", server, example.Case)
	}
	return example
}

// finderFor gives the way to find a request that shows a diagnostic, and the server that this needs, if it needs one.
func (s *Snapshot) finderFor(ctx context.Context, d Diagnostic) (func(*search.Generator) *search.Example, admission.Server) {
	if probe.Shows(d) {
		_, probed, _ := s.probe(ctx, d.Location.File.Path) // With an error there are none.
		if evidence := evidenceFor(probed, d); evidence != nil {
			return func(g *search.Generator) *search.Example { return evidence.In(ctx, g) }, evidence.Server()
		}
	}
	return func(g *search.Generator) *search.Example { return witness.Find(ctx, g, d) }, ""
}

func (s *Snapshot) bench(ctx context.Context, policyPath string) (*scaffold.Bench, error) {
	return s.benchOn(ctx, policyPath, "")
}

func (s *Snapshot) benchOn(ctx context.Context, policyPath string, server admission.Server) (*scaffold.Bench, error) {
	in, err := s.scaffoldInput(policyPath, "")
	if err != nil {
		return nil, err
	}
	in.Server = server
	return scaffold.Open(ctx, in)
}

// ExampleCase adds an example of a diagnostic to the test file of its policy, which it finds or makes as MissingCases does.
func (s *Snapshot) ExampleCase(ctx context.Context, d Diagnostic) (added *AddedCases, err error) {
	path := d.Location.File.Path
	defer reportPanic(path, &err)
	remark := fmt.Sprintf("Shows %s. It expects what happens now: make it expect what you mean.", d.Code)
	notFound := errors.New("no request was found that shows this")
	find, server := s.finderFor(ctx, d)
	tests, err := s.existingTest(ctx, path, "")
	if err != nil {
		return nil, err
	} else if tests != nil {
		if found := find(tests.Generator); found != nil {
			return tests.with(ctx, []*search.Example{found}, remark)
		} else if server != "" && server != tests.Cluster().Server() {
			return nil, fmt.Errorf("only the default plugins show this: give %s `server: %s` first", tests.file.Path, server)
		}
		return nil, notFound
	}
	bench, err := s.benchOn(ctx, path, server)
	if err != nil {
		return nil, err
	}
	if found := find(bench.Generator); found != nil {
		return newTestFile(bench.Path, bench.NewFile(ctx, []*search.Example{found}, remark)), nil
	}
	return nil, notFound
}
