package flow

import (
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// declareRequest sets up the variables, and tells when the selectors and the bindings let a request through.
func (w *walker) declareRequest() (namespace *term, selected cond) {
	owner, subject := model.OwnerOf(w.expressions[0].Site), w.subject
	certain := schema.Validated
	if owner.Mutates() {
		certain = schema.Always
	}
	request := w.newRoot("request", schema.Request(subject.Resource), certain)
	w.roots["request"] = w.valueAt(always, request)
	operation := w.declareOperation(request)
	w.fixSubject(request)

	typ := subject.Type
	if subject.IsWildcard() {
		typ = schema.AnyObject()
	}
	w.object = w.newRoot("object", typ, certain)
	old := w.newRoot("oldObject", typ, schema.Stored)
	w.object.present = w.not(operation("DELETE"))
	old.present = w.or(operation("UPDATE"), operation("DELETE"))
	w.stored = old.present
	for _, root := range []*term{w.object, old, w.paramsRoot(owner)} {
		absent := nullAt(w.not(root.present), root)
		absent.isEmptyMap = w.dialect().EmptyObjects
		w.roots[root.path] = w.normalize(append(w.valueAt(root.present, root), absent))
		if subject.Resource == nil && root.path != "params" {
			w.excludeKnownKinds(w.child(root, "kind", typ.Field("kind")))
		}
	}

	if owner.BindingsAreParams() {
		w.declarePresets(owner, old)
	}

	namespace = w.newRoot("namespaceObject", schema.NamespaceObject(), schema.Stored)
	selects := func(match model.Match) cond {
		objects := w.or(w.hasLabels(w.object, match.ObjectSelector()), w.hasLabels(old, match.ObjectSelector()))
		return w.and(w.hasLabels(namespace, match.NamespaceSelector()), objects)
	}
	bound := bdd.Of(len(w.Bindings) == 0)
	for _, binding := range w.Bindings {
		for _, name := range subject.Operations {
			if binding.MayMatch(subject.Resource, name) {
				bound = w.or(bound, w.and(operation(name), selects(binding.Match())))
			}
		}
	}
	return namespace, w.and(bound, selects(owner.Match()))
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
		neighbour := w.field(holder, implication.Neighbour)
		// A guard may name the value that implies the field, or rule out all those that do not.
		choices := EnumOf(neighbour.schema)
		noOther := bdd.Of(len(choices) > 0)
		for _, choice := range choices {
			if !slices.ContainsFunc(implications,
				func(i schema.Implication) bool { return i.Neighbour == implication.Neighbour && i.Value == choice }) {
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
	t := w.field(request, "operation")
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
		outer := w.field(request, path[0])
		w.excludeKnownKinds(w.field(outer, path[1]))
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

// paramsType is nil where there is no schema.
func (u *unit) paramsType(owner *model.Policy) *schema.Type {
	if owner.BindingsAreParams() {
		return schema.OfConstraints(owner.Doc)
	}
	if kind, ok := owner.ParamKind(); ok {
		return u.World.Catalog.Type(kind)
	}
	return nil
}

// paramsRoot is null under a binding that has no paramRef.
func (w *walker) paramsRoot(owner *model.Policy) *term {
	root := w.newRoot("params", w.paramsType(owner), schema.Stored)
	for _, doc := range w.Params {
		if doc.Partial {
			root.schema, root.samples = nil, nil // A template may add any key.
			break
		}
		root.samples = append(root.samples, doc.Root)
	}
	if slices.ContainsFunc(w.Bindings, func(b *model.Binding) bool { return !b.Doc.Partial && b.ParamRef() == nil }) {
		root.present = w.fact(root, isPresent)
	}
	return root
}

// parametersRoot is the part of a constraint that its template is given. It is null under one that lacks it.
func (w *walker) parametersRoot(owner *model.Policy) *term {
	field := schema.OfConstraints(owner.Doc).At("spec").Field("parameters")
	root := w.newRoot("params", field.Type(), schema.Stored)
	for _, binding := range w.Bindings {
		switch given := binding.Parameters(); {
		case given.Templated() || given.IsNull() && binding.Spec.Templated():
			root.schema, root.samples = nil, nil // A template may add any key.
			return root
		case !given.IsNull():
			root.samples = append(root.samples, given)
		case field.Default == nil:
			root.present = w.fact(root, isPresent)
		}
	}
	return root
}

func (w *walker) declarePresets(owner *model.Policy, old *term) {
	given := w.parametersRoot(owner)
	w.presets = map[string]value{
		policy.AnyObject:  w.normalize(append(w.valueAt(w.object.present, w.object), w.valueAt(w.not(w.object.present), old)...)),
		policy.Parameters: w.normalize(append(w.valueAt(given.present, given), nullAt(w.not(given.present), given))),
	}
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
		metadata := w.field(root, "metadata")
		labels := w.field(metadata, "labels")
		when = w.and(when, w.exists(w.child(labels, key, nil)))
	}
	return when
}
