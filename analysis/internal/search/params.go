package search

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// A param is an object that policies take as `params`.
type param struct {
	root  string
	kind  schema.GVK
	value map[string]any
	// unbound is set if it goes in the request, for a policy with no binding.
	unbound bool
	// besideRequest is set if the binding looks for it in the request's namespace.
	besideRequest bool
	// existing is set if the value is the user's.
	existing bool
	// fixed is set if a request must take it as each cluster has it.
	fixed bool
}

// chooseBinding gives a policy's first, or the namesake of the one that it is contrasted with. It gives nil if there is none.
func (g *Generator) chooseBinding(subject *Subject) (chosen *model.Binding) {
	for _, binding := range g.bindings.Of(subject.Doc) {
		if chosen == nil || g.contrast != nil && g.contrast.Binding != nil && binding.Doc.Name == g.contrast.Binding.Doc.Name {
			chosen = binding
		}
	}
	return chosen
}

// bind finds a policy's param among some objects, or makes one up. Policies that name the same param share it.
func (g *Generator) bind(subject *Subject, among []listed) {
	kind, takesParams := subject.policy.ParamKind()
	if !takesParams || subject.binding != nil && subject.binding.ParamRef().IsNull() {
		return
	} else if g.contrast != nil && subject.binding == nil && subject.policy.BindingsAreParams() {
		return // A param would put it to work, and change what is compared.
	}
	wanted := g.newParam(kind, subject, among)
	if g.contrast != nil {
		g.fix(wanted, subject)
	}
	i := slices.IndexFunc(g.params, func(p *param) bool { return p.root == wanted.root })
	if i < 0 {
		i, g.params = len(g.params), append(g.params, wanted)
	} else if !wanted.existing {
		complete(g.params[i].value, wanted.value)
	}
	subject.param = g.params[i]
}

func (g *Generator) newParam(kind schema.GVK, subject *Subject, among []listed) *param {
	p := &param{kind: kind, value: paramObject(g.catalog, kind, subject.compiled()), unbound: subject.binding == nil}
	if p.root = "params " + kind.String(); p.unbound {
		for _, known := range g.known {
			if given := known.Request.Params; given != nil && kube.KindOf(given) == kind && !p.existing {
				p.value, p.existing = withoutSecrets(given), true
			}
		}
		return p
	}
	ref, resource := subject.binding.ParamRef(), g.catalog.ResourceOf(kind)
	namespace := ref.Get("namespace").Str()
	p.value["metadata"] = withName(nil, cmp.Or(ref.Get("name").Str(), sample.Name), namespace)
	label(p.value, ref.Get("selector"))
	everywhere := slices.Clip(among)
	for _, known := range g.known[:min(len(g.known), 1)] {
		everywhere = append(everywhere, listedIn(known.Cluster)...)
	}
	if g.contrast != nil && g.contrast.Param != nil {
		everywhere = slices.Concat(slices.DeleteFunc(slices.Clone(everywhere), func(doc listed) bool {
			return doc.Name != g.contrast.Param.Name || doc.Namespace != g.contrast.Param.Namespace
		}), everywhere)
	}
	for _, doc := range everywhere {
		isPicked := doc.Name == ref.Get("name").Str() || model.Selects(ref.Get("selector"), doc.Document)
		if isPicked && doc.GroupKind() == kinds.Kind(kind.GroupKind()) && !p.existing &&
			(namespace == "" || cmp.Or(doc.Namespace, g.namespace) == namespace) {
			p.value, p.existing, p.fixed = withoutSecrets(doc.Value()), true, doc.Kind == kinds.Secret.Kind
		}
	}
	p.besideRequest = namespace == "" && (kube.NamespaceOf(p.value) != "" || resource != nil && resource.Namespaced)
	p.root += " " + namespace + "/" + kube.NameOf(p.value)
	return p
}

// withoutSecrets gives a Secret other values, since the search copies what it reads into requests, and those into reports.
func withoutSecrets(object map[string]any) map[string]any {
	if object["kind"] != kinds.Secret.Kind {
		return object
	}
	data := map[string]any{}
	for _, key := range []string{"data", "stringData"} {
		entries, _ := object[key].(map[string]any)
		for name := range entries {
			data[name] = sample.Name
		}
	}
	return map[string]any{
		"apiVersion": object["apiVersion"], "kind": kinds.Secret.Kind, "stringData": data,
		"metadata": withName(nil, kube.NameOf(object), kube.NamespaceOf(object)),
	}
}

// paramsFor lists those of a subject's requests. A request has room for only one that is unbound.
func (g *Generator) paramsFor(subject *Subject) []*param {
	unbound := subject.param
	if unbound == nil || !unbound.unbound {
		if i := slices.IndexFunc(g.params, func(p *param) bool { return p.unbound }); i >= 0 {
			unbound = g.params[i]
		}
	}
	return slices.DeleteFunc(slices.Clone(g.params), func(p *param) bool { return p.unbound && p != unbound })
}

// paramsOf names the root that a subject reads as `params`, or gives "".
func (d *draft) paramsOf(subject *Subject) string {
	if subject.param == nil {
		return ""
	}
	return subject.param.root
}

// preset gives the value of a variable that the host defines.
func (d *draft) preset(t term) value {
	switch {
	case t.Name == policy.Parameters:
		at := place{d.paramsOf(d.generator.subjectOf(t.expression)), "spec", "parameters"}
		if found := d.read(at, false); !found.failed() {
			return found
		}
		// They are null, which has no keys either. Unlike null, this can be given some.
		return value{Val: types.DefaultTypeAdapter.NativeToValue(map[string]any{}), at: at}
	case d.operation == "DELETE":
		return d.read(place{oldRoot}, false)
	}
	return d.read(place{objectRoot}, false)
}

// addDefaults does for a constraint what its engine does, since no CRD of the cluster describes it.
func addDefaults(value any, typ *schema.Type) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			addDefaults(item, typ.Elem())
		}
	case map[string]any:
		for _, field := range typ.Fields() {
			if value[field.Name] == nil && field.Default != nil {
				value[field.Name] = runtime.DeepCopyJSONValue(field.Default)
			}
		}
		for key, inner := range value {
			addDefaults(inner, typ.At(key))
		}
	}
}
