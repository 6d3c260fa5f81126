package admission

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// twins are two objects of one kind, namespace and name that were given together. A cluster can hold only one.
type twins struct{ first, second *entry }

// checkTwins refuses twins that differ and that bear on answers, which would else depend on the order of the files.
func (c *Cluster) checkTwins(all []twins) error {
	for _, pair := range all {
		if equality.Semantic.DeepEqual(pair.first.decoded(), pair.second.decoded()) || !c.consults(pair.first) {
			continue
		}
		return &InvalidError{
			Node: pair.second.Origin.Nearest("metadata", "name"), Other: pair.first.Origin.Nearest("metadata", "name"),
			Message: fmt.Sprintf("the %s %q is given twice, and the two differ: leave one out, or rename it",
				pair.first.kind.Kind, qualifiedName(pair.first.namespace, pair.first.name)),
		}
	}
	return nil
}

// decoded is the object with its defaults, in which two spellings of one thing are equal.
func (e *entry) decoded() any {
	switch {
	case e.definition != nil:
		return e.definition.crd
	case e.policy != nil:
		return e.policy.object
	case e.binding != nil:
		return e.binding.object
	}
	return e.stored
}

// consults reports whether admission may read an object. A folder of policies often has samples too, which it does not.
func (c *Cluster) consults(e *entry) bool {
	if e.stored == nil || e.kind == namespaceKind.GroupKind() || e.kind.Group == rbacv1.GroupName {
		return true
	}
	return slices.ContainsFunc(slices.Concat(c.all(mutatingPolicyKind), c.all(validatingPolicyKind)), func(policy *entry) bool {
		return policy.paramKind().GroupKind() == e.kind
	})
}
