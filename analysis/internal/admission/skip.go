package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// skipUnmatched notes why a policy, or its binding if one is given, does not match.
func (x *exchange) skipUnmatched(h *hook, b *entry, attributes admission.Attributes) {
	if x.purpose != tracing {
		return
	}
	m := mismatch{x, attributes, h.policy.GetMatchConstraints(), h.Origin.Nearest("spec", "matchConstraints"), "the policy's"}
	if b != nil {
		m = mismatch{x, attributes, b.binding.GetMatchResources(), b.Origin.Nearest("spec", "matchResources"), "the binding's"}
	}
	x.visit(h, b, attributes).skip = m.explain()
}

func (x *exchange) skipWithoutParams(h *hook, b *entry, attributes admission.Attributes) {
	if x.purpose == tracing {
		x.visit(h, b, attributes).skip = &Exclusion{Node: b.Origin.Nearest("spec", "paramRef"),
			Reason: x.missingParams(h, b, attributes) + ", and parameterNotFoundAction is Allow"}
	}
}

// missingParams says what a binding looked for in vain, and what there is of that kind.
func (x *exchange) missingParams(h *hook, b *entry, attributes admission.Attributes) string {
	reference := b.binding.GetParamRef()
	wanted := "named " + reference.Name
	if reference.Selector != nil {
		wanted = "with the labels " + metav1.FormatLabelSelector(reference.Selector)
	}
	if namespace := cmp.Or(reference.Namespace, attributes.GetNamespace()); h.params.scope.Name() == "namespace" {
		wanted += " in the namespace " + namespace
	}
	const most = 4
	var others []string
	for _, other := range x.cluster.all(h.paramKind().GroupKind()) {
		others = append(others, kube.QualifiedName(other.namespace, other.name))
	}
	if len(others) > 0 && len(others) <= most {
		wanted += " (the cluster has " + strings.Join(others, ", ") + ")"
	}
	return fmt.Sprintf("there is no %s %s", h.paramKind().Kind, wanted)
}

// A mismatch finds the part that excludes a request by asking upstream's matcher about one part at a time.
type mismatch struct {
	x          *exchange
	attributes admission.Attributes
	written    *v1.MatchResources
	node       *source.Node
	whose      string
}

func (m mismatch) accepts(part v1.MatchResources) bool {
	part.NamespaceSelector = cmp.Or(part.NamespaceSelector, &metav1.LabelSelector{})
	part.ObjectSelector = cmp.Or(part.ObjectSelector, &metav1.LabelSelector{})
	part.MatchPolicy = cmp.Or(part.MatchPolicy, m.written.MatchPolicy)
	probe := &v1.ValidatingAdmissionPolicyBinding{Spec: v1.ValidatingAdmissionPolicyBindingSpec{MatchResources: &part}}
	matches, err := generic.NewPolicyMatcher(m.x.matcher()).
		BindingMatches(m.attributes, m.x.endpoint.interfaces(), validating.NewValidatingAdmissionPolicyBindingAccessor(probe))
	return matches && err == nil
}

func (m mismatch) explain() *Exclusion {
	if !m.accepts(v1.MatchResources{ResourceRules: m.written.ResourceRules}) {
		return m.nearestRule()
	}
	for i := range m.written.ExcludeResourceRules {
		if !m.accepts(v1.MatchResources{ExcludeResourceRules: m.written.ExcludeResourceRules[i : i+1]}) {
			return &Exclusion{
				Node:   m.node.Nearest("excludeResourceRules", i),
				Reason: fmt.Sprintf("%s excludeResourceRules[%d] matches the request, %s", m.whose, i, m.request()),
			}
		}
	}
	if selector := m.written.NamespaceSelector; !m.accepts(v1.MatchResources{NamespaceSelector: selector}) {
		name := m.attributes.GetNamespace()
		namespace := m.attributes.GetObject()
		if m.x.main.kind != namespaceKind || namespace == nil {
			namespace, _ = namespaceLister{exchange: m.x}.Get(name) // the matcher has just got it
		}
		reason := fmt.Sprintf("%s namespaceSelector wants %s, but the namespace %s has %s",
			m.whose, metav1.FormatLabelSelector(selector), name, labelsOf(namespace))
		listed := m.x.cluster.entries[identity{kind: namespaceKind.GroupKind(), name: name}] != nil
		if m.x.main.kind != namespaceKind && !listed && !m.x.asWritten {
			reason += " (to give it more, list it in `cluster`)"
		}
		return &Exclusion{Node: m.node.Nearest("namespaceSelector"), Reason: reason}
	}
	var have []string
	if object := m.attributes.GetObject(); object != nil {
		have = append(have, "the object has "+labelsOf(object))
	}
	if old := m.attributes.GetOldObject(); old != nil && (len(have) == 0 || labelsOf(old) != labelsOf(m.attributes.GetObject())) {
		have = append(have, "the old object has "+labelsOf(old))
	}
	return &Exclusion{Node: m.node.Nearest("objectSelector"),
		Reason: fmt.Sprintf("%s objectSelector wants %s, but %s",
			m.whose, metav1.FormatLabelSelector(m.written.ObjectSelector), strings.Join(have, " and "))}
}

func labelsOf(object runtime.Object) string {
	if set := labels.Set(metadataOf(object).GetLabels()); len(set) > 0 {
		return "the labels " + set.String()
	}
	return "no labels"
}

func (m mismatch) request() string {
	return fmt.Sprintf("%s of %s %s", m.x.Operation, m.x.endpoint.resource.GroupVersion(), m.x.endpoint.path())
}

// A facet is one field of a resource rule, and what the request has for it.
type facet struct {
	field, has string
	keep       func(into *v1.NamedRuleWithOperations, from v1.NamedRuleWithOperations) any
}

func (m mismatch) facets() []facet {
	type rule = v1.NamedRuleWithOperations
	scope := v1.ClusterScope
	if m.x.main.namespaced {
		scope = v1.NamespacedScope
	}
	return []facet{
		{"resources", m.x.endpoint.path(), func(into *rule, from rule) any { into.Resources = from.Resources; return from.Resources }},
		{"apiGroups", cmp.Or(m.x.Group, `""`), func(into *rule, from rule) any { into.APIGroups = from.APIGroups; return from.APIGroups }},
		{"apiVersions", m.x.Version, func(into *rule, from rule) any { into.APIVersions = from.APIVersions; return from.APIVersions }},
		{
			"operations", string(m.x.Operation), func(into *rule, from rule) any {
				into.Operations = from.Operations
				return from.Operations
			},
		},
		{"scope", string(scope), func(into *rule, from rule) any { into.Scope = from.Scope; return ptr.Deref(from.Scope, v1.AllScopes) }},
		{
			"resourceNames", cmp.Or(m.attributes.GetName(), "no name yet"), func(into *rule, from rule) any {
				into.ResourceNames = from.ResourceNames
				return from.ResourceNames
			},
		},
	}
}

// nearestRule reports the resource rule that differs from the request least, the resource itself counting most.
func (m mismatch) nearestRule() *Exclusion {
	var best *Exclusion
	for i, rule := range m.written.ResourceRules {
		var differences []string
		var at *source.Node
		distance := 0
		for _, f := range m.facets() {
			probe := v1.NamedRuleWithOperations{RuleWithOperations: v1.RuleWithOperations{
				Operations: []v1.OperationType{v1.OperationAll},
				Rule:       v1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*/*"}},
			}}
			wants := f.keep(&probe, rule)
			if m.accepts(v1.MatchResources{ResourceRules: []v1.NamedRuleWithOperations{probe}}) {
				continue
			}
			differences = append(differences, fmt.Sprintf("%s %s, not %s", f.field, formatWanted(wants), f.has))
			at = cmp.Or(at, m.node.Nearest("resourceRules", i, f.field))
			if distance++; f.field == "resources" && !slices.Contains(rule.Resources, m.x.Resource) {
				distance += 10
			}
		}
		if len(differences) > 0 && (best == nil || distance < best.Distance) {
			best = &Exclusion{at, fmt.Sprintf("%s resourceRules[%d] has %s", m.whose, i, strings.Join(differences, "; ")), distance}
		}
	}
	if best == nil {
		return &Exclusion{
			Node: m.node.Nearest("resourceRules"), Reason: fmt.Sprintf("none of %s resourceRules matches %s", m.whose, m.request()),
		}
	}
	if len(m.written.ResourceRules) > 1 {
		best.Reason += fmt.Sprintf(", and is the nearest of %d rules to %s", len(m.written.ResourceRules), m.request())
	}
	return best
}

func formatWanted(wants any) string {
	items, isList := wants.([]string)
	if !isList {
		return strings.ReplaceAll(fmt.Sprint(wants), " ", ", ")
	}
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = cmp.Or(item, `""`)
	}
	return "[" + strings.Join(shown, ", ") + "]"
}
