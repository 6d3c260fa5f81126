package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// defaultTimeout is how long one case may take. The API server gives a whole request a minute, but its cost limits
// stop an expression within seconds.
const defaultTimeout = 30 * time.Second

// Options say how to run cases.
type Options struct {
	Timeout     time.Duration // for each case; zero means defaultTimeout
	Explain     bool          // also say why passing cases came out as they did
	Coverage    bool
	OmitObjects bool          // leave out of Actual a resulting object that no expectation is about
	Targets     release.Set   // the versions of Kubernetes that the cases are meant for; none stands for the newest
	Done        func(*Result) // called as each case ends, from any goroutine
	// LastPasses has the Effects with which each case last passed, by its name.
	LastPasses map[string]*explain.Effects

	prover *coverage.Prover
}

// Run runs some of the suite's cases on every core, and returns their results in order.
func (s *Suite) Run(ctx context.Context, cases []*Case, options Options) ([]Result, error) {
	options.prover = &coverage.Prover{WithPlugins: s.Server == admission.Full}
	results := parallel.Map(ctx, cases, func(c *Case) Result {
		start := time.Now()
		result := s.runCase(ctx, c, options)
		result.Case, result.Duration = c, time.Since(start)
		if options.Done != nil {
			options.Done(&result)
		}
		return result
	})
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
	limit := cmp.Or(options.Timeout, defaultTimeout)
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
	result.trace(ctx, c, options)
	return result
}

type timeLimit time.Duration

func (t timeLimit) Error() string {
	return fmt.Sprintf("the case did not finish within its time limit of %s: raise --timeout", time.Duration(t))
}

// mismatch adds what the failures tell of mutations.
func (r *Result) mismatch() explain.Mismatch {
	mismatch := r.Mismatch
	for _, failure := range r.Failures {
		mismatch.Writers = slices.Concat(mismatch.Writers, failure.writers)
		mismatch.Unwritten = mismatch.Unwritten || failure.unwritten
	}
	return mismatch
}

// trace adds what needs a second, slower run. It never changes the verdict, and a passing case does not pay for it unasked.
func (r *Result) trace(ctx context.Context, c *Case, options Options) {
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
	switch trace.Sent = c.Label; {
	case r.Status == Fail:
		r.Why, r.Mark = explain.Failure(trace, r.mismatch(), options.LastPasses[c.Name])
		r.Effects = options.LastPasses[c.Name].Follow(trace)
	case wantWhy:
		r.Why = explain.Why(trace, r.checks.Texts...)
	}
	if r.Status == Pass {
		r.Effects = explain.EffectsOf(trace)
	}
	if options.Coverage {
		r.Coverage = coverage.Of(trace, r.checks, options.prover)
	}
}
