package crd

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// loosePatterns looks at the `pattern` of a schema node, and of those below it. What is under `not` may be meant to be wide.
func loosePatterns(r *policy.Review, node *source.Node) {
	written := node.Get("pattern")
	if split := pattern.SplitAnchors(written.Str()); split != nil && !written.Templated() {
		d := diag.New(diag.LoosePattern, written.Location().FirstLines(), "%s", split.Advice())
		if split.End > 0 {
			edits := written.ReplaceAll([]source.Edit{source.Insertion(split.Start, "("), source.Insertion(split.End, ")")})
			d = d.WithFix(diag.Fix{Title: "Group the alternatives", Edits: edits})
		}
		if isCopied(r.Doc, written) {
			d = d.As(diag.Info)
		}
		r.Report(d)
	}
	for _, field := range node.Fields() {
		switch field.Name {
		case "properties", "allOf", "anyOf", "oneOf":
			for _, child := range field.Children {
				loosePatterns(r, child)
			}
		case "items", "additionalProperties":
			loosePatterns(r, field)
		}
	}
}

// isCopied reports whether a pattern cannot be fixed where it stands. Kubernetes' own APIs are copied into many repositories.
// controller-gen takes a pattern from a marker, which gets the warning if it is in the workspace, and not in a dependency.
func isCopied(crd *source.Document, written *source.Node) bool {
	_, isGenerated := generated.GeneratorVersion(crd)
	return isGenerated && !source.IsForeign(written.Location().File) ||
		crd.Root.At("metadata", "annotations", apiextensionsv1.KubeAPIApprovedAnnotation) != nil
}
