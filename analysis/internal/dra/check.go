package dra

import (
	resourceapi "k8s.io/api/resource/v1"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// check finds what the server refuses in a list of selectors, and keys that no selected device has.
func check(r *policy.Review) {
	for _, owner := range r.Kind.Owners(r.Doc.Root) {
		checkSelectors(r, owner.Owner.Get("selectors"))
		if derived := owner.Owner.Get("derivedAttributes"); derived != nil && r.Version < release.DerivedAttributes.Since() {
			r.Report(diag.New(diag.NeedsVersion, derived.Head(),
				"`derivedAttributes` needs Kubernetes 1.%d, with the feature gate DRADerivedAttributes; "+
					"do without it, or raise `kubernetesVersion`",
				release.DerivedAttributes.Since()))
		}
	}
	for _, e := range r.Expressions {
		if len(e.Text) > e.Role.MaxLength && !e.Node.Templated() {
			r.Report(diag.New(diag.InvalidDocument, e.Node.Head(),
				"this %s has %d bytes, and the server takes at most %d; split it", e.Role.Name, len(e.Text), e.Role.MaxLength))
		}
		checkKeys(r, e)
	}
}

func checkSelectors(r *policy.Review, list *source.Node) {
	if count := len(list.Items()); count > resourceapi.DeviceSelectorsMaxSize {
		r.Report(diag.New(diag.InvalidDocument, list.Head(),
			"there are %d selectors, and the server takes at most %d; join some with `&&`", count, resourceapi.DeviceSelectorsMaxSize))
	}
	for _, item := range list.Items() {
		// Whatever else stands in the place of the expression has been reported.
		last := item.Nearest("cel", "expression")
		if isEmpty := last.IsNull() || last.Kind == source.Mapping && len(last.Fields()) == 0; isEmpty && !r.Doc.Partial {
			r.Report(diag.New(diag.InvalidDocument, last.Head(), "a selector needs `cel: {expression: ...}`; write one, or remove it"))
		}
	}
}
