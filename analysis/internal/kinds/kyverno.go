package kinds

import "strings"

// KyvernoGroup is the API group of Kyverno's CEL policies.
const KyvernoGroup = "policies.kyverno.io"

// Kyverno's kinds. Each policy has a Namespaced twin.
var (
	KyvernoValidating = Kind{KyvernoGroup, "ValidatingPolicy"}
	KyvernoMutating   = Kind{KyvernoGroup, "MutatingPolicy"}
	KyvernoGenerating = Kind{KyvernoGroup, "GeneratingPolicy"}
	KyvernoDeleting   = Kind{KyvernoGroup, "DeletingPolicy"}
	KyvernoImages     = Kind{KyvernoGroup, "ImageValidatingPolicy"}
	KyvernoException  = Kind{KyvernoGroup, "PolicyException"}
	// KyvernoClusterPolicy and KyvernoPolicy are the older kinds, whose rules are mostly patterns and JMESPath.
	KyvernoClusterPolicy = Kind{"kyverno.io", "ClusterPolicy"}
	KyvernoPolicy        = Kind{"kyverno.io", "Policy"}
)

// ExternalData is a kind of our own, which gives a test the answers to the calls that a policy would make.
var ExternalData = Kind{"test.preadmit", "ExternalData"}

// IsOfEngine reports whether the kind is a policy engine's: a policy, or something that bears on how one runs.
func (k Kind) IsOfEngine() bool {
	return k.Group == KyvernoGroup || k == KyvernoClusterPolicy || k == KyvernoPolicy || k == ExternalData ||
		k == ConstraintTemplate || k.IsConstraint()
}

const namespacedPrefix = "Namespaced"

// KyvernoPolicies are all its kinds of CEL policy.
var KyvernoPolicies = func() (both []Kind) {
	for _, kind := range []Kind{KyvernoValidating, KyvernoMutating, KyvernoGenerating, KyvernoDeleting, KyvernoImages} {
		both = append(both, kind, kind.Namespaced())
	}
	return both
}()

// Namespaced is the twin of one of Kyverno's policies that holds only in its own namespace.
func (k Kind) Namespaced() Kind { return Kind{k.Group, namespacedPrefix + k.Kind} }

// IsNamespaced reports whether the kind is such a twin.
func (k Kind) IsNamespaced() bool { return k != k.Clusterwide() }

// Clusterwide undoes Namespaced. Any other kind stays as it is.
func (k Kind) Clusterwide() Kind {
	if k.Group == KyvernoGroup {
		k.Kind = strings.TrimPrefix(k.Kind, namespacedPrefix)
	}
	return k
}
