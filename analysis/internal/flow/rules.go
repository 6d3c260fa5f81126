package flow

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A ruleWalker walks the rules of one version of a CRD.
type ruleWalker struct {
	*walker
	self    *term
	oldSelf *term
	// refusals tell when each rule is false. lenient also count a rule that fails, and would not hold of empty values either.
	refusals, lenient refusalIndex
}

// walkRules reports a failure only if an object has it that no other rule refuses: a rule may rely on its neighbours.
func (u *unit) walkRules(ctx context.Context) {
	w := ruleWalker{walker: u.newWalker(nil, reachable)}
	typ := u.World.Catalog.RuleType(u.expressions[0].Version.At("schema", "openAPIV3Schema"))
	w.self, w.oldSelf = w.newRoot("self", typ, schema.Always), w.newRoot("oldSelf", typ, schema.Always)
	w.oldSelf.present = w.fact(w.oldSelf, isPresent)
	type failing struct {
		failures []failure
		// These tell when the server runs the expression, when it uses the result, and when that is true.
		applies, counts, holds cond
	}
	var all []failing
	refuses, readsOld := always, false
	for _, e := range u.expressions {
		if ctx.Err() != nil {
			return
		}
		result, applies := w.runRule(e, w.self)
		counts := refuses
		if e.Is(policy.Rule) {
			counts, refuses = always, w.noteRefusal(e, w.self, result, applies)
		}
		if len(result.failures) > 0 {
			holds, _ := w.outcomes(result.value)
			all, readsOld = append(all, failing{result.failures, applies, counts, holds}), readsOld || isTransition(e)
		}
	}
	if readsOld {
		w.reachability = unreachable // The old object passed the same rules; this adds nothing to their description.
		for _, e := range u.expressions {
			if e.Is(policy.Rule) && !isTransition(e) {
				result, applies := w.runRule(e, w.oldSelf)
				w.noteRefusal(e, w.oldSelf, result, applies)
			}
		}
		w.reachability = reachable
	}
	for _, f := range all {
		w.refill()
		for _, failed := range f.failures {
			w.expr = failed.expr
			w.reportInRule(w.restrict(w.restrict(failed, f.counts), w.wellFormed(failed.term)), f.applies, f.holds)
		}
	}
}

func (w *ruleWalker) reportInRule(f failure, applies, holds cond) {
	when, _ := w.unrefused(f.when, applies, w.refusals.all(), f.expr)
	if when == undecided {
		if bound, _ := w.unrefused(f.bound, applies, w.refusals.all(), f.expr); bound == never {
			when = never
		}
	}
	if when == never {
		return
	}
	harm := harm{when: when} // A message runs only once its rule has refused.
	if f.expr.Is(policy.Rule) {
		harm = w.harmOf(f, applies, w.lenient.all())
	}
	// With no message, all that the user is told is that a key is missing. That misleads if the rule can hold without it.
	if harm.excuse == FalseAnyway && f.expr.Node.Parent.Get("message").Str() == "" && f.term != nil &&
		w.Overlap(holds, w.not(f.term.present)) {
		harm.when, harm.excuse, harm.refusedBy = when, NoExcuse, nil
	}
	f.when = when
	w.report(f, harm)
}

func isTransition(e *Expression) bool { return e.Root.Mention("oldSelf") != nil }

// runRule walks a rule on the object at a root, and tells when the server runs it.
func (w *ruleWalker) runRule(e *Expression, root *term) (result outcome, applies cond) {
	self := w.placeOf(e.Owner, root)
	w.roots["self"], applies = w.valueAt(always, self), w.exists(self)
	if isTransition(e) {
		old := w.placeOf(e.Owner, w.oldSelf)
		w.roots["oldSelf"] = w.valueAt(always, old)
		if existed := w.exists(old); e.OptionalOldSelf {
			w.roots["oldSelf"] = append(w.wrap(w.valueAt(existed, old), false), none(w.not(existed)))
		} else {
			applies = w.and(applies, existed)
		}
	}
	return w.run(e, always), applies
}

// placeOf finds the place below a root that a schema node describes.
func (w *ruleWalker) placeOf(node *source.Node, root *term) *term {
	t := root
	for _, step := range schema.StepsTo(node) {
		if !step.IsProperty {
			t = w.child(t, w.keyOfItem(t), nil)
			continue
		}
		field := t.schema.Property(step.Name)
		if field == nil { // The rules above cannot name this property, but it may have rules of its own.
			return w.newRoot(root.path, w.World.Catalog.RuleType(node), schema.Always)
		}
		t = w.child(t, nil, field)
	}
	return t
}

// noteRefusal gives the condition under which a rule is false of the object at a root.
func (w *ruleWalker) noteRefusal(e *Expression, root *term, result outcome, applies cond) cond {
	yes, no := w.outcomes(result.value)
	no = w.andNot(no, yes)
	exact := refusal{rule: e, when: w.and(applies, no), test: no}
	if root == w.oldSelf { // No object is stored on which a rule fails.
		exact = refusal{rule: e, when: w.andNot(applies, yes), test: w.not(yes)}
	}
	w.refusals.add(exact)
	if len(result.failures) == 0 || root == w.oldSelf {
		w.lenient.add(exact)
	} else {
		reachability := w.reachability
		w.reachability, w.absentIsEmpty = unreachable, true
		result, _ = w.runRule(e, root)
		w.reachability, w.absentIsEmpty = reachability, false
		holds, _ := w.outcomes(result.value)
		w.lenient.add(refusal{rule: e, when: w.andNot(applies, holds), test: w.not(holds)})
	}
	return no
}

// wellFormed holds when the object that has a place meets the keywords that ask for some of several fields.
func (w *ruleWalker) wellFormed(place *term) cond {
	if place == nil || place.field == nil {
		return always
	}
	object := place.parent
	present := func(name string) cond {
		if field := object.schema.Property(name); field != nil {
			return w.child(object, nil, field).present
		}
		return always
	}
	when := always
	if object.schema.MinSize > 0 && !object.schema.Open {
		when = never
		for _, property := range object.schema.Node.Get("properties").Fields() {
			when = w.or(when, present(property.Name))
		}
	}
	for _, keyword := range []string{"oneOf", "anyOf"} {
		branches := object.schema.Node.Get(keyword).Items()
		some := bdd.Of(len(branches) == 0)
		for _, branch := range branches {
			all := always
			for _, name := range branch.Get("required").Strings() {
				all = w.and(all, present(name))
			}
			some = w.or(some, all)
		}
		when = w.and(when, some)
	}
	return when
}
