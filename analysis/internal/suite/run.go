package suite

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// DefaultTimeout is how long one case may take. The API server gives a whole request a minute, but its cost limits
// stop an expression within seconds.
const DefaultTimeout = 30 * time.Second

// Options say how to run cases.
type Options struct {
	Timeout     time.Duration // for each case; zero means DefaultTimeout
	Explain     bool          // also say why passing cases came out as they did
	Coverage    bool
	OmitObjects bool          // leave out of Actual a resulting object that no expectation is about
	Targets     release.Set   // the versions of Kubernetes that the cases are meant for; none stands for the newest
	Done        func(*Result) // called as each case ends, from any goroutine

	prover *coverage.Prover
}

// Run runs some of the suite's cases on every core, and returns their results in order.
func (s *Suite) Run(ctx context.Context, cases []*Case, options Options) ([]Result, error) {
	results := make([]Result, len(cases))
	options.prover = &coverage.Prover{WithPlugins: s.Server == admission.Full}
	var next atomic.Int64
	var workers sync.WaitGroup
	// A few long-lived workers keep the deep stacks that CEL evaluation grows.
	for range min(runtime.GOMAXPROCS(0), len(cases)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(cases) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				start := time.Now()
				results[i] = s.runCase(ctx, cases[i], options)
				results[i].Case, results[i].Duration = cases[i], time.Since(start)
				if options.Done != nil {
					options.Done(&results[i])
				}
			}
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return results, nil
}

func (s *Suite) runCase(ctx context.Context, c *Case, options Options) (result Result) {
	if len(s.Problems) > 0 || len(c.Problems) > 0 && !c.Unfinished {
		return Unrunnable(slices.Concat(s.Problems, c.Problems)...)
	}
	defer func() {
		if cause := recover(); cause != nil {
			result = Unrunnable(Failf(c.Label, "preadmit failed on this case, which is a bug in preadmit: %v", cause))
		}
	}()
	limit := cmp.Or(options.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timeLimit(limit))
	defer cancel()
	deadline, _ := ctx.Deadline()
	result = c.Run(ctx, options)
	// An interrupted expression looks like one that failed, which `expect: error` must not accept.
	if !time.Now().Before(deadline) && !result.causeKnown {
		return Unrunnable(Failf(c.Label, "%v", timeLimit(limit)))
	}
	if c.Unfinished {
		result.Status, result.Failures = Invalid, slices.Concat(c.Problems, result.Failures)
	}
	result.trace(ctx, c.Label, options)
	return result
}

type timeLimit time.Duration

func (t timeLimit) Error() string {
	return fmt.Sprintf("the case did not finish within its time limit of %s: raise --timeout", time.Duration(t))
}

// writersFirst moves the mutations that wrote wrong fields to the front of an explanation.
func (r *Result) writersFirst(why []diag.Related) []diag.Related {
	var writers, others []diag.Related
	for _, reason := range why {
		wrote := func(rule *source.Node) bool {
			return rule != nil && rule.Doc.File == reason.Location.File && rule.Extent().Covers(reason.Location.Span)
		}
		if slices.ContainsFunc(r.Failures, func(failure Failure) bool { return slices.ContainsFunc(failure.writers, wrote) }) {
			writers = append(writers, reason)
		} else {
			others = append(others, reason)
		}
	}
	return append(writers, others...)
}

// trace adds what needs a second, slower run. It never changes the verdict, and a passing case does not pay for it unasked.
func (r *Result) trace(ctx context.Context, sent *source.Node, options Options) {
	wantWhy := r.Status == Fail || options.Explain
	if r.Trace == nil || !wantWhy && !options.Coverage && !options.hasOlderTargets() {
		return
	}
	trace, err := r.Trace(ctx)
	if err != nil {
		cause := cmp.Or(context.Cause(ctx), err)
		note := fmt.Sprintf("a case is not explained, counted for coverage or compared with older versions: %v", cause)
		r.Notes = append(slices.Clip(r.Notes), note)
		return
	}
	if options.hasOlderTargets() {
		r.Notes = slices.Concat(r.Notes, r.skewNotes(ctx, trace, options.Targets))
	}
	if trace.Sent = sent; wantWhy {
		r.Why = r.writersFirst(explain.Why(trace, r.checks.Texts...))
	}
	if options.Coverage {
		r.Coverage = coverage.Of(trace, r.checks, options.prover)
	}
}
