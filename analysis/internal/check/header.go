package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// HeaderSlip reports a document that is meant as one of ours, and whose header keeps it from being one. It gives nil for any other.
func HeaderSlip(doc *source.Document) *diag.Diagnostic {
	group := admissionGroup
	if doc.Kind == crdKind {
		group = crdGroup
	} else if !slices.Contains(policyKinds, strings.TrimSuffix(doc.Kind, "Binding")) {
		return nil
	}
	if written := doc.Group(); Ours(doc) || doc.Err != nil || doc.Partial || doc.Root.Get("spec") == nil || written != "" && !strings.HasSuffix(written, ".k8s.io") {
		return nil
	}
	d := diag.New(diag.InvalidDocument, doc.Root.Nearest("apiVersion").Head(), "a %s needs `apiVersion: %s/v1`", doc.Kind, group)
	d = d.WithFix(diag.Fix{Title: "Set apiVersion to " + group + "/v1", Edits: doc.Root.SetField("apiVersion", group+"/v1")})
	return &d
}
