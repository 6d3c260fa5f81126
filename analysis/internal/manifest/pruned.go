package manifest

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/xrd"
)

// reportPruned marks the keys of the fields that the kind does not have.
func (j *judge) reportPruned(paths []fieldpath.Path) {
	if len(paths) == 0 {
		return
	}
	var catalog *schema.Catalog
	if crd := j.definition(); crd != nil {
		catalog = schema.NewCatalog(func() []*source.Document { return []*source.Document{crd} })
	}
	root := catalog.Type(kube.KindOf(j.doc.Value()))
	for _, path := range paths {
		node, owner := j.doc.Root.Nearest(path...), root.At(path[:len(path)-1]...)
		if owner != nil && owner.Kind == schema.List {
			continue // A map stands in the place of a list, and is refused for that.
		}
		at := j.mark(node)
		if node.Key != nil && node.Extent().Covers(at.Span) {
			at = node.Key.Location()
		}
		brief := "unknown field " + path.AsServer()
		d := diag.New(diag.ManifestRefused, at, "%s has no field `%s`, so the server drops it, and kubectl refuses the object",
			diag.Indefinite(j.doc.Kind), path.AsServer()).As(diag.Warning)
		if owner != nil && node == j.doc.Root.At(path...) {
			if d = advise(d, node, owner); !xrd.IsAdded(owner.Node) {
				d = d.WithRelated(owner.Node.Nearest("properties").Head(), "the fields that it can have there")
			}
		}
		j.findings = append(j.findings, Finding{d, Pruned, brief})
	}
}

// advise says what an unknown field of an object was meant to be.
func advise(d diag.Diagnostic, field *source.Node, owner *schema.Type) diag.Diagnostic {
	var free []string
	for _, known := range owner.Fields() {
		if field.Parent.Get(known.JSONName) == nil {
			free = append(free, known.JSONName)
		}
	}
	if where := check.BelongsAt(field, owner); where != "" && !slices.Contains(free, diag.NearMiss(field.Name, free)) {
		d.Message += "; it belongs " + where
	} else if meant, certain := diag.Nearest(field.Name, free); meant != "" {
		d = d.Suggesting(field.Key, meant, certain)
	}
	return d
}
