package flow

import (
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/manifestwork"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// manifestSubjects lists the kinds of the manifests that an entry of a ManifestWork names. Where it names none, its
// rules are still meant for the resource that it spells.
func manifestSubjects(site *policy.Site, catalog *schema.Catalog) []*Subject {
	entry := manifestwork.Entry{Node: site.Owner}
	group, resource := entry.Identifier().Get("group").Str(), entry.Identifier().Get("resource")
	var subjects []*Subject
	byKind := map[schema.GVK]*Subject{}
	for _, m := range manifestwork.Of(site.Owner.Doc).In(catalog).Manifests() {
		if !entry.Matches(m) {
			continue
		}
		if byKind[m.Kind] == nil {
			byKind[m.Kind] = &Subject{Resource: m.Resource, Type: m.Type, Entry: resource, Group: group}
			subjects = append(subjects, byKind[m.Kind])
		}
		byKind[m.Kind].Manifests = append(byKind[m.Kind].Manifests, m.Node)
	}
	if len(subjects) > 0 {
		return subjects
	}
	for _, r := range catalog.Resources(group) {
		if r.Path() == resource.Str() {
			subjects = append(subjects, &Subject{Resource: r, Type: catalog.Type(r.Kind), Entry: resource})
		}
	}
	if len(subjects) == 0 {
		return []*Subject{{Entry: resource, Group: group}}
	}
	return subjects
}

// walkConditionRules runs the rules of an entry in the order of OCM's agent. The first expression that is false or
// fails ends its rule, so each guards those after it. The message is computed unless one has failed.
func (w *walker) walkConditionRules() {
	status := w.declareManifest()
	var yes, no, proven cond
	for i, e := range w.expressions {
		if i == 0 || !sameRule(e, w.expressions[i-1]) {
			yes, no, proven = always, never, always
		}
		if e.Role == policy.ConditionRule {
			result := w.run(e, yes)
			w.reportOnManifest(result.failures, proven, status)
			holds, fails := w.outcomes(result.value)
			yes, no, proven = w.and(yes, holds), w.or(no, w.and(proven, w.andNot(fails, holds))), w.and(proven, w.andNot(holds, fails))
			continue
		}
		w.roots["result"] = boolean(yes, w.not(proven))
		counts := w.or(proven, no)
		if e.Node.Parent.Get("type").Str() == manifestwork.WellKnown {
			w.roots["result"], counts = w.builtinResult(status)
		}
		w.reportOnManifest(w.run(e, always).failures, counts, status)
	}
}

// sameRule tells by the condition, which no two rules of an entry share.
func sameRule(a, b *Expression) bool { return a.Name == b.Name }

// declareManifest sets up the live object. It has what the manifests give, but for the status: that is the cluster's.
func (w *walker) declareManifest() (status *term) {
	w.object = w.newRoot("object", w.subject.Type, schema.Stored)
	if r := w.subject.Resource; r != nil {
		w.fixed["object.kind"] = value{constant(always, types.String(r.Kind.Kind))}
		w.fixed["object.apiVersion"] = value{constant(always, types.String(r.Kind.GroupVersion().String()))}
	}
	status = w.field(w.object, "status")
	if w.object.samples = w.subject.Manifests; w.subject.Type == nil && len(w.object.samples) > 0 {
		status.lacking = w.object.samples[0] // With no schema, only this makes reading it a failure.
	}
	w.roots["object"] = w.valueAt(always, w.object)
	return status
}

func (w *walker) field(of *term, name string) *term { return w.child(of, name, of.schema.Field(name)) }

// builtinResult is the result of a well-known rule, and when it has one. A Job's is true only if it has conditions,
// and a Pod's fails with no phase.
func (w *walker) builtinResult(status *term) (result value, defined cond) {
	yes, defined := w.fact(w.object, "is complete"), status.present
	if w.subject.String() == "Pod" {
		defined = w.exists(w.field(status, "phase"))
	} else {
		yes = w.and(yes, w.holdsConditions(status))
	}
	return boolean(yes, w.not(yes)), defined
}

// reportOnManifest reports failures. What a manifest lacks the cluster may add, so that it is missing there counts
// only where the schema says so too.
func (w *walker) reportOnManifest(failures []failure, when cond, status *term) {
	for _, h := range failures {
		t := h.term
		if h.problem == NotInParam {
			if t != status && t.field == nil && (t.parent.schema == nil || t.parent.schema.Kind != schema.Map) {
				continue
			}
			h.cause = &cause{nodeRef: h.nodeRef, problem: Absent, term: t, name: h.name}
		}
		if h.problem == Absent && w.expr.Node.Doc.Partial && !isUnder(t, status) {
			continue // A template may add any field.
		}
		if h.problem == Absent && w.controllerWrites(t) {
			continue
		}
		h = w.restrict(h, when)
		w.report(h, harm{when: h.when})
	}
}

// controllerWrites knows the optional fields that a built-in controller, the only author of a status, never leaves out.
func (w *walker) controllerWrites(t *term) bool {
	r := w.subject.Resource
	return r != nil && r.Group == "apps" && (r.Name == "deployments" || r.Name == "replicasets") &&
		(t.below() == "status.conditions[].reason" || t.below() == "status.conditions[].message")
}

func isUnder(t, top *term) bool { return t != nil && (t == top || isUnder(t.parent, top)) }

// hasConditions computes OCM's function of that name. It gives nil if the argument is no place.
func (w *walker) hasConditions(arg variant) value {
	if arg.term == nil || arg.term.path == "" || !slices.Contains([]types.Kind{types.MapKind, types.DynKind}, arg.CEL.Kind()) {
		return nil
	}
	holds := w.holdsConditions(arg.term)
	return boolean(w.and(arg.when, holds), w.andNot(arg.when, holds))
}

func (w *walker) holdsConditions(t *term) cond {
	conditions := w.field(t, "conditions")
	return w.and(conditions.present, w.hasItems(conditions))
}
