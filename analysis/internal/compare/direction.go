package compare

import (
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A direction looks for requests that the own side admits, and on which the other side's suspects act.
type direction struct {
	*Pair
	own, other *side
	sorts      []search.Sort // as the own side serves them
	suspects   []*suspect
}

func (d *direction) search(ctx context.Context) {
	generators := map[string]*search.Generator{}
	for _, s := range d.suspects {
		contrast := search.Contrast{Cluster: d.other.Cluster, Doc: s.doc, Sorts: s.sorts}
		if s.unit != nil {
			contrast.Binding, contrast.Copy = s.unit.binding, s.unit.Copy
		}
		for i := 0; i < max(len(s.params), 1) && s.found == nil && ctx.Err() == nil; i++ {
			if s.params != nil {
				contrast.Param = s.params[i]
			}
			key := fmt.Sprintf("%p %p %p %v", s.doc, contrast.Binding, contrast.Param, s.sorts)
			if generators[key] == nil {
				generators[key] = search.NewContrast(d.own.Cluster, d.namespace, contrast)
			}
			if example := d.find(ctx, generators[key], s); example != nil {
				s.found = d.difference(ctx, s, example)
			}
		}
	}
}

// onOther runs an example on the other side. It gives nil if it cannot be sent there.
func (d *direction) onOther(ctx context.Context, example *search.Example) *admission.Trace {
	cluster, err := example.In(d.other.Cluster)
	if err != nil {
		return nil
	}
	trace, _ := cluster.Trace(ctx, example.Request)
	return trace
}

// shows reports whether the sides answer a request differently, and the suspect has a part in that.
func (d *direction) shows(ctx context.Context, s *suspect, example *search.Example) bool {
	mutates := s.rule != nil && s.rule.IsMutation()
	if !example.Trace.Result.Allowed && !mutates {
		return false
	}
	other := d.onOther(ctx, example)
	if other == nil || ChangeOf(example.Trace.Result, other.Result) == "" {
		return false
	} else if s.at != nil {
		return s.showsIn(example.Trace.Result, other.Result)
	} else if s.rule == nil {
		return s.unit == nil || other.Result.By.Policy == s.doc.Name
	}
	return slices.ContainsFunc(other.Evaluations(), func(run admission.Evaluation) bool {
		return run.Node == s.edit && (run.Broken() || mutates) || run.Is(policy.MatchCondition) && run.Node.Doc == s.doc && run.Err != nil
	})
}

// showsIn reports whether two answers differ at the field of a keyword.
func (s *suspect) showsIn(own, other *admission.Result) bool {
	if !other.Allowed {
		return s.refusing == s.doc.Root || s.refusing != nil && slices.ContainsFunc(other.Refusing, func(cause admission.Cause) bool {
			return cause.Rule != nil && cause.Rule.Doc == s.doc &&
				(s.refusing.Span.Covers(cause.Rule.Span) || cause.Rule == s.refusing.Parent)
		})
	}
	steps := schema.StepsTo(s.at)
	return slices.ContainsFunc(objectdiff.Diff(own.Object, other.Object), func(change objectdiff.Change) bool {
		shared := min(len(steps), len(change.Path))
		return slices.EqualFunc(steps[:shared], change.Path[:shared], func(step schema.Step, taken any) bool {
			return !step.IsProperty || step.Name == taken
		})
	})
}

func (d *direction) find(ctx context.Context, g *search.Generator, s *suspect) *search.Example {
	shows := func(example *search.Example) bool { return d.shows(ctx, s, example) }
	if s.at != nil {
		example := g.FindValue(ctx, s.at, s.values, shows)
		if example == nil && s.edit == s.at.Key { // A field may go only with what the other side refuses.
			s.refusing = s.doc.Root
			example = g.FindValue(ctx, s.at, s.values, shows)
		}
		return example
	}
	if s.rule == nil || s.rule.IsMutation() {
		plain := g.Plain(ctx)
		if i := slices.IndexFunc(plain, shows); i >= 0 {
			return plain[i]
		}
	}
	for _, aim := range d.aimsAt(ctx, s, shows) {
		aim.Accept, aim.Brief = shows, aim.Brief || s.isBystander || s.isUneditedMutation()
		if s.rule != nil && !s.rule.IsMutation() {
			aim.Breaking = s.rule
		}
		if example := g.Find(ctx, aim); example != nil {
			return example
		}
	}
	return nil
}

// aimsAt lists the ways to look for a request that shows a suspect, the likeliest first.
func (d *direction) aimsAt(ctx context.Context, s *suspect, shows func(*search.Example) bool) (aims []search.Aim) {
	const mostDivergences, mostGuesses = 12, 24
	for _, divergence := range s.divergences[:min(len(s.divergences), mostDivergences)] {
		aims = append(aims, search.Telling(divergence.Expression, divergence.Mutant))
	}
	var guesses []search.Aim
	switch {
	case s.unit == nil && s.rule == nil:
	case s.rule == nil:
		guesses = failuresOf(s.unit.expressionsFor(policy.MatchCondition, policy.AuditAnnotation))
	case s.rule.IsMutation():
		acts := func(example *search.Example) bool {
			other := d.onOther(ctx, example)
			return other != nil && slices.ContainsFunc(other.Result.Mutations, func(m admission.Mutation) bool { return m.Rule == s.edit })
		}
		aims = append(aims, search.Mutating(*s.rule, acts))
		if !s.isUnedited() {
			guesses = []search.Aim{search.Mutating(*s.rule, shows)}
		}
	default:
		aims = append(aims, search.Going(*s.rule, coverage.Way{Node: s.rule.Root}))
	}
	// Where the edit has not been pinned down, each part of the rule gets a turn.
	if s.rule != nil && !s.isBystander && (s.isRewritten() && !s.rule.IsMutation() || s.failsOtherwise) {
		expressions := []policy.Expression{*s.rule}
		if s.unit != nil {
			expressions = append(expressions, s.unit.expressionsFor(policy.Variable)...)
		}
		if guesses = failuresOf(expressions); !s.failsOtherwise {
			guesses = append(waysOf(expressions), guesses[:min(len(guesses), mostGuesses/3)]...)
		}
	}
	for _, aim := range guesses[:min(len(guesses), mostGuesses)] {
		aim.Brief = true
		aims = append(aims, aim)
	}
	return aims
}

func waysOf(expressions []policy.Expression) (aims []search.Aim) {
	for _, e := range expressions {
		for _, way := range coverage.Ways(e) {
			if way.Node != e.Root {
				aims = append(aims, search.Going(e, way))
			}
		}
	}
	return aims
}

// failuresOf aims at each read and each call that may fail.
func failuresOf(expressions []policy.Expression) (aims []search.Aim) {
	for _, e := range expressions {
		for n := range e.Root.All() {
			isTested := n.Parent != nil && n.Parent.Name == "has"
			isRead := (n.Kind == policy.Select || n.Kind == policy.Index) && !n.Optional && !isTested && !n.IsVariable()
			if isRead || n.Kind == policy.Call && n.Target == nil && n.Name != "size" {
				aims = append(aims, search.Failing(e, n))
			}
		}
	}
	return aims
}

// difference gives nil if the context has ended.
func (d *direction) difference(ctx context.Context, s *suspect, example *search.Example) *Difference {
	other := d.onOther(ctx, example)
	if other == nil {
		return nil
	}
	found := &Difference{
		Cause: s.cause, Policy: s.doc.Name, Example: example, Bindings: d.bindingsFor(example.Sent()),
		Old: verdictOf(example.Trace, s.twin, s.twinPolicy), New: verdictOf(other, s.edit, s.doc.Name),
	}
	if d.own == d.next {
		found.Old, found.New = found.New, found.Old
	}
	found.Change = ChangeOf(found.Old.Result, found.New.Result)
	return found
}

func verdictOf(trace *admission.Trace, rule *source.Node, policyName string) Verdict {
	verdict := Verdict{trace.Result, explain.About(trace, rule, policyName)}
	isCause := func(cause admission.Cause) bool { return cause.Rule == rule }
	if !trace.Result.Allowed && (verdict.Why == nil || !slices.ContainsFunc(trace.Result.Causes, isCause)) {
		why := explain.Why(trace)
		verdict.Why = why[:min(len(why), 1)]
	}
	return verdict
}
