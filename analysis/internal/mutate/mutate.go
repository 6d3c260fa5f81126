// Package mutate plants small faults in policies and CRDs, and finds those that no test notices.
package mutate

import (
	"context"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// A Case is one that passes, with what it ran.
type Case struct {
	*suite.Exchange
	Trace *admission.Trace
	// Test is the document that it is in.
	Test *source.Document

	reached map[source.Location]bool
}

// CasesOf keeps the results of AdmissionTest cases that passed, and traces them.
func CasesOf(ctx context.Context, results []*suite.Result) ([]*Case, error) {
	var cases []*Case
	for _, result := range results {
		if result.Status != suite.Pass || result.Exchange == nil {
			continue
		}
		trace, err := result.Trace(ctx)
		if err != nil {
			return nil, err
		}
		c := &Case{Exchange: result.Exchange, Trace: trace, Test: result.Case.Node.Doc, reached: map[source.Location]bool{}}
		for _, run := range trace.Evaluations() {
			c.reached[run.Node.Location()] = true
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// Known gives a generator the requests of some cases to fall back on, the admitted ones first.
func Known(cases []*Case) (known []search.Known) {
	for _, admitted := range []bool{true, false} {
		for _, c := range cases {
			if c.Result.Allowed == admitted {
				known = append(known, search.Known{Cluster: c.Cluster, Request: c.Request})
			}
		}
	}
	return known
}

// Faults lists those of a subject. The copies of a CRD's rule get each fault together, as they would from one Go marker.
func Faults(subject *search.Subject) (faults []*Fault) {
	copies := crd.Copies(subject.Expressions)
	for _, e := range subject.Expressions {
		if same, isOriginal := copies[e.Site]; isOriginal && coverage.Decides(e) {
			for _, m := range mutant.Of(e) {
				faults = append(faults, &Fault{Mutant: m, Expression: e, Copies: same})
			}
		}
	}
	return faults
}

// Unnoticed runs the cases on each fault, on every core. It counts the faults that make a case fail, and lists the others.
// A fault that the server would not accept is neither. After each it tells how many are done, one call at a time.
func Unnoticed(ctx context.Context, faults []*Fault, cases []*Case, progress func(done int)) (noticed int, unnoticed []*Fault, err error) {
	type verdict struct{ noticed, accepted bool }
	var mu sync.Mutex
	done := 0
	verdicts := parallel.Map(ctx, faults, func(f *Fault) (v verdict) {
		v.noticed, v.accepted = f.try(ctx, cases)
		mu.Lock()
		defer mu.Unlock()
		done++
		progress(done)
		return v
	})
	if err := ctx.Err(); err != nil {
		return 0, nil, err
	}
	for i, v := range verdicts {
		if v.noticed {
			noticed++
		} else if v.accepted {
			unnoticed = append(unnoticed, faults[i])
		}
	}
	return noticed, unnoticed, nil
}

// try starts with the cases that break no other rule of a CRD. They notice most faults, and need no other rule compiled.
func (f *Fault) try(ctx context.Context, all []*Case) (noticed, accepted bool) {
	defer func() { f.variants = nil }()
	isOther := func(rule source.Location) bool {
		return !slices.ContainsFunc(f.sites(), func(e policy.Expression) bool { return e.Node.Location() == rule })
	}
	var plain, others []*Case
	for _, c := range all {
		switch {
		case !slices.ContainsFunc(f.sites(), func(e policy.Expression) bool { return c.reached[e.Node.Location()] }):
		case slices.ContainsFunc(notTrueIn(c.Trace), isOther):
			others = append(others, c)
		default:
			plain = append(plain, c)
		}
	}
	if noticed, accepted = f.tryOn(ctx, plain); noticed || !accepted || len(others) == 0 {
		return noticed, accepted
	}
	return f.tryOn(ctx, others)
}

func (f *Fault) tryOn(ctx context.Context, cases []*Case) (noticed, accepted bool) {
	var kept []source.Location
	for _, c := range cases {
		kept = append(kept, notTrueIn(c.Trace)...)
	}
	planted := f.planted(kept)
	if _, err := admission.NewCluster(planted, ""); err != nil || ctx.Err() != nil {
		return false, false
	}
	faulty := map[*admission.Cluster]*admission.Cluster{}
	for _, c := range cases {
		if faulty[c.Cluster] == nil {
			cluster, err := c.Cluster.Replacing(planted)
			if err != nil {
				return false, false
			}
			faulty[c.Cluster] = cluster
		}
		if passes, err := c.PassesIn(ctx, faulty[c.Cluster]); !passes || err != nil {
			return true, true
		}
	}
	return false, true
}

// Example finds a request that shows a fault: one of those that there are already, or a new one. It gives nil if it finds none.
func (f *Fault) Example(ctx context.Context, g *search.Generator, existing []*search.Example) *search.Example {
	defer func() { f.variants = nil }()
	aims := f.Aims(ctx)
	for _, example := range existing {
		if slices.ContainsFunc(aims, func(aim search.Aim) bool { return g.Meets(example, aim) }) {
			return example
		}
	}
	for _, aim := range aims {
		if example := g.Find(ctx, aim); example != nil {
			return example
		}
	}
	return nil
}
