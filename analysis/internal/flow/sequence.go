package flow

import (
	"context"
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// walkSequences walks expressions that run in order, once for each of their subjects.
func (u *unit) walkSequences(ctx context.Context) {
	for _, subject := range u.subjects {
		if ctx.Err() != nil {
			return
		}
		w := u.newWalker(subject, reachable)
		w.declareSubject()
		var s sequence
		for i, e := range u.expressions {
			if i == 0 || e.Name != u.expressions[i-1].Name {
				s = w.startSequence(e.Site)
			}
			w.continueSequence(&s, e)
		}
	}
}

// A sequence is how far some conditions have come. The first that is false or fails ends it, so each guards those after it.
type sequence struct {
	// mayHold and holds differ behind a condition that is unknown. isFalse holds when one was false.
	mayHold, holds, isFalse cond
}

// startSequence runs the conditions that the host puts before those of a site.
func (w *walker) startSequence(site *policy.Site) sequence {
	s := sequence{always, always, never}
	if w.subject.Before == nil {
		return s
	}
	w.reachability = unreachable // What is wrong with them is not this document's fault.
	for _, text := range w.subject.Before(site) {
		w.advance(&s, w.run(unreported(policy.Compile([]*policy.Site{site.WithText(text)}, 0)[0]), always).value)
	}
	w.reachability = reachable
	return s
}

// unreported makes an expression that is walked only for its value.
func unreported(e policy.Expression) *Expression {
	return &Expression{Expression: e, infos: map[*policy.Node]*Info{}, varying: map[*policy.Node]bool{}}
}

func (w *walker) advance(s *sequence, condition value) {
	yes, no := w.outcomes(condition)
	s.isFalse = w.or(s.isFalse, w.and(s.holds, w.andNot(no, yes)))
	s.mayHold, s.holds = w.and(s.mayHold, yes), w.and(s.holds, w.andNot(yes, no))
}

func (w *walker) continueSequence(s *sequence, e *Expression) {
	if e.Is(policy.Message) { // It is computed unless a condition has failed.
		for _, input := range e.Inputs() {
			if input.IsVerdict {
				w.roots[input.Name] = boolean(s.mayHold, w.not(s.holds))
			}
		}
		w.reportInSequence(w.run(e, always).failures, w.or(s.holds, s.isFalse))
		return
	}
	result := w.run(e, s.mayHold)
	w.reportInSequence(result.failures, s.holds)
	if e.Is(policy.Condition) {
		w.advance(s, result.value)
	}
}

// declareSubject sets up the variable that the expressions are about.
func (w *walker) declareSubject() {
	name, subject := w.expressions[0].Role.Inputs[0].Name, w.subject
	w.object = w.newRoot(name, subject.Type, schema.Stored)
	if r := subject.Resource; r != nil {
		w.fixed[name+".kind"] = value{constant(always, types.String(r.Kind.Kind))}
		w.fixed[name+".apiVersion"] = value{constant(always, types.String(r.Kind.GroupVersion().String()))}
	}
	for _, field := range subject.AddedLater { // A place that is made before the samples are set takes none.
		if t := w.field(w.object, field); subject.Type == nil && len(subject.Samples) > 0 {
			t.lacking = subject.Samples[0] // With no schema, only this makes reading it a failure.
		}
	}
	if either, other := subject.OneOf[0], subject.OneOf[1]; either != "" {
		w.field(w.object, other).present = w.not(w.field(w.object, either).present)
	}
	w.object.samples = subject.Samples
	w.roots[name] = w.valueAt(always, w.object)
}

func (w *walker) reportInSequence(failures []failure, when cond) {
	for _, f := range failures {
		t := f.term
		if f.problem == NotInParam { // What a sample lacks may be added, so that counts only where the schema says so too.
			isKey := t.parent.schema != nil && t.parent.schema.Kind == schema.Map
			if t.field == nil && !isKey && !slices.Contains(w.subject.AddedLater, t.below()) {
				continue
			}
			f.cause = &cause{nodeRef: f.nodeRef, problem: Absent, term: t, name: f.name}
		}
		f = w.restrict(f, when)
		isKnown := w.subject.Has != nil && f.problem == Absent && w.subject.Has(t.below())
		if !isKnown && (!w.subject.Bare || w.HoldsOfNothing(f.when)) {
			w.report(f, harm{when: f.when})
		}
	}
}

// testList computes one of a host's ListTests. It gives nil if the argument is no place.
func (w *walker) testList(arg variant, name string) value {
	if arg.term == nil || arg.term.path == "" || !slices.Contains([]types.Kind{types.MapKind, types.DynKind}, arg.CEL.Kind()) {
		return nil
	}
	list := w.field(arg.term, name)
	holds := w.and(list.present, w.hasItems(list))
	return boolean(w.and(arg.when, holds), w.andNot(arg.when, holds))
}
