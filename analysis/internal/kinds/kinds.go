// Package kinds names the kinds that make up a cluster's rules: admission policies, their bindings, webhook configurations,
// the policies of engines, CRDs and Crossplane's XRDs. Every layer meets these, and asks here what a kind is.
package kinds

import (
	"slices"
	"strings"
)

// A Kind is a kind of object, in any version of its group.
type Kind struct{ Group, Kind string }

// AdmissionGroup is the API group of policies, bindings and webhook configurations.
const AdmissionGroup = "admissionregistration.k8s.io"

// The kinds.
var (
	ValidatingPolicy   = Kind{AdmissionGroup, "ValidatingAdmissionPolicy"}
	ValidatingBinding  = Kind{AdmissionGroup, "ValidatingAdmissionPolicyBinding"}
	ValidatingWebhooks = Kind{AdmissionGroup, "ValidatingWebhookConfiguration"}
	MutatingPolicy     = Kind{AdmissionGroup, "MutatingAdmissionPolicy"}
	MutatingBinding    = Kind{AdmissionGroup, "MutatingAdmissionPolicyBinding"}
	MutatingWebhooks   = Kind{AdmissionGroup, "MutatingWebhookConfiguration"}
	CRD                = Kind{"apiextensions.k8s.io", "CustomResourceDefinition"}
	XRD                = Kind{"apiextensions.crossplane.io", "CompositeResourceDefinition"}
)

var all = append([]Kind{
	ValidatingPolicy, ValidatingBinding, ValidatingWebhooks, MutatingPolicy, MutatingBinding, MutatingWebhooks, CRD, XRD,
	KyvernoException, ConstraintTemplate,
}, KyvernoPolicies...)

// Of gives the kind that a header names.
func Of(apiVersion, name string) Kind {
	if group, _, found := strings.Cut(apiVersion, "/"); found {
		return Kind{group, name}
	}
	return Kind{Kind: name}
}

// OfObject gives the kind of a decoded object.
func OfObject(object map[string]any) Kind {
	apiVersion, _ := object["apiVersion"].(string)
	name, _ := object["kind"].(string)
	return Of(apiVersion, name)
}

// Named finds one of the kinds above where the group is not known. It gives the zero Kind for any other name.
func Named(name string) Kind {
	if i := slices.IndexFunc(all, func(k Kind) bool { return k.Kind == name }); i >= 0 {
		return all[i]
	}
	return Kind{}
}

// IsPolicy reports whether the kind is that of a policy, the API server's or an engine's.
func (k Kind) IsPolicy() bool {
	return k.IsNativePolicy() || k == ConstraintTemplate || slices.Contains(KyvernoPolicies, k)
}

// IsNativePolicy reports whether the kind is that of a policy which the API server runs itself, through bindings.
func (k Kind) IsNativePolicy() bool { return k == ValidatingPolicy || k == MutatingPolicy }

// IsRunnablePolicy reports whether the kind is that of a policy which the evaluator can run.
func (k Kind) IsRunnablePolicy() bool {
	return k.IsNativePolicy() || k == ConstraintTemplate || k.Clusterwide() == KyvernoValidating || k.Clusterwide() == KyvernoMutating
}

// IsBinding reports whether the kind binds an admission policy.
func (k Kind) IsBinding() bool { return k == ValidatingBinding || k == MutatingBinding }

// IsNative is IsNativePolicy or IsBinding.
func (k Kind) IsNative() bool { return k.IsNativePolicy() || k.IsBinding() }

// IsWebhooks reports whether the kind configures admission webhooks.
func (k Kind) IsWebhooks() bool { return k == ValidatingWebhooks || k == MutatingWebhooks }

// IsCRD reports whether the kind defines a custom resource.
func (k Kind) IsCRD() bool { return k == CRD }

// IsXRD reports whether the kind is the one of which Crossplane makes CRDs.
func (k Kind) IsXRD() bool { return k == XRD }

// Defines is IsCRD or IsXRD.
func (k Kind) Defines() bool { return k.IsCRD() || k.IsXRD() }

// IsTestable reports whether an AdmissionTest can run an object's rules.
func (k Kind) IsTestable() bool { return k.IsRunnablePolicy() || k.Defines() }

// Mutates reports whether the kind belongs to the phase of admission that changes objects.
func (k Kind) Mutates() bool {
	return k == MutatingPolicy || k == MutatingBinding || k == MutatingWebhooks || k.Clusterwide() == KyvernoMutating
}

// Binding is the kind that binds a kind of policy.
func (k Kind) Binding() Kind { return Kind{k.Group, k.Kind + "Binding"} }

// Policy is the kind that a kind of binding, or of constraint, binds.
func (k Kind) Policy() Kind {
	if k.IsConstraint() {
		return ConstraintTemplate
	}
	return Kind{k.Group, strings.TrimSuffix(k.Kind, "Binding")}
}

// OtherPolicy is the kind of policy that this one is not.
func (k Kind) OtherPolicy() Kind {
	if k.Mutates() {
		return ValidatingPolicy
	}
	return MutatingPolicy
}
