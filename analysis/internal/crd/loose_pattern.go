package crd

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/preadmit/preadmit/analysis/internal/diag"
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
		// Kubernetes' own APIs are copied into many repositories, which cannot change them.
		if r.Doc.Root.At("metadata", "annotations", apiextensionsv1.KubeAPIApprovedAnnotation) != nil {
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
