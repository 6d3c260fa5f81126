// Package kyverno is the host of Kyverno's CEL policies, and runs those that validate or mutate a request. It follows
// Kyverno 1.19, and links none of it. docs/kyverno.md says what is left out.
package kyverno

import (
	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Hosts are Kyverno's compilers, which differ in their libraries.
var Hosts = policy.Hosts{admissionHost, imagesHost, generatingHost, deletingHost, clusterPolicyHost}

var dialect = policy.Dialect{
	Bundled: true, PlainOrValue: true, TypedVariables: true, Webhook: true, StopsAtFirst: true, EmptyObjects: true, EarlyNamespace: true,
}

var admissionHost = newHost("is refused with %q", admissionLibraries, func(*policy.Host) {},
	append(append(
		withNamespaced(policy.Kind{
			Kind:     kinds.KyvernoValidating,
			OwnPaths: []string{"spec.validations"}, OtherGroups: []string{"json.kyverno.io", "envoy.kyverno.io"},
			File: fileOf[validatingSpec](), Copies: copiesOf,
			Sections: []policy.Section{
				admissionRoles.conditions("matchConditions"), admissionRoles.variables(), admissionRoles.validations(),
				admissionRoles.annotations(),
			},
		}),
		withNamespaced(policy.Kind{
			Kind: kinds.KyvernoMutating, OwnPaths: []string{"spec.mutations"}, File: fileOf[mutatingSpec](), Copies: copiesOf,
			Sections: []policy.Section{
				mutatingRoles.variables(), mutatingRoles.conditions("matchConditions"), mutatingRoles.conditions("targetMatchConditions"),
				one("targetMatchConstraints", "expression", mutatingRoles.target), mutatingRoles.mutations(), mutatingRoles.annotations(),
			},
		})...),
		&policy.Kind{
			Kind: kinds.KyvernoException, Version: "v1", OtherGroups: []string{kinds.KyvernoPolicy.Group},
			Strict: true, Validated: true, File: fileOf[exceptionSpec](), Choices: offered,
			Owners: policy.OwnersAt("spec"), Sections: []policy.Section{exceptionRoles.conditions("matchConditions")},
		}))

var imagesHost = newHost("is refused with %q", imagesLibraries, func(h *policy.Host) { h.PlainOrValue = false },
	withNamespaced(policy.Kind{
		Kind: kinds.KyvernoImages, File: fileOf[imagesSpec](), Copies: copiesOf,
		Sections: []policy.Section{
			imagesRoles.conditions("matchConditions"),
			one("matchImageReferences.*", "expression", imageReference),
			{Path: "images.*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: imagesRoles.images}}},
			imagesRoles.variables(),
			{Path: "attestors.*", NameKey: "name", Slots: attestorSlots()},
			imagesRoles.validations(), imagesRoles.annotations(),
		},
	}))

var generatingHost = newHost("gets nothing generated, as this fails with %q", generatingLibraries, standalone,
	withNamespaced(policy.Kind{
		Kind: kinds.KyvernoGenerating, File: fileOf[generatingSpec](),
		Sections: []policy.Section{
			generatingRoles.conditions("matchConditions"), generatingRoles.variables(),
			{Path: "generate.*", Slots: []policy.Slot{
				{Path: "expression", Role: generatingRoles.generation},
				{Path: "template.value", Role: generatingRoles.placeholder, Parts: placeholdersIn, Unless: isNotInterpolated},
			}},
			generatingRoles.annotations(),
		},
	}))

var deletingHost = newHost("is not deleted, as this fails with %q", deletingLibraries, standalone,
	withNamespaced(policy.Kind{
		Kind: kinds.KyvernoDeleting, File: fileOf[deletingSpec](),
		Sections: []policy.Section{deletingRoles.variables(), deletingRoles.conditions("conditions")},
	}))

func standalone(h *policy.Host) { h.Standalone = true }

func newHost(failure string, libraries func() *cel.Env, adjust func(*policy.Host), all []*policy.Kind) *policy.Host {
	host := &policy.Host{
		Runner: "Kyverno", Failure: failure, Kinds: all, Dialect: dialect, Order: policy.AsAdmission,
		Libraries: func(int) *cel.Env { return libraries() }, Functions: documentation, Subjects: subjectsOf, Check: check,
	}
	adjust(host)
	return host
}

// withNamespaced completes a kind of policy, and adds the one that holds only in its own namespace.
func withNamespaced(kind policy.Kind) []*policy.Kind {
	kind.Version, kind.Strict, kind.Validated, kind.Owners, kind.Choices = "v1", true, true, specOf, offered
	namespaced := kind
	namespaced.Kind, namespaced.OwnPaths = kind.Namespaced(), nil
	return []*policy.Kind{&kind, &namespaced}
}

func one(path, slot string, role *policy.Role) policy.Section {
	return policy.Section{Path: path, Slots: []policy.Slot{{Path: slot, Role: role}}}
}

func attestorSlots() (slots []policy.Slot) {
	for _, path := range []string{
		"cosign.key", "cosign.trustedRoot", "cosign.certificate.cert", "cosign.certificate.certChain", "notary.certs", "notary.tsaCerts",
	} {
		slots = append(slots, policy.Slot{Path: path + ".expression", Role: imagesRoles.credential})
	}
	return slots
}

// The modes of evaluation. Any other belongs to Kyverno's authorization server, which has other variables and functions.
const kubernetesMode, jsonMode = "Kubernetes", "JSON"

func modeOf(spec *source.Node) string {
	if mode, isKnown := spec.At("evaluation", "mode").Known(); isKnown {
		return mode
	}
	return kubernetesMode
}

func specOf(root *source.Node) []policy.Site {
	if mode := modeOf(root.Get("spec")); mode != kubernetesMode && mode != jsonMode {
		return nil
	}
	return policy.OwnersAt("spec")(root)
}

// hasTargets reports whether a policy changes other objects than the request's.
func hasTargets(spec *source.Node) bool {
	targets := spec.Get("targetMatchConstraints")
	return len(targets.Get("resourceRules").Items()) > 0 || targets.Get("expression").Str() != ""
}
