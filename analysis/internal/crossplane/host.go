// Package crossplane is the host of the rules in a CompositeResourceDefinition. The API server runs them, in the CRDs
// that Crossplane makes of it, so those CRDs are what is checked. This package reports what does not get that far.
package crossplane

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/xrd"
)

// Host is the host of CRDs, with another kind.
var Host = func() *policy.Host {
	host, ofCRD := *crd.Host, crd.Host.Kinds[0]
	host.Kinds = []*policy.Kind{{
		Kind: kinds.XRD, Version: "v2", OwnPaths: []string{"spec.versions.*.referenceable"},
		Sections: ofCRD.Sections, Generates: generates, Fields: schema.OfSpec[spec](kinds.XRD.Kind), Choices: choices,
		Owners: func(root *source.Node) []policy.Site { return ofCRD.Owners(xrd.CRDs(root.Doc)[0].Root) },
	}}
	host.Check = func(r *policy.Review) {
		droppedParts(r)
		rulesOnRoot(r)
		if !r.Doc.Partial {
			checkClaims(r)
			checkReferenceable(r)
			checkSchemas(r)
		}
	}
	return &host
}()

func generates(doc *source.Document) []policy.Generated {
	var generated []policy.Generated
	for i, made := range xrd.CRDs(doc) {
		name := []string{"the composite's CRD", "the claim's CRD"}[i]
		generated = append(generated, policy.Generated{Doc: made, Name: name, Added: xrd.Anchor(doc)})
	}
	return generated
}

func checkClaims(r *policy.Review) {
	names := r.Doc.Root.At("spec", "claimNames")
	if !names.IsNull() && !xrd.MayOfferClaims(r.Doc) {
		r.Report(diag.New(diag.InvalidDocument, names.Key.Location(),
			"only an XRD of version v1 with the scope LegacyCluster can offer a claim; remove `claimNames`"))
		return
	}
	for _, key := range []string{"kind", "plural", "singular", "listKind"} {
		if name := names.Get(key); name.Str() != "" && name.Str() == r.Doc.Root.At("spec", "names", key).Str() {
			r.Report(diag.New(diag.InvalidDocument, name.Head(),
				"the composite resource has this `%s` too, so Crossplane makes no CRD for the claim; rename one of them", key))
		}
	}
}

func checkReferenceable(r *policy.Review) {
	versions := r.Doc.Root.At("spec", "versions")
	referenceable := slices.DeleteFunc(policy.Descend(versions, "*.referenceable"), func(n *source.Node) bool { return n.Value() != true })
	if len(versions.Items()) > 0 && len(referenceable) != 1 && !versions.Templated() {
		r.Report(diag.New(diag.InvalidDocument, versions.Head(),
			"exactly one version must have `referenceable: true`, or the server refuses the CRD that Crossplane makes"))
	}
}

// checkSchemas only warns, since the server accepts such an XRD, and Crossplane's own reference allows it.
func checkSchemas(r *policy.Review) {
	for _, version := range r.Doc.Root.At("spec", "versions").Items() {
		if version.Kind == source.Mapping && version.At("schema", "openAPIV3Schema").IsNull() {
			r.Report(diag.New(diag.InvalidDocument, version.Nearest("name").Head(),
				"Crossplane makes no CRD while a version has no schema; add `schema.openAPIV3Schema`").As(diag.Warning))
		}
	}
}
