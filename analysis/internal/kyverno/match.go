package kyverno

import (
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
)

// matches applies the matchConstraints. Unlike the API server's own policies, they never take a request in another version.
func (r *run) matches() (bool, error) {
	if !slices.ContainsFunc(r.match.ResourceRules, r.matchesRule) || slices.ContainsFunc(r.match.ExcludeResourceRules, r.matchesRule) {
		return false, nil
	}
	if found, err := selectsAny(r.match.NamespaceSelector, r.namespaceLabels()); !found {
		return false, err
	}
	var sets []labels.Set
	for _, object := range []map[string]any{r.Object, r.OldObject} {
		// Kyverno itself takes an absent object for one with no labels. In a cluster the API server has selected already.
		if object != nil || r.isCLI {
			sets = append(sets, labelsOf(object))
		}
	}
	return selectsAny(r.match.ObjectSelector, sets)
}

func (r *run) matchesRule(rule v1.NamedRuleWithOperations) bool {
	if !(&rules.Matcher{Rule: rule.RuleWithOperations, Attr: r.Attributes()}).Matches() {
		return false
	}
	prefix := (&unstructured.Unstructured{Object: r.Object}).GetGenerateName()
	return len(rule.ResourceNames) == 0 || slices.ContainsFunc(rule.ResourceNames, func(name string) bool {
		return name == r.Review.Name || r.Review.Name == "" && strings.HasPrefix(prefix, name)
	})
}

// namespaceLabels is nil for a request to which no namespaceSelector applies.
func (r *run) namespaceLabels() []labels.Set {
	switch review := r.Review; {
	case review.Resource.Resource == "namespaces" && review.SubResource == "" && r.Object != nil:
		return []labels.Set{labelsOf(r.Object)}
	case r.Namespace != nil:
		return []labels.Set{r.Namespace.Labels}
	case review.Namespace != "" || review.Resource.Resource == "namespaces":
		return []labels.Set{{corev1.LabelMetadataName: review.Namespace}}
	}
	return nil
}

func labelsOf(object map[string]any) labels.Set {
	return (&unstructured.Unstructured{Object: object}).GetLabels()
}

// selectsAny holds if there is no selector, or nothing to select by.
func selectsAny(written *metav1.LabelSelector, sets []labels.Set) (bool, error) {
	if written == nil || sets == nil {
		return true, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(written)
	return err == nil && slices.ContainsFunc(sets, func(set labels.Set) bool { return selector.Matches(set) }), err
}
