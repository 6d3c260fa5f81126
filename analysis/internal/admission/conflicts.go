package admission

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// A conflict is two objects of one kind, namespace and name that were given together, and differ. A cluster can hold only one.
type conflict struct{ first, second *entry }

// checkConflicts refuses those that bear on answers, which would else depend on the order of the files.
func (c *Cluster) checkConflicts() error {
	for _, pair := range c.conflicts {
		if !c.consults(pair.first) && !c.consults(pair.second) {
			continue
		}
		return &InvalidError{
			Node: pair.second.Origin.Nearest("metadata", "name"), Other: pair.first.Origin.Nearest("metadata", "name"),
			Message: fmt.Sprintf("the %s %q is given twice, and the two differ: leave one out, or rename it",
				pair.first.kind.Kind, kube.QualifiedName(pair.first.namespace, pair.first.name)),
		}
	}
	return nil
}

// differs compares objects with their defaults, in which two spellings of one thing are equal.
func (e *entry) differs(other *entry) bool {
	return !equality.Semantic.DeepEqual(e.comparedPart(), other.comparedPart())
}

// comparedPart leaves out the labels and annotations of a policy, a binding or a CRD, which no answer depends on.
func (e *entry) comparedPart() any {
	var object runtime.Object
	switch {
	case e.definition != nil:
		return e.definition.crd.Spec
	case e.policy != nil:
		object = e.policy.object.DeepCopyObject()
	case e.binding != nil:
		object = e.binding.object.DeepCopyObject()
	default:
		return e.stored
	}
	metadataOf(object).SetLabels(nil)
	metadataOf(object).SetAnnotations(nil)
	return object
}

// consults reports whether admission may read an object. A folder of policies often has samples and roles too, which it does not.
func (c *Cluster) consults(e *entry) bool {
	if e.stored == nil || c.runs(e) || c.looksUp(e) || e.kind == namespaceKind.GroupKind() || c.server.IsSetting(kinds.Kind(e.kind)) {
		return true
	}
	return slices.ContainsFunc(slices.Concat(c.all(mutatingPolicyKind), c.all(validatingPolicyKind)), func(policy *entry) bool {
		return policy.paramKind().GroupKind() == e.kind || e.kind.Group == rbacv1.GroupName && policy.policy.asksAuthorizer
	})
}
