package admission

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

// hooks are a cluster's policies with their bindings and params. All are in the order of their names,
// where the server's is that of a map.
type hooks struct {
	mutating, validating []*hook
	engines              []*enginePolicy
	notes                []string
	// onlyDefinitions is set where CRDs are all that is under test.
	onlyDefinitions bool
}

type hook struct {
	*entry
	bindings  []*entry
	implicit  bool // its one binding is ours
	underTest bool
	params    *paramSource // nil if the policy has no paramKind
}

// all lists the policies, whoever runs them.
func (linked *hooks) all() []*hook {
	all := slices.Concat(linked.mutating, linked.validating)
	for _, p := range linked.engines {
		all = append(all, p.hook)
	}
	return all
}

func (c *Cluster) link() (*hooks, error) {
	mutating, err := c.linkKind(mutatingPolicyKind, mutatingBindingKind)
	if err != nil {
		return nil, err
	}
	validating, err := c.linkKind(validatingPolicyKind, validatingBindingKind)
	if err != nil {
		return nil, err
	}
	linked := &hooks{mutating: mutating, validating: validating}
	linked.engines, linked.notes = linkEngines(c.parts())
	if err := refusedBinding(linked.engines); err != nil {
		return nil, err
	}
	for _, crd := range c.definitions {
		linked.onlyDefinitions = linked.onlyDefinitions || crd.UnderTest
	}
	for _, h := range linked.all() {
		linked.onlyDefinitions = linked.onlyDefinitions && !h.underTest
	}
	linked.notes = append(linked.notes, linked.implicitBindingNotes()...)
	return linked, nil
}

func (linked *hooks) implicitBindingNotes() (notes []string) {
	for _, h := range slices.Concat(linked.mutating, linked.validating) {
		if !h.implicit {
			continue
		}
		assumed := "matches everything and denies"
		if kinds.Kind(h.kind).Mutates() {
			assumed = "matches everything"
		}
		notes = append(notes, fmt.Sprintf("no binding names the policy %s, so it got one that %s", h.name, assumed))
	}
	return notes
}

func (c *Cluster) linkKind(policyKind, bindingKind schema.GroupKind) ([]*hook, error) {
	var linked []*hook
	var names []string
	byName := map[string]*hook{}
	for _, policy := range c.all(policyKind) {
		h := &hook{entry: policy, underTest: policy.UnderTest}
		linked, names, byName[policy.name] = append(linked, h), append(names, policy.name), h
	}
	for _, b := range c.all(bindingKind) {
		name := b.binding.GetPolicyName().Name
		h := byName[name]
		if h == nil {
			advice := "add the file that has it"
			if suggestion := diag.Suggest(name, names); suggestion != "" {
				advice = fmt.Sprintf("did you mean %q?", suggestion)
			}
			return nil, invalidAt(b.Origin.Nearest("spec", "policyName"),
				"the binding %q names the %s %q, which is not among the policies: %s", b.name, policyKind.Kind, name, advice)
		}
		h.bindings, h.underTest = append(h.bindings, b), h.underTest || b.UnderTest
	}
	sources := map[schema.GroupVersionKind]*paramSource{}
	for _, h := range linked {
		if len(h.bindings) == 0 {
			h.implicit, h.bindings = true, implicitBinding(h.entry, nil)
		}
		kind := h.paramKind()
		if !kind.Empty() && sources[kind] == nil {
			sources[kind] = c.newParamSource(kind, c.all(kind.GroupKind()))
		}
		h.params = sources[kind]
	}
	return linked, nil
}

func (e *entry) paramKind() schema.GroupVersionKind {
	kind := ptr.Deref(e.policy.GetParamKind(), v1.ParamKind{})
	return schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)
}

// implicitBinding has the name of its policy.
func implicitBinding(policy, params *entry) []*entry {
	var reference *v1.ParamRef
	if params != nil {
		reference = &v1.ParamRef{Name: params.name, Namespace: params.namespace, ParameterNotFoundAction: ptr.To(v1.DenyAction)}
	}
	metadata := metav1.ObjectMeta{Name: policy.name}
	var object runtime.Object = &v1.MutatingAdmissionPolicyBinding{
		ObjectMeta: metadata, Spec: v1.MutatingAdmissionPolicyBindingSpec{PolicyName: policy.name, ParamRef: reference},
	}
	if !kinds.Kind(policy.kind).Mutates() {
		object = &v1.ValidatingAdmissionPolicyBinding{
			ObjectMeta: metadata,
			Spec: v1.ValidatingAdmissionPolicyBindingSpec{
				PolicyName: policy.name, ParamRef: reference, ValidationActions: []v1.ValidationAction{v1.Deny},
			},
		}
	}
	object.GetObjectKind().SetGroupVersionKind(v1.SchemeGroupVersion.WithKind(policy.kind.Kind + "Binding"))
	return []*entry{{identity: identity{name: policy.name}, binding: newBinding(object)}}
}

// hooksFor adds a request's params: the object exists, and the implicit bindings of the policies that take its kind name it.
func (c *Cluster) hooksFor(request Request) (*hooks, *entry, error) {
	linked, err := c.hooks()
	if err != nil || request.Params == nil {
		return linked, nil, err
	}
	params, err := c.newParams(request)
	if err != nil {
		return nil, nil, inField("params", err)
	}
	if kinds.Kind(params.kind).IsConstraint() {
		linked, err = c.withBinding(linked, params)
		return linked, params, err
	}
	existing := slices.DeleteFunc(c.all(params.kind), func(e *entry) bool { return e.identity == params.identity })
	existing = append(existing, params)
	slices.SortFunc(existing, compareEntries)

	var wanted, passedOver []string
	taken := false
	extend := func(hooks []*hook) []*hook {
		hooks = slices.Clone(hooks)
		for i, h := range hooks {
			kind := h.paramKind()
			if kind.GroupKind() != params.kind {
				if h.implicit && !kind.Empty() {
					wanted = append(wanted, fmt.Sprintf("the policy %s takes %s", h.name, describeKind(kind)))
				}
				continue
			}
			extended := *h
			extended.params = c.newParamSource(kind, existing)
			if h.implicit {
				extended.bindings = implicitBinding(h.entry, params)
			} else if !slices.ContainsFunc(h.bindings, params.mayBeParamOf) {
				passedOver = append(passedOver,
					fmt.Sprintf("the policy %s has a binding, which does not name the object in `params`", h.name))
			}
			hooks[i], taken = &extended, true
		}
		return hooks
	}
	extended := &hooks{extend(linked.mutating), extend(linked.validating), linked.engines, linked.notes, linked.onlyDefinitions}
	extended.notes = slices.Concat(linked.notes, passedOver)
	if !taken && len(wanted) > 0 {
		return nil, nil, invalidField("params", "`params` is %s, but %s", diag.Indefinite(params.kind.Kind), strings.Join(wanted, " and "))
	}
	if !taken {
		extended.notes = append(extended.notes,
			fmt.Sprintf("no policy takes %s, so `params` is not used", diag.Indefinite(params.kind.Kind)))
	}
	return extended, params, nil
}

func (e *entry) mayBeParamOf(b *entry) bool {
	reference := b.binding.GetParamRef()
	return reference != nil && (reference.Selector != nil || reference.Name == e.name)
}
