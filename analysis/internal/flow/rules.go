package flow

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A refusal is a way in which a CRD turns an object down cleanly.
type refusal struct {
	when  cond
	about map[*atom]bool
}

// A ruleWalker walks the rules of one version of a CRD.
type ruleWalker struct {
	*walker
	top      *source.Node
	self     *term
	oldSelf  *term
	refusals []refusal
}

// walkRules reports a hazard only if an object has it that no other rule refuses: a rule may rely on its neighbours.
func (u *unit) walkRules(ctx context.Context) {
	w := ruleWalker{walker: u.newWalker(nil, live), top: u.expressions[0].Version.At("schema", "openAPIV3Schema")}
	typ := schema.RuleType(w.top)
	w.self, w.oldSelf = w.newRoot("self", typ, schema.Always), w.newRoot("oldSelf", typ, schema.Always)
	w.oldSelf.present = w.fact(w.oldSelf, isPresent)

	type pending struct {
		hazard
		applies cond
	}
	var hazards []pending
	refuses, readsOld := always, false
	for _, e := range u.expressions {
		if ctx.Err() != nil {
			return
		}
		result, applies := w.runRule(e, w.self)
		counts := refuses
		if e.Role == policy.Rule {
			counts, refuses = always, w.noteRefusal(result.value, applies)
		}
		for _, h := range result.hazards {
			hazards = append(hazards, pending{hazard{h.flaw, w.and(h.when, counts)}, applies})
			readsOld = readsOld || isTransition(e)
		}
	}
	if readsOld {
		w.tier = dead // The old object passed the same rules; this adds nothing to their description.
		for _, e := range u.expressions {
			if e.Role == policy.Rule && !isTransition(e) {
				result, applies := w.runRule(e, w.oldSelf)
				w.noteRefusal(result.value, applies)
			}
		}
		w.tier = live
	}
	for _, h := range hazards {
		w.report(hazard{h.flaw, w.unrefused(w.and(h.when, w.wellFormed(h.term)), h.applies)})
	}
}

func isTransition(e *Expression) bool {
	for node := range e.Root.All() {
		if node.Kind == policy.Ident && node.Name == "oldSelf" {
			return true
		}
	}
	return false
}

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
	var keys []string
	for above := node; above != w.top && above != nil; above = above.Parent {
		keys = append(keys, above.Name)
	}
	slices.Reverse(keys)
	t := root
	for i := 0; i < len(keys); i++ {
		if keys[i] != "properties" {
			t = w.child(t, w.keyOfItem(t), nil)
			continue
		}
		i++
		fields := t.schema.Fields()
		at := slices.IndexFunc(fields, func(f *schema.Field) bool { return f.JSONName == keys[i] })
		if at < 0 { // The rules above cannot name this property, but it may have rules of its own.
			return w.newRoot(root.path, schema.RuleType(node), schema.Always)
		}
		t = w.child(t, nil, fields[at])
	}
	return t
}

// noteRefusal gives the condition under which a rule is false.
func (w *ruleWalker) noteRefusal(result value, applies cond) cond {
	yes, no := w.outcomes(result)
	no = w.unless(no, yes)
	r := refusal{w.and(applies, no), map[*atom]bool{}}
	w.support(no, r.about)
	w.refusals = append(w.refusals, r)
	return no
}

// wellFormed holds when the object that has a place meets the keywords that ask for some of several fields.
func (w *ruleWalker) wellFormed(place *term) cond {
	if place == nil || place.field == nil {
		return always
	}
	object := place.parent
	present := func(name string) cond {
		if i := slices.IndexFunc(object.schema.Fields(), func(f *schema.Field) bool { return f.JSONName == name }); i >= 0 {
			return w.child(object, nil, object.schema.Fields()[i]).present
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
		some := certainly(len(branches) == 0)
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

// unrefused narrows a condition by the rules that are about the same facts, and then by those about theirs.
func (w *ruleWalker) unrefused(when, applies cond) cond {
	about := map[*atom]bool{}
	w.support(when, about)
	when = w.and(when, applies)
	used := make([]bool, len(w.refusals))
	for range 2 {
		var related []int
		for i, r := range w.refusals {
			for a := range r.about {
				if about[a] && !used[i] {
					used[i], related = true, append(related, i)
				}
			}
		}
		for _, i := range related {
			if when = w.unless(when, w.refusals[i].when); when == never {
				return never
			}
			for a := range w.refusals[i].about {
				about[a] = true
			}
		}
	}
	return when
}
