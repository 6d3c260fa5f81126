package compare

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/meaning"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The evaluator gives a policy with no binding one that denies, and one param for all such. Where that would mislead,
// a binding is added here, and to the examples.

type objectName struct {
	kind kinds.Kind
	name string
}

func nameOf(doc *source.Document) objectName { return objectName{doc.GroupKind(), doc.Name} }

func documentsOf(objects []admission.Object) (docs []*source.Document) {
	for _, object := range objects {
		docs = append(docs, objectfile.DocumentOf(object.Origin))
	}
	return docs
}

// addedBindings has one for some of the unbound policies of a side that the other side has too. It matches nothing if the other side
// binds the policy. Otherwise it names a param, if unbound policies take more than one kind of those.
func addedBindings(own, other []*source.Document) (added []admission.Object) {
	bound, boundElsewhere := model.IndexBindings(own), model.IndexBindings(other)
	elsewhere, paramKinds := map[objectName]*source.Document{}, map[schema.GVK]bool{}
	for _, doc := range other {
		elsewhere[nameOf(doc)] = doc
	}
	for _, doc := range slices.Concat(own, other) {
		kind, takesParams := model.PolicyOf(doc).ParamKind()
		if takesParams && doc.GroupKind().IsNativePolicy() && bound.Of(doc) == nil && boundElsewhere.Of(doc) == nil {
			paramKinds[kind] = true
		}
	}
	for _, doc := range own {
		if !doc.GroupKind().IsNativePolicy() || bound.Of(doc) != nil || elsewhere[nameOf(doc)] == nil {
			continue
		}
		_, takesParams := model.PolicyOf(doc).ParamKind()
		_, takesThem := model.PolicyOf(elsewhere[nameOf(doc)]).ParamKind()
		if all := []any{"*"}; boundElsewhere.Of(doc) != nil {
			added = append(added, bindingWith(doc, "matchResources", map[string]any{"excludeResourceRules": []any{
				map[string]any{"apiGroups": all, "apiVersions": all, "operations": all, "resources": []any{"*/*"}},
			}}))
		} else if (takesParams || takesThem) && len(paramKinds) > 1 {
			added = append(added, bindingWith(doc, "paramRef", map[string]any{"name": "params", "parameterNotFoundAction": deny}))
		}
	}
	return added
}

func bindingWith(policy *source.Document, key string, value any) admission.Object {
	parse := func(value any) *source.Document { return source.NewFile("", source.Format(value)).Documents()[0] }
	binding := parse(model.PolicyOf(policy).NewBinding(policy.APIVersion)).Value()
	binding["metadata"], binding["spec"].(map[string]any)[key] = map[string]any{"name": "unbound." + policy.Name}, value
	return admission.Object{Value: binding, Origin: parse(source.InOrder(binding, nil)).Root, UnderTest: true}
}

func (u *unit) hasAddedBinding() bool { return u.binding != nil && u.binding.Doc.File.Path == "" }

// bindingsFor lists those that were added for the policies which may see a request.
func (p *Pair) bindingsFor(sort search.Sort) (bindings []map[string]any) {
	listed := map[objectName]bool{}
	for _, s := range []*side{p.old, p.next} {
		for _, u := range s.units {
			if u.hasAddedBinding() && !listed[nameOf(u.Doc)] && (reading{meaning.New(), s, sort}).matches(u.Match()) != bdd.Never {
				listed[nameOf(u.Doc)], bindings = true, append(bindings, u.binding.Doc.Value())
			}
		}
	}
	return bindings
}
