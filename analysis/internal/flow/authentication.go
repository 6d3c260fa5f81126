package flow

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// walkAuthentication walks mappings and rules, once for each of their subjects. Every failure rejects the subject,
// so one is worth a report only if that subject would be let in otherwise.
func (u *unit) walkAuthentication() {
	for _, subject := range u.subjects {
		w := u.newWalker(subject, reachable)
		w.declareSubject()
		var failures []failure
		var r rejections
		for _, e := range u.expressions {
			result := w.run(e, always)
			failures = append(failures, result.failures...)
			w.addRejections(&r, e, result)
		}
		for _, f := range failures {
			w.refill()
			w.reportUnlessRejected(f, r)
		}
	}
}

// rejections are the subjects that the author means to turn away.
type rejections struct {
	// lacking holds when there is nothing to make a name of, or when a rule misses a value that it would not take empty either.
	lacking cond
	// byRule has the rules, each with when it is false.
	byRule []refusal
}

func (w *walker) addRejections(r *rejections, e *Expression, result outcome) {
	missed := never
	for _, f := range result.failures {
		if isMiss(f) {
			missed = w.or(missed, f.when)
		}
	}
	switch {
	case e.Is(policy.Identity):
		r.lacking = w.or(r.lacking, missed)
		for _, name := range result.value {
			if text, ok := name.text(); ok && text == "" || name.isNull() {
				r.lacking = w.or(r.lacking, name.when)
			}
		}
	case e.Is(policy.Condition):
		yes, no := w.outcomes(result.value)
		r.byRule = append(r.byRule, refusal{rule: e, when: w.andNot(no, yes)})
		if missed != never {
			r.lacking = w.or(r.lacking, w.andNot(missed, w.holdsOfEmpty(e)))
		}
	}
}

func isMiss(f failure) bool { return f.problem == Absent || f.problem == EmptyOptional }

// holdsOfEmpty tells when a rule would be true if what is absent were empty.
// What has no type is tried as each, and must not break it as any.
func (w *walker) holdsOfEmpty(e *Expression) cond {
	holds, breaks := never, never
	w.reachability, w.absentIsEmpty = unreachable, true
	for _, name := range []string{"string", "array", "boolean", "number"} {
		w.untypedIs = plainType(name)
		yes, no := w.outcomes(w.run(unreported(e.Expression), always).value)
		holds, breaks = w.or(holds, yes), w.or(breaks, no)
	}
	w.reachability, w.absentIsEmpty, w.untypedIs = reachable, false, nil
	return w.andNot(holds, breaks)
}

func (w *walker) reportUnlessRejected(f failure, r rejections) {
	if !isMiss(f) {
		w.report(f, harm{when: f.when})
		return
	}
	if w.absenceOf(f).Harmless {
		return
	}
	f = w.restrict(f, w.not(r.lacking))
	admitted := f
	for _, rule := range r.byRule {
		admitted = w.restrict(admitted, w.not(rule.when))
	}
	// A rule that is meant to guard a mapping never gets to run.
	guard := slices.IndexFunc(r.byRule, func(rule refusal) bool { return f.when != undecided && w.andNot(f.when, rule.when) == never })
	if admitted.when == never && guard >= 0 && f.expr.Is(policy.Mapping) {
		w.report(f, harm{excuse: RefusedLater, refusedBy: r.byRule[guard].rule})
	} else {
		w.report(admitted, harm{when: admitted.when})
	}
}
