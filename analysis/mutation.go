package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/mutate"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// MutationReport tells how many small faults in the rules the tests notice.
type MutationReport struct {
	// Killed counts the faults that make a case fail.
	Killed int
	// Survivors are those that change the answer to some request, and that no case notices.
	Survivors []Survivor
	// Unshown are those for which no such request was found, and have no Example. They are not held against the tests.
	Unshown []Survivor
	// Unused counts the cases that were left out, since they do not pass or are no AdmissionTest.
	Unused int
}

// Survivor is a fault that no case notices.
type Survivor struct {
	Location Location
	// Change says what the fault is: "`<=` becomes `<`".
	Change string
	// Example is a request that it answers otherwise. Several survivors may share one.
	Example *Example
}

// Mutate plants faults in what the runs test, and in the admission policies at or under each path that none of them reads.
// It changes no file. progress is called as each fault has been tried, one call at a time, and may be nil.
func (s *Snapshot) Mutate(ctx context.Context, runs []*TestRun, paths []string, progress func(done, total int)) (*MutationReport, error) {
	cases, err := passingCases(ctx, runs)
	if err != nil {
		return nil, err
	}
	targets, err := s.mutationTargets(ctx, runs, cases, paths)
	if err != nil {
		return nil, err
	}
	report, done, total := &MutationReport{Unused: -len(cases)}, 0, 0
	for _, run := range runs {
		report.Unused += len(run.Results)
	}
	for _, target := range targets {
		total += len(target.faults)
	}
	for _, target := range targets {
		if err := target.try(ctx, cases, report, func(tried int) {
			if progress != nil {
				progress(done+tried, total)
			}
		}); err != nil {
			return nil, err
		}
		done += len(target.faults)
	}
	for _, faults := range [][]Survivor{report.Survivors, report.Unshown} {
		slices.SortStableFunc(faults, func(a, b Survivor) int { return a.Location.Compare(b.Location) })
	}
	return report, nil
}

// A mutationTarget is a policy or a CRD, with a generator for the cluster of its first test.
type mutationTarget struct {
	generator *search.Generator
	subject   *search.Subject
	faults    []*mutate.Fault
}

func (s *Snapshot) mutationTargets(ctx context.Context, runs []*TestRun, cases []*mutate.Case, paths []string) ([]mutationTarget, error) {
	var targets []mutationTarget
	seen := map[Location]bool{}
	add := func(g *search.Generator) {
		for _, subject := range g.Subjects() {
			if at := subject.Doc.Root.Location(); !seen[at] {
				seen[at], targets = true, append(targets, mutationTarget{g, subject, mutate.Faults(subject)})
			}
		}
	}
	for _, run := range runs {
		for _, loaded := range run.suites {
			if loaded.Open == nil || len(loaded.Problems) > 0 {
				continue
			}
			own := slices.DeleteFunc(slices.Clone(cases), func(c *mutate.Case) bool { return c.Test != loaded.Doc })
			if cluster, namespace, err := loaded.Open(ctx); err == nil { // or else its cases are invalid, and say why
				add(search.New(cluster, namespace, mutate.Known(own)...))
			}
		}
	}
	untested, err := s.Untested(ctx, runs, paths)
	for _, policy := range untested {
		isRendered := slices.ContainsFunc(targets, func(t mutationTarget) bool {
			return t.subject.Doc.Kind == policy.Kind && t.subject.Doc.Name == policy.Name
		})
		if isRendered {
			continue
		}
		bench, err := s.bench(ctx, policy.Location.File.Path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", policy.Location.File.Path, err)
		}
		add(bench.Generator)
	}
	return targets, err
}

func (t mutationTarget) try(ctx context.Context, cases []*mutate.Case, report *MutationReport, progress func(done int)) (err error) {
	defer reportPanic(t.subject.Doc.File.Path, &err)
	killed, unnoticed, err := mutate.Unnoticed(ctx, t.faults, cases, progress)
	report.Killed += killed
	var found []*search.Example
	examples := map[*search.Example]*Example{}
	for _, fault := range unnoticed {
		example := fault.Example(ctx, t.generator, found)
		if example == nil {
			report.Unshown = append(report.Unshown, Survivor{Location: fault.Location(), Change: fault.Change})
			continue
		}
		if examples[example] == nil {
			found = append(found, example)
			examples[example] = exampleOf(ctx, t.generator, example, func(doc *source.Document) bool {
				return doc.File == t.subject.Doc.File
			})
		}
		report.Survivors = append(report.Survivors, Survivor{fault.Location(), fault.Change, examples[example]})
	}
	return cmp.Or(err, ctx.Err())
}
