package analysis

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// RunTests runs test files on every core, and gives a run for each, in order. Other files are passed over.
func (s *Snapshot) RunTests(ctx context.Context, paths []string, options TestOptions) ([]*TestRun, error) {
	runs := make([]*TestRun, len(paths))
	meter := &progressMeter{report: options.Progress, now: TestProgress{Files: len(paths)}}
	err := eachFile(ctx, paths, func(ctx context.Context, i int) (err error) {
		defer meter.advance(func(now *TestProgress) { now.FilesDone++ })
		if runs[i], err = s.loadTests(paths[i], options.Namespace); runs[i] == nil {
			return err
		}
		return runs[i].run(ctx, options, meter)
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(runs, func(run *TestRun) bool { return run == nil }), nil
}

func (r *TestRun) run(ctx context.Context, options TestOptions, meter *progressMeter) error {
	r.inheritPasses(options.Earlier[r.Path])
	for _, loaded := range r.suites {
		picked := slices.DeleteFunc(slices.Clone(loaded.Cases), func(c *suite.Case) bool {
			return options.Match != nil && !options.Match(r.Path, c.Name)
		})
		results, err := loaded.Run(ctx, picked, suite.Options{
			Timeout: options.Timeout, Explain: options.Explain, Coverage: options.Coverage,
			OmitObjects: options.OmitObjects, Targets: r.targets, Done: meter.caseDone, LastPasses: r.lastPasses,
		})
		if err != nil {
			return err
		}
		for i := range results {
			result := &results[i]
			if result.Effects != nil {
				r.lastPasses[result.Case.Name] = result.Effects
			}
			r.Results = append(r.Results, TestResult{
				TestCase: testCase(result.Case), Status: TestStatus(result.Status), Duration: result.Duration,
				Failures: testFailures(result.Failures), Summary: result.Summary, Actual: result.Actual,
				Why: result.Why, Notes: result.Notes, Warnings: result.Warnings, result: result, suite: loaded,
			})
		}
	}
	return nil
}

// inheritPasses forgets the cases that are gone, unless the file is too broken to tell. The earlier run may be nil.
func (r *TestRun) inheritPasses(earlier *TestRun) {
	r.lastPasses = map[string]*explain.Effects{}
	if earlier == nil {
		return
	}
	if len(r.Problems) > 0 {
		maps.Copy(r.lastPasses, earlier.lastPasses)
	}
	for _, c := range r.Cases {
		if effects := earlier.lastPasses[c.Name]; effects != nil {
			r.lastPasses[c.Name] = effects
		}
	}
}

type progressMeter struct {
	report func(TestProgress)
	mu     sync.Mutex
	now    TestProgress
}

func (m *progressMeter) caseDone(result *suite.Result) {
	m.advance(func(now *TestProgress) {
		if now.Cases++; result.Status != suite.Pass {
			now.Failed++
		}
	})
}

func (m *progressMeter) advance(step func(*TestProgress)) {
	if m.report != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		step(&m.now)
		m.report(m.now)
	}
}

// Uses reports whether the test file is the file at path, reads it, or would if it existed.
func (r *TestRun) Uses(path string) bool {
	return r.reads.Has(path) || slices.ContainsFunc(r.suites, func(loaded *suite.Suite) bool {
		return slices.ContainsFunc(loaded.Rendered, func(dir string) bool {
			return strings.HasPrefix(path, dir+string(filepath.Separator))
		})
	})
}

// Outdated reports whether the run might end otherwise in a later snapshot.
func (r *TestRun) Outdated(s *Snapshot) bool {
	was, is := r.options, s.options
	return was.KubernetesVersion != is.KubernetesVersion || was.AllowPrograms != is.AllowPrograms || !r.reads.Current(s.workspace)
}

// Merge gives a newer run of the same file, which ran only some cases, with this run's results for the others.
// The whole is outdated as soon as this run is.
func (r *TestRun) Merge(newer *TestRun) *TestRun {
	if r == nil || len(newer.Results) == len(newer.Cases) {
		return newer
	}
	latest := map[string]TestResult{}
	for _, result := range slices.Concat(r.Results, newer.Results) {
		latest[result.Name] = result
	}
	merged := *newer
	merged.Results, merged.reads, merged.options = nil, r.reads, r.options
	for _, c := range newer.Cases {
		if result, ran := latest[c.Name]; ran {
			merged.Results = append(merged.Results, result)
		}
	}
	return &merged
}

// Accept gives the edits to the test file, as it was run, that make each failing case expect what happened, and that
// fill in each missing expectation. It also tells which cases it must leave as they are.
func (r *TestRun) Accept() (edits []Edit, accepted int, refused []TestFailure) {
	var cases []*source.Node
	var editsOf [][]Edit
	var labels []Location
	for _, result := range r.Results {
		if result.result.Accept == nil || result.Label.File != r.Label.File {
			continue
		}
		if more, err := result.result.Accept(); err != nil {
			refused = append(refused, TestFailure{Location: result.Label, Message: err.Error()})
		} else {
			cases, editsOf, labels = append(cases, result.result.Case.Node), append(editsOf, more), append(labels, result.Label)
		}
	}
	// Each check parses the file, so cases are checked together, and are halved only to find one whose edits do harm.
	var take func(from, to int)
	take = func(from, to int) {
		switch more := slices.Concat(edits, slices.Concat(editsOf[from:to]...)); {
		case from == to:
		case suite.ChangesOnlyExpect(r.Label.File, more, cases[:to]...):
			edits, accepted = more, accepted+to-from
		case to-from == 1:
			refused = append(refused, TestFailure{Location: labels[from],
				Message: "the case is laid out in a way that a new `expect` would break: change it by hand"})
		default:
			take(from, (from+to)/2)
			take((from+to)/2, to)
		}
	}
	take(0, len(cases))
	return edits, accepted, refused
}
