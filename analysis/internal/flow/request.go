package flow

import (
	"context"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func (u *unit) walkSubjects(ctx context.Context) {
	var named []string
	for _, subject := range u.subjects {
		if ctx.Err() != nil {
			return
		}
		w := u.newWalker(subject, reachable)
		if subject.Entry == nil && u.expressions[0].Family != policy.ConditionRules {
			w.reachability = unmatchedKind // The rules match nothing, so no request can trip.
		}
		w.walkRequest(ctx)
		named = appendNew(named, w.named...)
	}
	for _, subject := range unmatchedSubjects(named, u.subjects) {
		u.newWalker(subject, unmatchedKind).walkRequest(ctx)
	}
}

// walkRequest runs a policy's expressions in the order of the server.
func (w *walker) walkRequest(ctx context.Context) {
	if w.expressions[0].Family == policy.ConditionRules {
		w.walkConditionRules()
		return
	}
	namespace, selected := w.declareRequest()
	conditions := slices.IndexFunc(w.expressions, func(e *Expression) bool { return e.Role != policy.MatchCondition })
	if conditions < 0 {
		conditions = len(w.expressions)
	}

	// Match conditions are joined as by &&: one that is false excuses another's failure.
	w.roots["namespaceObject"] = value{nullAt(always, namespace)}
	reach, counts := always, selected
	var failures []failure
	for _, e := range w.expressions[:conditions] {
		result := w.run(e, reach)
		yes, no := w.outcomes(result.value)
		reach, counts = w.andNot(reach, w.andNot(no, yes)), w.andNot(counts, no)
		selected = w.and(selected, w.andNot(yes, no))
		failures = append(failures, result.failures...)
	}
	w.reportAll(failures, counts, refusalSet{})

	if r := w.subject.Resource; r == nil || r.Namespaced {
		w.roots["namespaceObject"] = w.valueAt(always, namespace)
	}
	w.walkPolicy(ctx, w.expressions[conditions:], reach, selected)
}

// walkPolicy runs what follows the match conditions. It is evaluated when reach holds, and counts when selected does.
func (w *walker) walkPolicy(ctx context.Context, expressions []*Expression, reach, selected cond) {
	var refusals refusalIndex
	var ignored []failure
	for _, e := range expressions {
		if ctx.Err() != nil {
			return
		}
		result := w.run(e, reach)
		switch last := len(refusals.list) - 1; {
		case e.Role == policy.Variable:
			w.variables[e.Name] = result // Its failures count where it is read.
		case e.Role == policy.Message && last >= 0:
			w.failures = result.failures
			w.narrow(0, len(w.failures), refusals.list[last].when)
			w.reportAll(w.failures, selected, refusals.first(last))
		case e.IgnoresFailure():
			ignored = append(ignored, result.failures...)
		default:
			w.reportAll(result.failures, selected, refusals.all())
		}
		if e.Role == policy.Validation {
			yes, no := w.outcomes(result.value)
			no = w.andNot(no, yes)
			refusals.add(refusal{rule: e, when: no, test: no})
		}
	}
	// A failure that is ignored lets a later validation refuse the request too.
	w.reportAll(ignored, selected, refusals.all())
}

// IgnoresFailure reports whether a request goes on when the expression fails.
func (e *Expression) IgnoresFailure() bool { return e.Owner.Get("failurePolicy").Str() == "Ignore" }

func (w *walker) reportAll(failures []failure, when cond, refusals refusalSet) {
	for i, h := range failures {
		if i == 0 || h.expr != failures[i-1].expr {
			w.refill()
		}
		narrowed := w.restrict(h, when)
		w.report(narrowed, w.harmOf(narrowed, always, refusals))
	}
}

// declareRequest sets up the variables, and tells when the selectors and the bindings let a request through.
func (w *walker) declareRequest() (namespace *term, selected cond) {
	site, subject := w.expressions[0].Site, w.subject
	certain := schema.Validated
	if site.Family == policy.Mutating || strings.HasPrefix(site.Owner.Doc.Kind, "Mutating") {
		certain = schema.Always
	}
	request := w.newRoot("request", schema.Request(subject.Resource), certain)
	w.roots["request"] = w.valueAt(always, request)
	operation := w.declareOperation(request)
	w.fixSubject(request)

	typ := subject.Type
	if subject.isWildcard() {
		typ = schema.AnyObject()
	}
	w.object = w.newRoot("object", typ, certain)
	old := w.newRoot("oldObject", typ, schema.Stored)
	w.object.present = w.not(operation("DELETE"))
	old.present = w.or(operation("UPDATE"), operation("DELETE"))
	w.stored = old.present
	for _, root := range []*term{w.object, old, w.paramsRoot(site)} {
		w.roots[root.path] = w.normalize(append(w.valueAt(root.present, root), nullAt(w.not(root.present), root)))
		if subject.Resource == nil && root.path != "params" {
			w.excludeKnownKinds(w.child(root, "kind", typ.Field("kind")))
		}
	}

	namespace = w.newRoot("namespaceObject", schema.NamespaceObject(), schema.Stored)
	selects := func(match *source.Node) cond {
		objects := match.Get("objectSelector")
		return w.and(w.hasLabels(namespace, match.Get("namespaceSelector")), w.or(w.hasLabels(w.object, objects), w.hasLabels(old, objects)))
	}
	if site.Family == policy.Webhooks {
		return namespace, selects(site.Owner)
	}
	bound := condOf(len(w.Bindings) == 0)
	for _, binding := range w.Bindings {
		match := binding.Root.At("spec", "matchResources")
		rules := match.Get("resourceRules").Items()
		for _, name := range subject.Operations {
			if len(rules) == 0 || subject.Resource == nil || binding.Partial ||
				slices.ContainsFunc(rules, func(rule *source.Node) bool { return matches(rule, subject.Resource, name) }) {
				bound = w.or(bound, w.and(operation(name), selects(match)))
			}
		}
	}
	return namespace, w.and(bound, selects(site.Owner.Get("matchConstraints")))
}

// implied tells when the rest of a request makes an optional place exist.
func (w *walker) implied(t *term) cond {
	when := never
	implications := slices.DeleteFunc(t.field.Implications(), func(i schema.Implication) bool { return i.Presence < t.root.certain })
	for _, implication := range implications {
		holder := t.parent
		for holder.parent != nil && holder.schema.Field(implication.Neighbour) == nil {
			holder = holder.parent
		}
		neighbour := w.child(holder, implication.Neighbour, holder.schema.Field(implication.Neighbour))
		// A guard may name the value that implies the field, or rule out all those that do not.
		choices := EnumOf(neighbour.schema)
		noOther := condOf(len(choices) > 0)
		for _, choice := range choices {
			if !slices.ContainsFunc(implications, func(i schema.Implication) bool { return i.Neighbour == implication.Neighbour && i.Value == choice }) {
				noOther = w.andNot(noOther, w.is(neighbour, types.String(choice)))
			}
		}
		when = w.or(when, w.and(neighbour.present, w.or(noOther, w.is(neighbour, types.String(implication.Value)))))
	}
	switch t.path {
	case "object.metadata.name", "request.name":
		return w.stored
	case "object.metadata.resourceVersion", "object.metadata.generation", "object.status":
		if t.field != nil && t.field.Presence >= schema.Stored && t.root.certain < schema.Always {
			return w.stored
		}
	case "object.metadata.generateName":
		if t.field != nil {
			return w.not(w.child(t.parent, nil, t.parent.schema.Field("name")).present)
		}
	}
	return when
}

// declareOperation gives the condition for each operation.
func (w *walker) declareOperation(request *term) func(name string) cond {
	t := w.child(request, "operation", request.schema.Field("operation"))
	var names []ref.Val
	for _, name := range w.subject.Operations {
		names = append(names, types.String(name))
	}
	w.confine(t, names)
	for _, name := range names {
		w.fixed[t.path] = append(w.fixed[t.path], constant(w.is(t, name), name))
	}
	return func(name string) cond { return w.is(t, types.String(name)) }
}

// fixSubject fixes the fields that tell subjects apart.
func (w *walker) fixSubject(request *term) {
	fix := func(text string, paths ...string) {
		for _, path := range paths {
			w.fixed[path] = value{constant(always, types.String(text))}
		}
	}
	r := w.subject.Resource
	if r == nil {
		w.fixUnknownSubject(request, fix)
		return
	}
	fix(r.Kind.Kind, "object.kind", "oldObject.kind", "request.kind.kind", "request.requestKind.kind")
	fix(r.Kind.GroupVersion().String(), "object.apiVersion", "oldObject.apiVersion")
	fix(r.Kind.Group, "request.kind.group", "request.requestKind.group")
	fix(r.Kind.Version, "request.kind.version", "request.requestKind.version")
	fix(r.Name, "request.resource.resource", "request.requestResource.resource")
	fix(r.Group, "request.resource.group", "request.requestResource.group")
	fix(r.Version, "request.resource.version", "request.requestResource.version")
	w.fixed["request.subResource"], w.fixed["request.requestSubResource"] = nil, nil
	if r.Subresource != "" {
		fix(r.Subresource, "request.subResource", "request.requestSubResource")
	}
	if !r.Namespaced {
		w.fixed["object.metadata.namespace"], w.fixed["oldObject.metadata.namespace"] = nil, nil
		if request.schema.Field("namespace").Presence == schema.Optional {
			w.fixed["request.namespace"] = nil
		}
	}
}

func (w *walker) fixUnknownSubject(request *term, fix func(text string, paths ...string)) {
	// With no schema there is no telling whether these exist, and so no warning.
	for _, path := range []string{"request.namespace", "request.subResource", "request.requestSubResource"} {
		w.fixed[path] = value{{when: always, Type: Type{CEL: types.StringType}, term: w.computed(path)}}
	}
	if group := w.subject.Group; group != "*" && !source.IsPlaceholder(group) {
		fix(group, "request.resource.group", "request.requestResource.group")
	}
	for _, path := range [][2]string{{"kind", "kind"}, {"requestKind", "kind"}, {"resource", "resource"}, {"requestResource", "resource"}} {
		outer := w.child(request, path[0], request.schema.Field(path[0]))
		w.excludeKnownKinds(w.child(outer, path[1], outer.schema.Field(path[1])))
	}
}

// excludeKnownKinds keeps a subject that is not known out of the branches for those that are.
func (w *walker) excludeKnownKinds(t *term) {
	t.values = map[any]cond{}
	for _, known := range w.subjects {
		if known.Resource != nil {
			t.values[types.String(known.Resource.Kind.Kind)] = never
			t.values[types.String(known.Resource.Name)] = never
		}
	}
}

func (u *unit) paramsType(site *policy.Site) *schema.Type {
	kind := site.Owner.Get("paramKind")
	if kind == nil {
		return nil
	}
	return u.Catalog.Type(kubeschema.FromAPIVersionAndKind(kind.Get("apiVersion").Str(), kind.Get("kind").Str()))
}

// paramsRoot is null under a binding that has no paramRef.
func (w *walker) paramsRoot(site *policy.Site) *term {
	root := w.newRoot("params", w.paramsType(site), schema.Stored)
	for _, doc := range w.Params {
		if doc.Partial {
			root.schema, root.samples = nil, nil // A template may add any key.
			break
		}
		root.samples = append(root.samples, doc.Root)
	}
	if slices.ContainsFunc(w.Bindings, func(b *source.Document) bool { return !b.Partial && b.Root.At("spec", "paramRef") == nil }) {
		root.present = w.fact(root, isPresent)
	}
	return root
}

// hasLabels holds when an object exists and has the labels that a selector needs.
func (w *walker) hasLabels(root *term, selector *source.Node) cond {
	keys := sampleKeys(selector.Get("matchLabels"))
	for _, requirement := range selector.Get("matchExpressions").Items() {
		if operator := requirement.Get("operator").Str(); operator == "In" || operator == "Exists" {
			keys = append(keys, requirement.Get("key").Str())
		}
	}
	when := root.present
	for _, key := range keys {
		metadata := w.child(root, "metadata", root.schema.Field("metadata"))
		labels := w.child(metadata, "labels", metadata.schema.Field("labels"))
		when = w.and(when, w.exists(w.child(labels, key, nil)))
	}
	return when
}
